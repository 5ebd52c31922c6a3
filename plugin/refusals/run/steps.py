"""What every phase does with a step: sends it, and reports a reply that is broken or wrongly refused.

Other modules act on the two codes made here. `call_broken` makes an example's outcome "broken" in `verification`, and
after it or `setup_failed`, `pool` does not use a shared session again.
"""

import contextlib
from collections.abc import Iterable, Iterator

from msgspec import structs

from refusals.catalog.model import Example
from refusals.judge.evidence import Sent
from refusals.judge.expectations import check_expectation
from refusals.judge.outcomes import accept_expected_status, apply_refused_if, refused_if_for
from refusals.judge.replies import exchange_details, top_level_member
from refusals.model.calls import Cause, Expect, Reply, Step
from refusals.model.diagnostics import Problem, error
from refusals.run.session import Session

_DEFAULT_HINT = "a crash, a timeout or a lost connection is not a refusal: fix the call or the tool."
_HINTS = {
    Cause.PROTOCOL_ERROR: "fix the call, or make the server answer with isError.",
    Cause.HTTP_DENIED: "check the `headers` or `basic_auth` of the executor, or of the step's role.",
    Cause.UNFINISHED_TASK: (
        "follow the task to its end with the executor's `poll`, whose `step` reads the result with "
        "`method: tasks/result`."
    ),
    Cause.SERVER_ERROR: "fix the server.",
    Cause.REDIRECT: "send the request to the address that it redirects to.",
    Cause.CRASH_DUMP: "a crash is not a refusal: fix the tool.",
    Cause.PROGRAM_NOT_FOUND: (
        "install it, or give its path from ${catalog}: commands run in the example's empty folder. No shell runs "
        "them, so for `cd` and `NAME=value` use the executor's `cwd` and `env`."
    ),
    Cause.NOT_RUN: (
        "commands run in the example's empty folder: give the script's path from ${catalog}, set the executor's "
        "`cwd`, or install what is missing."
    ),
    Cause.ENDLESS_WAIT: "check `until` against the last reply. For a slow job, raise the executor's `timeout`.",
    Cause.POLL_FAILED: (
        "check `save` and `step` of `poll` against the replies. The step is sent in the call's role: if that role may "
        "not read the job, give the step an `as`."
    ),
    Cause.UNREADABLE_XML: "ask for a smaller or plainer reply, or read it as text, with regex(text, '…').",
    Cause.AUTH_FAILED: "fix the code that the executor's `auth` names, or give it what it needs in `env`.",
    Cause.UNKNOWN_TOOL: "name an attribute of the executor's `target`.",
    Cause.TIMEOUT: "fix the tool, or raise the executor's `timeout`.",
    Cause.WRONG_ARGUMENTS: "fix the call or the tool.",
    Cause.NOT_IN_REFUSES_WITH: "fix the call or the tool.",
    Cause.OTHER_EXIT_CODE: "fix the command.",
}
_ADD_TO_REFUSES_WITH = "If this is how the tool refuses, add it to the executor's `refuses_with`."
# How to make a broken reply the entry's refusal. That helps only in `before`.
_REFUSAL_HINTS = {
    Cause.PROTOCOL_ERROR: "If it is meant to be a JSON-RPC error, set `channel: protocol`.",
    Cause.HTTP_DENIED: "If this is the refusal, set `channel: http`.",
    Cause.SERVER_ERROR: "If it refuses this way on purpose, give the entry `status: {status}`.",
    Cause.REDIRECT: "If the redirect is the refusal, give the entry `status: {status}`.",
    Cause.CRASH_DUMP: (
        "To document the crash itself, write an entry whose `contains` quotes the exception's name, or the words that "
        "mark the crash, such as `Traceback` or `Error calling tool`."
    ),
    Cause.NOT_RUN: "To document this failure itself, write an entry whose `contains` quotes its whole line.",
    Cause.WRONG_ARGUMENTS: _ADD_TO_REFUSES_WITH,
    Cause.NOT_IN_REFUSES_WITH: _ADD_TO_REFUSES_WITH,
    Cause.OTHER_EXIT_CODE: (
        "If this is how it refuses, make it exit with 1, as in `sh -c 'COMMAND || exit 1'`, or run the example on an "
        "executor with `uses: cli`, where other exit codes can be refusals."
    ),
}


def run_example_setup(session: Session, example: Example) -> list[Sent]:
    """Run the example's fixtures, and then its own `setup`. Return the calls with their replies. Raises `Problem`."""
    session.begin(example)
    sent = []
    for fixture in example.given_fixtures:
        # The example's own files are there already, and they win.
        files = {name: text for name, text in fixture.files.items() if name not in example.files}
        session.write(files, fixture.where)
        sent += run_setup(session, fixture.setup)
    return sent + run_setup(session, example.setup)


def run_setup(session: Session, steps: Iterable[Step], phase: str = "setup") -> list[Sent]:
    """Run `setup`, `reset` or `version` steps, which must all succeed. Raises `Problem`."""
    sent = []
    for written in steps:
        step = prepare_step(session, written)
        if step.kind is None:
            continue
        reply = send_successfully(session, step, phase)
        with showing_exchange(step, reply):
            check_expectation(step.expect, reply)
            session.save(step, reply)
        sent.append(Sent(step, reply))
    return sent


def prepare_step(session: Session, written: Step) -> Step:
    """Write the step's files, and return the step with its variables filled in. Raises `Problem`."""
    session.write(written.files, written.where)
    return session.resolve(written)


def send_successfully(session: Session, step: Step, phase: str) -> Reply:
    """Send a step as often as it repeats, and return the last reply. Raises `Problem` unless all are ok."""
    for _ in range(step.repeat):
        received = accept_expected_status(session.send(step), step, may_be_refused=True)
        reply = apply_refused_if(received, *refused_if_for(step, phase, Example(), session.config))
        require_not_broken(step, reply, phase)
        if reply.outcome != "ok":
            fix = f"every `{phase}` step must succeed: correct it, or add what it needs before it."
            if received.outcome == "ok":
                has_errors = step.graphql and top_level_member(reply, "errors")
                fix += " This reply has `errors`." if has_errors else " `refused_if` is true of this reply."
                fix += " If it is meant, describe it in the step's `expect`."
            elif reply.status is not None:
                fix += f" If it is meant to be refused, give it `expect: {{status: {reply.status}}}`."
            details = exchange_details(step, reply)
            raise Problem(error("setup_failed", step.where, f"a `{phase}` step is refused", fix, details))
    return reply


def require_not_broken(step: Step, reply: Reply, phase: str) -> None:
    """Raise `Problem` for a broken reply, with the hint that fits its cause."""
    if reply.outcome != "broken":
        return
    message = f"`{phase}` is broken: {reply.reason or 'no reason given'}"
    hint = hint_for_broken(step, reply, phase)
    raise Problem(error("call_broken", step.where, message, hint, exchange_details(step, reply)))


def hint_for_broken(step: Step, reply: Reply, phase: str) -> str:
    """Say how to repair a broken call, and how to accept its reply if this phase has a way."""
    if reply.cause is None or reply.cause not in _HINTS:
        return _DEFAULT_HINT
    hints = [_HINTS[reply.cause]]
    if phase != "before":
        expecting = structs.replace(step, expect=Expect(status=reply.status))
        if accept_expected_status(reply, expecting, may_be_refused=phase not in ("after", "calls")).outcome == "ok":
            hints.append("If this is the right answer, give the step `expect: {status: {status}}`.")
    elif reply.cause in _REFUSAL_HINTS:
        hints.append(_REFUSAL_HINTS[reply.cause])
    return " ".join(hints).replace("{status}", str(reply.status))


@contextlib.contextmanager
def showing_exchange(step: Step, reply: Reply) -> Iterator[None]:
    """Add the call and its reply to each finding that the block raises."""
    try:
        yield
    except Problem as problem:
        exchange = exchange_details(step, reply)
        findings = [structs.replace(finding, details=exchange + finding.details) for finding in problem.findings]
        raise Problem(*findings) from None
