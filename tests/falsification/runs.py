"""Runs an example through the real `ExampleRun`, with a wrapper round each call, on the real tool or its replies."""

import copy
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unittest import mock

from msgspec import structs

from refusals.catalog.model import Entry, Example
from refusals.judge.claims import State
from refusals.judge.outcomes import with_crash_as_broken
from refusals.model.calls import Call, Reply, Step
from refusals.model.diagnostics import Problem
from refusals.run import example as example_run
from refusals.run.example import ExampleRun
from refusals.run.pool import SessionPool
from refusals.run.session import Session


class Clock:
    """Stands in for the module `time`, so that what a run sends does not depend on when it runs."""

    def __init__(self) -> None:
        self._now = 0.0

    def time(self) -> float:
        """Return the time, which only `sleep` moves on."""
        return self._now

    def sleep(self, seconds: float) -> None:
        """Move the time on, without waiting."""
        self._now += seconds


class Intercepted(NamedTuple):
    """A call of `setup`, `before`, `readback`, `after` or `calls` on its way to the tool. `send` passes it on."""

    phase: str
    # How many calls of this phase came earlier.
    position: int
    send: Callable[[], Reply]
    session: Session
    clock: Clock


# What a faulty tool does with a call.
Fault = Callable[[Intercepted], Reply]


class Verdict(NamedTuple):
    """How a run ended. `error` is the code of its diagnostic, or None if it passed."""

    error: str | None
    checked: tuple[str, ...]


class TapedCall(NamedTuple):
    """A call and its real reply."""

    phase: str | None
    step: Step
    reply: Reply

    @property
    def call(self) -> Call:
        """What was sent, without what the step checks or saves."""
        return _call_of(self.step)


@dataclass
class Tape:
    """All that the real tool answered in one run."""

    calls: list[TapedCall] = field(default_factory=list)
    # The tools that each role sees, at the start and after each call.
    listings: list[dict[str | None, Any]] = field(default_factory=list)
    roles: set[str | None] = field(default_factory=set)
    read_only_tools: Collection[str] = ()
    session_at_start: Session | None = None
    saved_at_end: dict[str, Any] = field(default_factory=dict)

    def of(self, phase: str) -> list[TapedCall]:
        """Return the calls of one phase."""
        return [taped for taped in self.calls if taped.phase == phase]

    def list_tools(self, session: Session) -> None:
        """Add the tools that each role sees now."""
        self.listings.append({role: session.safe_executor.tools(role) for role in self.roles})


class NotOnTape(Exception):
    """The run sent a call that the real tool has not answered."""


class _Player:
    """Stands in for the tool, and answers from a tape."""

    executor = None

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._position = 0
        self.sandbox = tape.session_at_start.safe_executor.sandbox

    def send(self, step: Step) -> Reply:
        for position in range(self._position, len(self._tape.calls)):
            taped = self._tape.calls[position]
            if taped.call == _call_of(step):
                self._position = position + 1
                return taped.reply
            # A readback changes nothing, so a run may leave it out.
            if taped.phase != "readback":
                break
        raise NotOnTape(step)

    def read_only_tools(self) -> Collection[str]:
        return self._tape.read_only_tools

    def tools(self, role: str | None = None) -> Any:
        return self._tape.listings[self._position][role]


class _Wrapper:
    """Goes round `Session.send`, so it sees the last reply of a job. It applies a fault, and can fill a tape."""

    def __init__(self, session: Session, fault: Fault | None, tape: Tape | None) -> None:
        self.inner = session.send
        self.phase: str | None = "setup"
        self.clock = Clock()
        self._session = session
        self._fault = fault
        self._tape = tape
        self._phases_seen: list[str] = []

    @contextmanager
    def in_phase(self, phase: str | None) -> Iterator[None]:
        outer = self.phase
        self.phase = phase
        try:
            yield
        finally:
            self.phase = outer

    def __call__(self, step: Step) -> Reply:
        phase = self.phase
        # A fault's own calls go straight to the tool.
        with self.in_phase(None):
            return self._send(step, phase)

    def _send(self, step: Step, phase: str | None) -> Reply:
        if self._fault and phase:
            position = self._phases_seen.count(phase)
            self._phases_seen.append(phase)
            altered = self._fault(Intercepted(phase, position, lambda: self.inner(step), self._session, self.clock))
            # As the session does with each reply.
            return with_crash_as_broken(altered)
        reply = self.inner(step)
        if self._tape:
            self._tape.calls.append(TapedCall(phase, step, reply))
            self._tape.list_tools(self._session)
        return reply


def _call_of(step: Step) -> Call:
    return Call(**{name: getattr(step, name) for name in Call.__struct_fields__})


class _Run(ExampleRun):
    """The real run, which also tells the wrapper the phase of each call."""

    def _send_wrong_call(self, entry, step, readback):
        with self.session.send.in_phase("before"):
            return super()._send_wrong_call(entry, step, readback)

    def _read_baseline(self, entry, before, readback):
        with self.session.send.in_phase("readback"):
            return super()._read_baseline(entry, before, readback)

    def _run_readback(self, evidence, written, baseline):
        with self.session.send.in_phase("readback"):
            return super()._run_readback(evidence, written, baseline)

    def _read_quietly(self):
        with self.session.send.in_phase("readback"):
            return super()._read_quietly()

    def _run_right_call(self, phase, index, step):
        with self.session.send.in_phase(phase):
            return super()._run_right_call(phase, index, step)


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
                tape.roles = {None, *(step.role for step in example.steps)}
                tape.list_tools(session)
            verdict = _run(session, entry, example, fault, tape)
            if tape:
                tape.saved_at_end = dict(session.saved)
                tape.read_only_tools = session.safe_executor.read_only_tools()
    except Problem as problem:
        return Verdict(problem.findings[0].code, ())
    return verdict


def run_from_tape(
    tape: Tape, entry: Entry, example: Example, fault: Fault | None = None, refused_if: str | None = None
) -> Verdict:
    """Run the example on the replies that the real tool gave. Raises `NotOnTape`."""
    session = _detached(tape.session_at_start)
    if refused_if:
        session.config = structs.replace(session.config, refused_if=refused_if)
    player = _Player(tape)
    session.safe_executor = player
    session.send = player.send
    try:
        return _run(session, entry, example, fault, None)
    except Problem as problem:
        return Verdict(problem.findings[0].code, ())


def _run(session: Session, entry: Entry, example: Example, fault: Fault | None, tape: Tape | None) -> Verdict:
    wrapper = _Wrapper(session, fault, tape)
    session.send = wrapper
    run = _Run(session, entry, example)
    try:
        with mock.patch.object(example_run, "time", wrapper.clock):
            run.run()
    finally:
        del session.send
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
