"""Runs an example through the real `ExampleRun`, with a wrapper round the executor, on the real tool or its replies."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from refusals.calls import Call, Reply
from refusals.catalog.model import Entry, Example
from refusals.diagnostics import Problem
from refusals.verify.claims import State
from refusals.verify.example_run import ExampleRun
from refusals.verify.pool import SessionPool
from refusals.verify.session import Session


class Intercepted(NamedTuple):
    """A call of `before`, `after` or `calls` on its way to the tool. `send` passes it on."""

    phase: str
    # How many calls of this phase came earlier.
    position: int
    send: Callable[[], Reply]
    session: Session


# What a faulty tool does with a call.
Fault = Callable[[Intercepted], Reply]


class Verdict(NamedTuple):
    """How a run ended. `error` is the code of its diagnostic, or None if it passed."""

    error: str | None
    checked: tuple[str, ...]


class TapedCall(NamedTuple):
    """A call and its real reply. `phase` is None in `setup` and `readback`."""

    phase: str | None
    call: Call
    reply: Reply


@dataclass
class Tape:
    """All that the real tool answered in one run. `listings` has its tools at the start, and after each call."""

    calls: list[TapedCall] = field(default_factory=list)
    listings: list[Any] = field(default_factory=list)
    session_at_start: Session | None = None
    saved_at_end: dict[str, Any] = field(default_factory=dict)

    def of(self, phase: str) -> list[TapedCall]:
        """Return the calls of one phase."""
        return [taped for taped in self.calls if taped.phase == phase]


class NotOnTape(Exception):
    """The run sent a call that the real tool has not answered."""


class _Player:
    """Stands in for the executor, and answers from a tape."""

    executor = None

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._position = 0

    def call(self, call: Call) -> Reply:
        remaining = self._tape.calls[self._position :]
        if not remaining or remaining[0].call != call:
            raise NotOnTape(call)
        self._position += 1
        return remaining[0].reply

    def tools(self) -> Any:
        return self._tape.listings[self._position]


class _Wrapper:
    """Goes round an executor. It lets a fault alter the calls of the example, and can fill a tape."""

    def __init__(self, session: Session, fault: Fault | None, tape: Tape | None) -> None:
        self.inner = session.safe_executor
        self.phase: str | None = None
        self._session = session
        self._fault = fault
        self._tape = tape
        self._phases_seen: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)

    def call(self, call: Call) -> Reply:
        phase = self.phase
        # Cleared, so that a fault's own calls go straight to the tool.
        self.phase = None
        if self._fault and phase:
            position = self._phases_seen.count(phase)
            self._phases_seen.append(phase)
            return self._fault(Intercepted(phase, position, lambda: self.inner.call(call), self._session))
        reply = self.inner.call(call)
        if self._tape:
            self._tape.calls.append(TapedCall(phase, call, reply))
            self._tape.listings.append(self.inner.tools())
        return reply


class _Run(ExampleRun):
    """The real run, which also tells the wrapper the phase of each call."""

    def _send(self, step, phase):
        self.session.safe_executor.phase = phase
        return super()._send(step, phase)


def run_for_real(
    pool: SessionPool,
    executor: str,
    entry: Entry,
    example: Example,
    fault: Fault | None = None,
    tape: Tape | None = None,
) -> Verdict:
    """Run the example on the real tool. Its replies go onto `tape`, if there is one."""
    try:
        with pool.session(executor, example.files, example.where) as session:
            if tape:
                tape.session_at_start = _detached(session)
                tape.listings.append(session.safe_executor.tools())
            verdict = _run(session, entry, example, fault, tape)
            if tape:
                tape.saved_at_end = dict(session.saved)
    except Problem as problem:
        return Verdict(problem.findings[0].code, ())
    return verdict


def run_from_tape(tape: Tape, entry: Entry, example: Example, fault: Fault | None = None) -> Verdict:
    """Run the example on the replies that the real tool gave. Raises `NotOnTape`."""
    session = _detached(tape.session_at_start)
    session.safe_executor = _Player(tape)
    try:
        return _run(session, entry, example, fault, None)
    except Problem as problem:
        return Verdict(problem.findings[0].code, ())


def _run(session: Session, entry: Entry, example: Example, fault: Fault | None, tape: Tape | None) -> Verdict:
    wrapper = _Wrapper(session, fault, tape)
    session.safe_executor = wrapper
    run = _Run(session, entry, example)
    try:
        run.run()
    finally:
        session.safe_executor = wrapper.inner
    return Verdict(None, run.verdicts.names(State.PROVEN))


def _detached(session: Session) -> Session:
    """Return a copy with its own variables, which needs neither the sandbox folder nor the server."""
    detached = copy.copy(session)
    detached.scope = copy.copy(session.scope)
    detached.scope.saved = dict(session.saved)
    detached.write = lambda files, where: None
    detached._server = None
    detached._is_tracking_files = False
    return detached
