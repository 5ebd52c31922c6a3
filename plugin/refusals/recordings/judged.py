"""Judges recorded replies against their entry again, so that a recording cannot vouch for what is false.

A recording may have been edited, merged badly, or made when our checks were weaker. Whatever its replies can show is
therefore checked each time that it is read. Only the rest is taken from what the recording says was checked.
"""

import contextlib
import re
from collections.abc import Iterator

from msgspec import structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Entry, Example, Refusal
from refusals.judge import crashes, reasons
from refusals.judge.claims import State, Verdicts, claims_of
from refusals.judge.evidence import Evidence, Readback, Sent
from refusals.judge.expectations import first_mismatch
from refusals.judge.outcomes import apply_refused_if, refused_if_for
from refusals.model.calls import Reply
from refusals.model.diagnostics import Problem
from refusals.model.results import Result

# Only a run judges these. Most need the other executors, the list of tools or headers, which a recording does not hold.
_TAKEN_ON_TRUST = ("advice", "guards", "arguments", "agreement")
_REDACTION_MARK = re.compile(r"\$\{|\[redacted\]")


class Contradicted(Exception):
    """A recording's replies do not fit its entry. The argument names the claim or the phase."""


def judged_live(catalog: CatalogModel, live: Result) -> dict[str, str]:
    """Return the claims on which the stored replies alone give another state than the run did, with that state.

    That happens where redaction has removed the very words, or where the proof needs a reply that is not stored.
    """
    states = _judge_replies(catalog, live).states
    differing = {}
    for name, state in states.items():
        live_state = State.PROVEN if name in live.checked else State.UNCHECKED
        if state is not live_state:
            differing[name] = state.value
    return differing


def judge_again(catalog: CatalogModel, recorded: Result, noted: dict[str, str] | None) -> Result:
    """Return the result with the states that its replies support. Raises `Contradicted`.

    `noted` is what `judged_live` returned for the run, or None if the recording does not say.
    """
    verdicts = _judge_replies(catalog, recorded)
    for name, state in verdicts.states.items():
        if noted is not None and noted.get(name) == state.value:
            # The stored replies said the same when the run was made, and the run knew better.
            verdicts.states[name] = State.PROVEN if name in recorded.checked else State.UNCHECKED
        elif state is State.DISPROVEN and noted is None and _may_be_redacted(catalog, recorded):
            verdicts.states[name] = State.UNCHECKED
    disproven = verdicts.names(State.DISPROVEN)
    if disproven:
        raise Contradicted(disproven[0])
    for name in _TAKEN_ON_TRUST:
        if name in recorded.checked:
            verdicts.passed(name)
    entry, _ = _entry_and_example(catalog, recorded)
    claimed = {claim.key for claim in claims_of(entry)}
    unchecked = tuple(name for name in verdicts.names(State.UNCHECKED) if name in claimed)
    return structs.replace(recorded, checked=verdicts.names(State.PROVEN), unchecked=unchecked)


def _entry_and_example(catalog: CatalogModel, result: Result) -> tuple[Entry, Example]:
    entry = catalog.entries[result.entry]
    example = entry.examples[result.index or 0]
    return entry.for_example(example), example


def _may_be_redacted(catalog: CatalogModel, result: Result) -> bool:
    """Tell whether redaction may have removed words, for a recording that does not say so itself."""
    config = catalog.settings.executors[result.executor or ""]
    if config.redact or config.public_url:
        return True
    return any(_REDACTION_MARK.search(exchange.reply.text) for exchange in result.exchanges)


def _judge_replies(catalog: CatalogModel, result: Result) -> Verdicts:
    entry, example = _entry_and_example(catalog, result)
    config = catalog.settings.executors[result.executor or ""]
    sent = _steps_with_replies(example, config, result)
    verdicts = Verdicts(entry)
    for phase in ("after", "calls"):
        if getattr(example, phase):
            succeeded = all(_is_success(item, phase, example, config) for item in sent[phase])
            verdicts.states[phase] = _state(succeeded)
    expectations = list(_expectations(sent))
    if expectations:
        verdicts.states["expect"] = _state(all(expectations))
    if isinstance(entry, Refusal) and example.before:
        evidence = Evidence(
            catalog=catalog,
            entry=entry,
            example=example,
            config=config,
            before=sent["before"][0],
            readback=_readback(entry, sent["readback"], result),
            after=sent["after"],
        )
        _judge_refusal(evidence, verdicts)
    return verdicts


def _state(is_true: bool) -> State:
    return State.PROVEN if is_true else State.DISPROVEN


def _steps_with_replies(example: Example, config: ExecutorConfig, result: Result) -> dict[str, list[Sent]]:
    """Pair each step, as it is written, with its recorded reply. Raises `Contradicted` if a reply is missing."""
    replies: dict[tuple[str, int], Reply] = {
        (exchange.phase, exchange.step): exchange.reply for exchange in result.exchanges
    }
    readback = example.readback
    if readback is None and ("readback", 0) in replies:
        readback = config.readback
    steps = {"before": [example.before], "readback": [readback], "after": example.after, "calls": example.calls}
    sent: dict[str, list[Sent]] = {phase: [] for phase in steps}
    for phase, written in steps.items():
        for index, step in enumerate(written):
            if step is None or step.kind is None:
                continue
            if (phase, index) not in replies:
                raise Contradicted(phase)
            sent[phase].append(Sent(step, replies[phase, index]))
    return sent


def _is_success(sent: Sent, phase: str, example: Example, config: ExecutorConfig) -> bool:
    step, reply = sent
    if apply_refused_if(reply, *refused_if_for(step, phase, example, config)).outcome != "ok":
        return False
    expects_status = step.expect is not None and step.expect.status == reply.status
    return expects_status or not _has_failure_status(reply)


def _has_failure_status(reply: Reply) -> bool:
    if reply.channel == "http":
        return (reply.status or 0) >= 300
    return reply.stdout is not None and bool(reply.status)


def _expectations(sent: dict[str, list[Sent]]) -> Iterator[bool]:
    """Yield whether each `expect` is true. One with a variable passes, as its value at that step is not stored."""
    for items in sent.values():
        for step, reply in items:
            if step.expect is None:
                continue
            if variables.in_expect(step.expect):
                yield True
            else:
                yield first_mismatch(variables.fill_expect(step.expect, str), reply) is None


def _readback(entry: Refusal, sent: list[Sent], result: Result) -> Readback | None:
    """Only the reply after the refused call is stored."""
    if not sent:
        return None
    step, reply = sent[0]
    if not entry.nothing_landed and variables.in_expect(step.expect):
        return None
    return Readback(step, None, reply, sees_the_operation="landed" in result.checked)


def _judge_refusal(evidence: Evidence, verdicts: Verdicts) -> None:
    verdicts.states["refused"] = _state(_is_refusal(evidence))
    for claim in claims_of(evidence.entry):
        # The state is kept. All are judged, since the run may overrule this one.
        with contextlib.suppress(Problem):
            verdicts.judge_claim(claim, evidence)
    if reasons.sends_default_type(evidence):
        verdicts.passed("type")


def _is_refusal(evidence: Evidence) -> bool:
    reply = evidence.reply
    if reply.outcome != "refused":
        return False
    crash = crashes.find_crash(reply)
    if crash is not None and not crashes.documents(evidence.entry, crash):
        return False
    has_status = reply.channel == "http" or reply.stdout is not None
    if not has_status or _has_failure_status(reply):
        return True
    as_success = structs.replace(reply, outcome="ok")
    conditions = refused_if_for(evidence.before.step, "before", evidence.example, evidence.config)
    return apply_refused_if(as_success, *conditions).outcome == "refused"
