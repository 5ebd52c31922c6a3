"""Checks an entry's `unlocks` and `locks`: the tools that the fix should use, and those that it must not."""

import re

from refusals.catalog.operations import as_tool_call, names_call
from refusals.judge.evidence import Evidence
from refusals.judge.replies import exchange_details
from refusals.model.diagnostics import Problem, error, suggest_choice

# Anything else is an MCP method, a resource, a request or a command, which no list of tools holds.
_TOOL_NAME = re.compile(r"[\w.-]+")


def check_locks(evidence: Evidence) -> None:
    """Raise `Problem` if `after` has called a locked tool, or the server does not list a tool that is named."""
    entry = evidence.entry
    _require_listed(evidence, "unlocks", entry.unlocks)
    _require_listed(evidence, "locks", entry.locks)
    written_steps = [step for step in evidence.example.after if step.kind]
    for written, (step, reply) in zip(written_steps, evidence.after, strict=True):
        for lock in entry.locks:
            # A lock may be a copy of the step, with its variables still in it.
            if names_call(lock, as_tool_call(step)) or names_call(lock, as_tool_call(written)):
                message = f'the fix calls "{lock}", which this refusal locks'
                fix = "use a tool that the refusal does not lock, or correct `locks`."
                raise Problem(error("locked_tool", step.where, message, fix, exchange_details(step, reply)))


def _require_listed(evidence: Evidence, key: str, names: tuple[str, ...]) -> None:
    listed = evidence.listed_tools
    if listed is None:
        return
    programs_run = [sent.step for sent in (evidence.before, *evidence.after) if sent.step.run]
    for name in names:
        if name in listed or not _TOOL_NAME.fullmatch(name):
            continue
        if not any(names_call(name, step) for step in programs_run):
            message = f'`{key}` names "{name}", which the server does not list'
            where = evidence.entry.where.at(key).find(name)
            raise Problem(error("unlisted_tool", where, message, suggest_choice(name, sorted(listed), "tools")))
