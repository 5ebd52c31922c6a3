"""Sends one changed call in a sandbox of its own, and notes what is wrong with the reply."""

import enum
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from refusals.authoring.drafts.matching import find_matching_entry, find_unfinished
from refusals.authoring.drafts.message_templates import ARGUMENT_NAME, NamedValue, key_phrase
from refusals.authoring.drafts.observation import ObservedRefusal, may_be_deliberate, observe_refusal
from refusals.authoring.probe.hidden_errors import refused_if_that_catches
from refusals.authoring.probe.mutations import CallPart
from refusals.authoring.probe.plan import Trial
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog.model import Example, Refusal
from refusals.judge.crashes import find_crash
from refusals.judge.outcomes import apply_refused_if, with_crash_as_broken
from refusals.judge.replies import describe_reply, is_empty_reply, message_of
from refusals.model.calls import Cause, Reply, Step, all_replies, describe_call
from refusals.model.diagnostics import Details
from refusals.review.lint.reply_rules import find_leak
from refusals.run.example import ExampleRun
from refusals.run.pool import SessionPool
from refusals.run.session import Session
from refusals.util.json_schemas import undeclared
from refusals.util.json_values import to_text

_NOUNS_FOR_KEY = {CallPart.QUERY: "query parameter", CallPart.FORM: "form field", CallPart.MULTIPART: "form field"}
# For these changes, HTTP has a status that says what is wrong with no further words.
_SELF_EXPLAINING_STATUSES = {
    MutationKind.TOO_LONG: (413, 414),
    MutationKind.WRONG_CONTENT_TYPE: (415,),
    MutationKind.NO_CONTENT_TYPE: (415,),
    MutationKind.WRONG_METHOD: (404, 405, 501),
    MutationKind.NO_CREDENTIAL: (401, 403),
    MutationKind.OTHER_ROLE: (401, 403, 404),
}


class DefectKind(enum.Enum):
    """The kinds of defect. `findings.py` has the diagnostic for each."""

    UNDOCUMENTED_REFUSAL = enum.auto()
    # An entry with no example describes the refusal. This gets no diagnostic, because it may be skipped on purpose.
    UNFINISHED_ENTRY = enum.auto()
    CRASH = enum.auto()
    # Python itself rejected the list of arguments, with a TypeError.
    WRONG_ARGUMENTS = enum.auto()
    LEAKED_INTERNALS = enum.auto()
    EMPTY_REFUSAL = enum.auto()
    EMPTY_ANSWER = enum.auto()
    IGNORED_ARGUMENT = enum.auto()
    ERROR_IN_SUCCESS = enum.auto()


class Defect(Struct, frozen=True, kw_only=True):
    """One thing that is wrong with a reply. All but `refusal` is redacted."""

    kind: DefectKind
    # What sets it apart from others of its kind: the reason for a crash, what was leaked, the status of an empty
    # refusal, the noun for an ignored argument, or the `refused_if` for an error in a success.
    label: str = ""
    # For a crash, the class of the exception, where that is known.
    exception: str | None = None
    # Set for an undocumented refusal and for an unfinished entry.
    refusal: ObservedRefusal | None = None
    # The entry with no example that has the refusal's code.
    unfinished: Refusal | None = None


class TrialDefect(Struct, frozen=True, kw_only=True):
    """A defect, with the trial that showed it. `details` has the redacted call and reply."""

    defect: Defect
    trial: Trial
    details: Details
    # What the example's own `before` and `readback` saved, redacted. A draft has no step that saves these.
    inherited_values: dict[str, Any]
    # For an error in a success, the `refused_if` that makes it a refusal.
    refused_if: str | None = None


def run_trial(pool: SessionPool, trial: Trial) -> tuple[list[TrialDefect], str]:
    """Send the trial's call, and return the reply's defects and its redacted message if it is a refusal.

    Raises `Problem` if a step before that call fails.
    """
    example = trial.case.example
    with pool.session(trial.executor, example.files, example.where) as session:
        ExampleRun(session, trial.case.entry, trial.preparation).run()
        session.write(trial.original_step.files, trial.original_step.where)
        step = session.resolve(trial.mutation.step)
        reply = apply_refused_if(session.send(step), session.config.refused_if, example.refused_if)
        message = message_of(reply, session.config) if reply.outcome == "refused" else None
        return defects_of(session, trial, step, reply), session.redactor.text(message or "")


def defects_of(session: Session, trial: Trial, step: Step, reply: Reply) -> list[TrialDefect]:
    """Return the defects of the reply to a trial's call. `step` is that call as it was sent."""
    condition = refused_if_that_catches(reply, trial.original_reply)
    reply = with_crash_as_broken(apply_refused_if(reply, condition))
    redacted = session.redactor.reply(reply)
    details = (
        ("call", session.redactor.text(describe_call(step))),
        ("reply", describe_reply(redacted) or redacted.reason or ""),
    )
    inherited = _values_saved_by_refusal(session, trial.case.example)
    if reply.outcome == "ok":
        defects = list(_defects_of_success(session, trial, step, reply))
    else:
        defects = list(_defects_of_failure(session, trial, step, reply, redacted))
    if condition and defects:
        defects.append(Defect(kind=DefectKind.ERROR_IN_SUCCESS, label=session.redactor.text(condition)))
    return [
        TrialDefect(defect=item, trial=trial, details=details, inherited_values=inherited, refused_if=condition)
        for item in defects
    ]


def _values_saved_by_refusal(session: Session, example: Example) -> dict[str, Any]:
    values = {}
    for step in (example.before, example.readback):
        if step is not None:
            for name in step.save:
                values[name] = session.redactor.data(session.saved[name])
    return values


def _defects_of_success(session: Session, trial: Trial, step: Step, reply: Reply) -> Iterator[Defect]:
    mutation = trial.mutation
    if mutation.kind is MutationKind.ADD_KEY:
        is_mentioned = any(mutation.key in received.text for received in all_replies(reply))
        if not is_mentioned and _added_key_is_illegal(session, trial, step):
            yield Defect(kind=DefectKind.IGNORED_ARGUMENT, label=_NOUNS_FOR_KEY.get(mutation.part, "key"))
    elif mutation.kind is MutationKind.UNKNOWN_VALUE and mutation.changes_an_id and trial.original_reply:
        answer_became_empty = is_empty_reply(reply) and not is_empty_reply(trial.original_reply)
        if answer_became_empty:
            yield Defect(kind=DefectKind.EMPTY_ANSWER)


def _added_key_is_illegal(session: Session, trial: Trial, step: Step) -> bool:
    """Tell whether the added key stands among fixed names, and not in a map that takes any."""
    assert session.safe_executor
    if step.tool:
        schemas = session.safe_executor.tools(step.role)
        if isinstance(schemas, dict) and step.tool in schemas:
            return any(path.endswith(trial.mutation.key) for path, _ in undeclared(step.args, schemas[step.tool]))
    # With no schema, only the top level and the items of a list are taken to have fixed names.
    path = trial.mutation.path
    return len(path) == 1 or isinstance(path[-2], int)


def _defects_of_failure(session: Session, trial: Trial, step: Step, reply: Reply, redacted: Reply) -> Iterator[Defect]:
    leak = _leak_seen_by_caller(redacted)
    if leak:
        yield Defect(kind=DefectKind.LEAKED_INTERNALS, label=leak)
    # An empty or unknown id may be redirected to another route, which proves nothing.
    if reply.cause is Cause.REDIRECT:
        return
    # The tool accepted the call, and we could not learn how its job ended.
    if reply.cause is Cause.POLL_FAILED:
        return
    # The tool accepted a huge number, and its job or its answer is as large as we asked for.
    if trial.mutation.kind is MutationKind.TOO_LARGE and reply.cause in (Cause.ENDLESS_WAIT, Cause.TOO_LARGE):
        return
    entry = find_matching_entry(session.catalog, session.config, reply)
    is_documented = entry is not None
    if entry and entry.headers and reply.channel == "http":
        # Its headers say what is wrong, so an empty body is no defect.
        return
    if reply.outcome == "broken" and not is_documented and not may_be_deliberate(reply):
        yield _crash(redacted)
    elif is_empty_reply(reply):
        if reply.status not in _SELF_EXPLAINING_STATUSES.get(trial.mutation.kind, ()):
            yield Defect(kind=DefectKind.EMPTY_REFUSAL, label=str(reply.status or ""))
    elif entry is None and not leak:
        yield _undocumented_refusal(session, _observe(session, trial, step, reply))
    elif entry and entry.is_unfinished and not leak:
        refusal = _observe(session, trial, step, reply)
        unfinished = find_unfinished(session.catalog, refusal)
        if unfinished:
            yield Defect(kind=DefectKind.UNFINISHED_ENTRY, refusal=refusal, unfinished=unfinished)


def _leak_seen_by_caller(reply: Reply) -> str | None:
    # The trace of a crash that the client cannot see was taken by us, and not given away by the tool.
    if reply.outcome != "refused" and not reply.channel:
        return None
    return find_leak("\n".join(f"{received.text}\n{to_text(received.json)}" for received in all_replies(reply)))


def _crash(reply: Reply) -> Defect:
    if reply.cause is Cause.WRONG_ARGUMENTS:
        return Defect(kind=DefectKind.WRONG_ARGUMENTS)
    crash = find_crash(reply)
    exception = crash.names[0] if crash and crash.names else None
    return Defect(kind=DefectKind.CRASH, label=reply.reason or "no reason given", exception=exception)


def _observe(session: Session, trial: Trial, step: Step, reply: Reply) -> ObservedRefusal:
    more_values = [NamedValue("tool", step.tool or "")]
    if trial.mutation.kind is not MutationKind.UNKNOWN_VALUE:
        more_values.append(NamedValue(ARGUMENT_NAME, trial.mutation.key))
    return observe_refusal(session, step, reply, [trial.original_step], more_values)


def _undocumented_refusal(session: Session, refusal: ObservedRefusal) -> Defect:
    if refusal.codes or refusal.guess.code or key_phrase(refusal.template):
        unfinished = find_unfinished(session.catalog, refusal)
        return Defect(kind=DefectKind.UNDOCUMENTED_REFUSAL, refusal=refusal, unfinished=unfinished)
    # An entry for words that only echo the call would fit every refusal.
    return Defect(kind=DefectKind.EMPTY_REFUSAL)
