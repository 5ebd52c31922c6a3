"""Checks an entry's `unlocks` and `locks`: the tools that the fix should use, and those that it must not."""

import re

from refusals.catalog.operations import as_tool_call, can_be_named_by, names_call
from refusals.diagnostics import Problem, error, suggest_choice
from refusals.verify.evidence import Evidence
from refusals.verify.replies import exchange_details

# Anything else is an MCP method, a resource, a request or a command, which no list of tools holds.
_TOOL_NAME = re.compile(r"[\w.-]+")


def check_unlocks(evidence: Evidence) -> bool:
    """The claim `unlocks` is proven if `after` has used each of its tools."""
    _require_listed(evidence, "unlocks", evidence.entry.unlocks)
    calls = [as_tool_call(sent.step) for sent in evidence.after]
    unused = set(evidence.entry.unlocks)
    for call in calls:
        unused -= {name for name in unused if names_call(name, call)}
    return not unused


def check_locks(evidence: Evidence) -> bool:
    """The claim `locks` is proven if `after` succeeds without any of its tools."""
    locks = evidence.entry.locks
    _require_listed(evidence, "locks", locks)
    could_tell = bool(evidence.after)
    written_steps = [step for step in evidence.example.after if step.kind]
    for written, (step, reply) in zip(written_steps, evidence.after, strict=True):
        call = as_tool_call(step)
        for lock in locks:
            # A lock may be a copy of the step, with its variables still in it.
            if names_call(lock, call) or names_call(lock, as_tool_call(written)):
                message = f'the fix calls "{lock}", which this refusal locks'
                fix = "use a tool that the refusal does not lock, or correct `locks`."
                raise Problem(error("locked_tool", step.where, message, fix, exchange_details(step, reply)))
            could_tell = could_tell and can_be_named_by(lock, call)
    # A recording does not hold the server's list, without which a misspelt name would pass.
    lacks_the_list = evidence.config.uses == "mcp" and evidence.listed_tools is None
    return could_tell and not lacks_the_list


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
