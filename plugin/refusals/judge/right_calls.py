"""Checks the right calls: they get no error inside a success, send only declared arguments, and use no locked tool."""

import contextlib
import re

from msgspec import structs

from refusals.catalog import messages
from refusals.catalog.operations import as_tool_call, names_call, same_operation, seems_to_name_call
from refusals.judge.claims import Moment, State, Verdicts
from refusals.judge.evidence import Evidence, Sent
from refusals.judge.outcomes import asks_for_its_reply
from refusals.judge.replies import exchange_details
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Finding, Problem, error, suggest_choice, warning
from refusals.util.json_schemas import Schema, undeclared

_STARTS_AS_AN_ERROR = re.compile(r"\s*error:", re.IGNORECASE)

# Anything else is an MCP method, a resource, a request or a command, which no list of tools holds.
_TOOL_NAME = re.compile(r"[\w.-]+")


def require_other_than_refusal(evidence: Evidence, step: Step, reply: Reply) -> None:
    """Raise `Problem` if the reply to a right call fits the entry's own refusal."""
    entry = evidence.entry
    verdicts = Verdicts(entry)
    with contextlib.suppress(Problem):
        verdicts.judge(Moment.BEFORE, structs.replace(evidence, before=Sent(step, reply)))
    if verdicts.names(State.DISPROVEN):
        return
    proven = set(verdicts.names(State.PROVEN))
    # Another call, such as one for the guide or for a log, may well quote the code or some of the words.
    if not _is_like_the_wrong_call(as_tool_call(evidence.before.step), as_tool_call(step)):
        proven -= {"code", "contains"}
    if not any(map(str.isalpha, "".join(messages.split(entry.message or "").pieces))):
        proven.discard("message")
    if not proven.isdisjoint(("code", "message", "contains")):
        message = "a step of `after` gets this very refusal, inside a success"
        fix = "correct the call. If the tool reports errors in a success, set the executor's `refused_if`."
        raise Problem(error("after_refused", step.where, message, fix))


def _is_like_the_wrong_call(before: Step, step: Step) -> bool:
    if before.request and step.request and before.kind == step.kind == "request":
        # The right call often has another id in its path.
        return before.request.split()[0] == step.request.split()[0]
    return same_operation(before, step)


def warning_for(step: Step, reply: Reply) -> Finding | None:
    """Return a warning if a success looks like an error. That is a guess, so it fails nothing."""
    if asks_for_its_reply(step) or not error_condition(reply):
        return None
    message = "this call counts as a success, and its reply looks like an error"
    fix = "if it is one, set the executor's `refused_if`, and correct the call. If not, give the step an `expect`."
    return warning("error_in_success", step.where, message, fix, exchange_details(step, reply))


def error_condition(reply: Reply) -> str | None:
    """If a success looks like an error, return the `refused_if` that says what gives it away."""
    data = reply.json
    start = _STARTS_AS_AN_ERROR.match(reply.text)
    if not isinstance(data, dict):
        return f"starts_with(text, '{start[0]}')" if start else None
    conditions = [f"json.{name}" for name in ("errors", "error") if data.get(name)]
    conditions += [f"json.{name} == `false`" for name in ("ok", "success") if data.get(name) is False]
    conditions += [f"json.status == '{word}'" for word in ("error", "failed") if data.get("status") == word]
    return next(iter(conditions), None)


def check_declared(step: Step, tools: dict[str, Schema]) -> None:
    """Raise `Problem` unless the step's tool is one of `tools`, and declares all of the step's arguments.

    Many MCP servers drop other arguments silently, so a fix with a misspelt one would succeed and still be wrong.
    """
    assert step.tool is not None
    if step.tool not in tools:
        message = f'the server does not list the tool "{step.tool}"'
        raise Problem(
            error("undeclared_argument", step.where.at("tool"), message, suggest_choice(step.tool, tools, "tools"))
        )
    argument = next(undeclared(step.args, tools[step.tool]), None)
    if argument is not None:
        name = argument.path.rpartition(".")[2]
        message = f'{step.tool} does not declare the argument "{argument.path}", so the server may have ignored it'
        fix = suggest_choice(name, argument.legal_names, "declared names")
        raise Problem(error("undeclared_argument", step.where.at("args").find(name), message, fix))


def check_locks(evidence: Evidence) -> list[Finding]:
    """Raise `Problem` if `after` has called a locked tool, or the server does not list a tool that is named.

    Return a warning for each command that only seems to be locked.
    """
    warnings = []
    entry = evidence.entry
    _require_listed(evidence, "unlocks", entry.unlocks)
    _require_listed(evidence, "locks", entry.locks)
    written_steps = [step for step in evidence.example.after if step.kind]
    for written, (step, reply) in zip(written_steps, evidence.after, strict=True):
        for lock in entry.locks:
            # A lock may be a copy of the step, with its variables still in it.
            forms = (as_tool_call(step), as_tool_call(written))
            fix = "use a tool that the refusal does not lock, or correct `locks`."
            if any(names_call(lock, form) for form in forms):
                message = f'the fix calls "{lock}", which this refusal locks'
                raise Problem(error("locked_tool", step.where, message, fix, exchange_details(step, reply)))
            if any(seems_to_name_call(lock, form) for form in forms):
                message = f'the fix may be calling "{lock}", which this refusal locks'
                warnings.append(warning("locked_tool", step.where, message, fix, exchange_details(step, reply)))
    return warnings


def _require_listed(evidence: Evidence, key: str, names: tuple[str, ...]) -> None:
    listed = evidence.listed_tools
    if listed is None:
        return
    programs_run = [sent.step for sent in (evidence.before, *evidence.after) if sent.step.run]
    for name in names:
        if name in listed or not _TOOL_NAME.fullmatch(name):
            continue
        if not any(seems_to_name_call(name, step) for step in programs_run):
            message = f'`{key}` names "{name}", which the server does not list'
            where = evidence.entry.where.at(key).find(name)
            raise Problem(error("unlisted_tool", where, message, suggest_choice(name, sorted(listed), "tools")))
