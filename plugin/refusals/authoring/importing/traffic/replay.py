"""Sends a pair's calls to a server that we start, until an example passes, and makes that example short.

Which earlier calls made the state that a pair needs is a guess. Only a replay can show that it is right.
"""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs

from refusals.authoring.drafts.draft import Draft, make_draft
from refusals.authoring.drafts.entry_text import entry_yaml
from refusals.authoring.drafts.message_templates import fits, similarity
from refusals.authoring.drafts.observation import ObservedRefusal, observe_refusal
from refusals.authoring.importing.traffic.examples import ExampleWriter, Traffic
from refusals.authoring.importing.traffic.pairing import REACH, Pair
from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.authoring.importing.traffic.saved_values import IN_PATH, sent_values
from refusals.authoring.importing.traffic.steps import has_usable_body
from refusals.catalog import variables
from refusals.model.diagnostics import NOWHERE, Problem, warning
from refusals.run.pool import SessionPool
from refusals.run.second_run import wait_for_second_run
from refusals.run.steps import prepare_step, run_example_setup
from refusals.util.urls import RequestLine

# Each try starts the server again.
_MAX_TRIES_TO_SHORTEN = 12
_MAX_BODIES_REPLAYED = 200
# Less alike than this, the replay's words are those of another refusal.
_MIN_SIMILARITY = 0.7

# Why an example is not tried, if one of its calls is not declared safe.
NOT_DISPOSABLE = warning(
    "missing_key", NOWHERE, "replaying it may change data, and the executor is not `disposable`", "set that key."
)

# Makes a draft from a refusal and the steps of its example, and runs it. Raises `Problem` if it does not pass.
Verify = Callable[[ObservedRefusal, dict[str, Any]], Draft]

# Why tries have failed: by their calls, or by those up to the wrong call if the right one made no difference.
Failures = dict[tuple[RecordedCall, ...], Problem]
_FAILS_UP_TO_BEFORE = ("setup_failed", "before_succeeded", "wrong_code", "wrong_status")

# Of many writes to one thing, the first ones made it and the last ones left it as it was.
_FIRST_RELATED = 4
_LAST_RELATED = 12
_LAST_WRITES = 30


class Replay:
    """The search for the steps with which one pair gets its recorded refusal again.

    `left_out` gets the calls that it would have sent if the executor were `disposable`.
    """

    def __init__(
        self,
        pool: SessionPool,
        traffic: Traffic,
        pair: Pair,
        refusal: ObservedRefusal,
        verify: Verify,
        failures: Failures,
    ) -> None:
        self._shares_setup = True
        self._pool = pool
        self._traffic = traffic
        self._pair = pair
        self._refusal = refusal
        self._verify = verify
        self.left_out: set[RecordedCall] = set()
        # The right call of the catalog is not among the calls that tell the tries apart.
        self._failures = {} if pair.catalog_keys else failures

    def verified_draft(self) -> Draft:
        """Try no earlier write, and then more and more of them. Raises `Problem` if no example passes."""
        calls = self._traffic.calls
        related = _sendable(self._traffic, related_writes(self._pair, calls))
        latest = _since_fresh_start(related)
        for_after = [write for write in latest if write.is_borrowed]
        recent = _sendable(self._traffic, _recent_writes(self._pair, calls))
        # A right call may need a thing of its own, if the setup has used up the first.
        for shares_setup in (True, False):
            self._shares_setup = shares_setup
            for writes in ([], latest, for_after, related, recent):
                with contextlib.suppress(Problem):
                    return self._shortened(self._attempt(writes), writes)
        # A draft that is not verified has the related writes, so theirs is the failure to report.
        raise self._failures[tuple(ExampleWriter(self._traffic, self._pair, related).calls)]

    def _shortened(self, draft: Draft, writes: Sequence[RecordedCall]) -> Draft:
        """Leave out the writes without which the example still passes. Large groups are tried before single ones."""
        kept = list(writes)
        groups = [kept]
        for _ in range(_MAX_TRIES_TO_SHORTEN):
            if not groups:
                break
            group = groups.pop(0)
            fewer = [write for write in kept if write not in group]
            try:
                if self._example(fewer).calls != self._example(kept).calls:
                    draft = self._attempt(fewer)
                kept = fewer
            except Problem:
                middle = len(group) // 2
                if middle:
                    groups += [group[middle:], group[:middle]]
        return draft

    def _example(self, writes: Sequence[RecordedCall]) -> ExampleWriter:
        return ExampleWriter(self._traffic, self._pair, writes, shares_setup=self._shares_setup)

    def _attempt(self, writes: Sequence[RecordedCall]) -> Draft:
        example = self._example(writes)
        calls = tuple(example.calls)
        up_to_before = calls[: calls.index(self._pair.before) + 1]
        known = self._failures.get(calls) or self._failures.get(up_to_before)
        if known:
            self._failures[calls] = known
            raise known
        try:
            self._require_allowed(calls)
            return self._verify_with_varying_words(example.keys())
        except Problem as problem:
            self._failures[calls] = problem
            if problem.findings[0].code in _FAILS_UP_TO_BEFORE:
                self._failures[up_to_before] = problem
            raise

    def _require_allowed(self, calls: Sequence[RecordedCall]) -> None:
        """Raise `Problem` before any of an example's calls is sent, if one of them may change real data."""
        unsafe = _not_allowed(self._traffic, calls)
        if unsafe:
            self.left_out.update(unsafe)
            raise Problem(NOT_DISPOSABLE)

    def _verify_with_varying_words(self, steps: dict[str, Any]) -> Draft:
        """The recorded words may hold a time or an id. Comparing them with the replay's shows which part that is."""
        try:
            return self._verify(self._refusal, steps)
        except Problem as problem:
            if problem.findings[0].code != "wrong_words":
                raise
            replayed = _observe(self._pool, self._traffic, steps)
            if similarity(self._refusal.template, replayed.template) < _MIN_SIMILARITY:
                # It is another refusal, unless those very words differ between two replays too.
                wait_for_second_run(time.monotonic())
                if not fits(
                    replayed.with_what_varies(_observe(self._pool, self._traffic, steps)).template,
                    self._refusal.message,
                ):
                    raise
        return self._verify(self._refusal.with_what_varies(replayed), steps)


def take_replies_from_replay(pool: SessionPool, traffic: Traffic) -> None:
    """Send each refused call again whose reply the file has without its body, and give it the replay's body."""
    bodies: dict[tuple[object, ...], bytes | None] = {}
    for call in traffic.calls:
        entry = call.entry
        if not call.is_refused or not entry.lacks_reply_body or call.answer is not entry:
            continue
        key = (call.request, entry.status)
        if key not in bodies and len(bodies) < _MAX_BODIES_REPLAYED:
            bodies[key] = _replayed_body(pool, traffic, call)
        body = bodies.get(key)
        if body is not None:
            call.entry = call.answer = structs.replace(entry, reply_body=body, lacks_reply_body=False)


def _replayed_body(pool: SessionPool, traffic: Traffic, call: RecordedCall) -> bytes | None:
    pair = Pair(call, None)
    related = _sendable(traffic, related_writes(pair, traffic.calls))
    for writes in dict.fromkeys(map(tuple, (_since_fresh_start(related), related, []))):
        example = ExampleWriter(traffic, pair, writes)
        if _not_allowed(traffic, example.calls) or not has_usable_body(call.entry):
            continue
        with contextlib.suppress(Problem):
            steps = example.keys()
            traffic.secrets.require_none_in(entry_yaml(steps))
            reply = _observe(pool, traffic, steps).reply
            if reply.status == call.entry.status:
                return reply.text.encode(errors="replace")
    return None


def _observe(pool: SessionPool, traffic: Traffic, steps: dict[str, Any]) -> ObservedRefusal:
    executor = traffic.config.name
    keys = {"title": "Replay", "executor": executor, "skip": "Only its wrong call is sent."} | steps
    (example,) = make_draft(pool.catalog, "replay", keys).entry.examples
    assert example.before
    with pool.session(executor, {}) as session:
        run_example_setup(session, example)
        step = prepare_step(session, example.before)
        return observe_refusal(session, step, session.send(step), example.after)


def _not_allowed(traffic: Traffic, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the calls that may change real data. A call and its borrowed copy are one."""
    if traffic.config.disposable:
        return []
    return [traffic.calls[call.index] for call in calls if not RequestLine.parse(call.step.request or "").is_safe]


def _sendable(traffic: Traffic, writes: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Leave out a write that needs a credential which nobody has given us, such as the recorded login."""
    sendable = []
    for write in writes:
        used = variables.references(ExampleWriter(traffic, Pair(traffic.calls[write.index], None), []).keys())
        if all(name.removeprefix("env.") in os.environ for name in used if name.startswith("env.")):
            sendable.append(write)
    return sendable


def related_writes(pair: Pair, calls: Sequence[RecordedCall], *, of_any_test: bool = False) -> list[RecordedCall]:
    """Return the accepted writes of the same test, up to the pair's calls, that are about the same thing."""
    if pair.after and pair.after.is_borrowed:
        for_after = related_writes(Pair(pair.after, None), calls, of_any_test=of_any_test)
        for_before = related_writes(Pair(pair.before, None), calls, of_any_test=of_any_test)
        return for_before + [write.borrowed for write in for_after]
    of_test = [write for write in _writes(pair, calls) if of_any_test or write.test == pair.before.test]
    related = [write for write in of_test if any(_is_related(write, call) for call in pair.calls)]
    del related[_FIRST_RELATED:-_LAST_RELATED]
    return [write for write in related if has_usable_body(write.entry)]


def _since_fresh_start(writes: Sequence[RecordedCall]) -> list[RecordedCall]:
    """If the first of the writes is accepted again, the server was emptied. Leave out those before that."""
    kept = []
    for is_borrowed in (False, True):
        side = [write for write in writes if write.is_borrowed == is_borrowed]
        starts = [position for position, write in enumerate(side) if write.request == side[0].request]
        kept += side[max(starts, default=0) :]
    return kept


def _recent_writes(pair: Pair, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the related writes of any test, and the last writes to anything else. Tests may share their state."""
    last = [write for write in _writes(pair, calls)[-_LAST_WRITES:] if has_usable_body(write.entry)]
    return sorted(
        {*related_writes(pair, calls, of_any_test=True), *last}, key=lambda call: (call.is_borrowed, call.index)
    )


def _writes(pair: Pair, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the writes up to the wrong call, and those of its test up to its correction."""
    before = pair.before
    found = list(calls[max(0, before.index - REACH) : before.index])
    if pair.after and not pair.after.is_borrowed:
        found += [call for call in calls[before.index : pair.after.index] if call.test == before.test]
    return [call for call in found if call.is_write]


def _is_related(write: RecordedCall, call: RecordedCall) -> bool:
    path = call.segments
    if len(path) > 1 and write.segments[:2] == path[:2]:
        return True
    if write.segments[: len(path)] == path and call.entry.method != "POST":
        # The write went to the thing, or to something in it.
        return True
    if write.segments != path[: len(write.segments)]:
        return False
    if write.entry.method == "PUT":
        return True
    # The write went to a collection. It counts if it names the same thing, as `{"uid": "movies"}` does.
    written = {value.text for value in sent_values(write) if value.name not in write.step.headers}
    for value in sent_values(call):
        if value.text in written and (value.name == IN_PATH or write.segments == path):
            return True
    return False
