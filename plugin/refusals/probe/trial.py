"""Sends one bent call in a sandbox of its own, and notes what is wrong with the answer."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from refusals.calls import Cause, Reply, Step, describe_call
from refusals.diagnostics import Details
from refusals.drafts.message_templates import gist
from refusals.drafts.observation import ObservedRefusal, could_be_meant, describing, observe_refusal
from refusals.json_values import to_text
from refusals.lint.example_rules import says_nothing
from refusals.lint.leaks import find_leak
from refusals.probe.plan import Trial
from refusals.verify.arguments import undeclared
from refusals.verify.example_run import ExampleRun
from refusals.verify.pool import SessionPool
from refusals.verify.replies import apply_refused_if, describe_reply
from refusals.verify.session import Session

Fault = Literal["undocumented", "crash", "signature", "leak", "wordless", "empty", "ignored"]


class Seen(Struct, frozen=True, kw_only=True):
    """A fault that a trial showed. `label` tells its kinds apart. All but `sighting` is redacted."""

    trial: Trial
    fault: Fault
    label: str = ""
    details: Details = ()
    sighting: ObservedRefusal | None = None
    # What the example's own `before` and `readback` saved, which a draft has no step for.
    inherited: dict[str, Any] = {}


def try_bend(pool: SessionPool, trial: Trial) -> list[Seen]:
    """Raises `Problem` if the example does not get as far as the bent step."""
    example = trial.case.example
    with pool.session(trial.executor, example.files, example.where) as session:
        ExampleRun(session, trial.case.entry, trial.lead_in).run()
        session.write(trial.right.files, trial.right.where)
        step = session.resolve(trial.bend.step)
        reply = apply_refused_if(session.send(step), example, session.config)
        redactor = session.redactor
        safe = redactor.reply(reply)
        details = (("call", redactor.text(describe_call(step))), ("reply", describe_reply(safe) or safe.reason or ""))
        names = [name for early in (example.before, example.readback) if early for name in early.save]
        inherited = {name: redactor.data(session.saved[name]) for name in names}
        return [
            Seen(trial=trial, fault=fault, label=label, details=details, sighting=sighting, inherited=inherited)
            for fault, label, sighting in _faults(session, trial, step, reply, safe)
        ]


def _faults(
    session: Session, trial: Trial, step: Step, reply: Reply, safe: Reply
) -> Iterator[tuple[Fault, str, ObservedRefusal | None]]:
    bend = trial.bend
    if reply.outcome == "ok":
        if bend.kind == "add" and bend.key not in reply.text and _is_no_data(session, trial, step):
            yield "ignored", {"query": "query parameter", "form": "form field"}.get(bend.part, "key"), None
        if bend.kind == "unknown" and bend.is_id and says_nothing(reply) and not says_nothing(_right_reply(trial)):
            yield "empty", "", None
        return
    # The trace of a crash that the client cannot see was taken by us, not given away by the tool.
    visible = reply.outcome == "refused" or reply.channel
    if leak := find_leak(f"{safe.text}\n{to_text(safe.json)}") if visible else None:
        yield "leak", leak, None
    known = describing(session.catalog, session.config, reply)
    if reply.outcome == "broken" and not known and not could_be_meant(reply):
        reason = safe.reason or "no reason given"
        # An empty or unknown id may lead to another route, which proves nothing.
        if not (reply.channel == "http" and (reply.status or 0) < 400):
            yield ("signature", "", None) if reply.cause is Cause.WRONG_ARGUMENTS else ("crash", reason, None)
    elif says_nothing(reply):
        yield "wordless", str(reply.status or ""), None
    elif not known and not leak:
        named = [("tool", step.tool or ""), *([("argument", bend.key)] if bend.kind != "unknown" else [])]
        seen = observe_refusal(session, step, reply, [trial.right], named)
        # An entry for words that only echo the call would fit every refusal.
        telling = seen.codes or seen.guess.code or gist(seen.template)
        yield ("undocumented", "", seen) if telling else ("wordless", "", None)


def _right_reply(trial: Trial) -> Reply:
    own = (seen for seen in trial.passed.exchanges if seen.phase in ("after", "calls"))
    return next(seen.reply for seen in own if seen.step == trial.position)


def _is_no_data(session: Session, trial: Trial, step: Step) -> bool:
    """Whether the added key stands among fixed names, and not in a map that takes any."""
    assert session.tool
    path = trial.bend.path
    tools = session.tool.tools() if step.tool else None
    if isinstance(tools, dict) and step.tool in tools:
        return any(found.endswith(trial.bend.key) for found, _ in undeclared(step.args, tools[step.tool]))
    return len(path) == 1 or isinstance(path[-2], int)
