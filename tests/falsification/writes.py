"""A tool that really changes its state while it refuses a call."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from falsification.changes import Subject
from falsification.runs import Intercepted
from refusals.catalog import variables
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Problem
from refusals.run.session import Session
from refusals.run.steps import prepare_step


class _State(NamedTuple):
    """All that we can see of a tool: what each readback answers, and the files in its sandbox."""

    answers: list[tuple[int | None, str]]
    files: dict[Path, bytes]


class ExtraWrite:
    """A fault that sends right calls before it hands over the refusal, until one of them has changed the state.

    It tries the example's own `after` first. Where that only reads, it takes those of the catalog's other examples.
    """

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.has_written = False

    def __call__(self, call: Intercepted) -> Reply:
        reply = call.send()
        is_last_send = call.position == self._subject.example.before.repeat - 1
        if call.phase == "before" and is_last_send:
            self._write(call.session)
        return reply

    def _write(self, session: Session) -> None:
        saved = session.scope.saved
        # `after` may use values that this run has not saved yet.
        session.scope.saved = self._subject.tape.saved_at_end | saved
        earlier = self._look(session)
        for steps in self._right_calls():
            for step in steps:
                with contextlib.suppress(Problem):
                    resolved = prepare_step(session, step)
                    if resolved.kind:
                        session.send(resolved)
            now = self._look(session)
            if now != earlier:
                self.has_written = True
                break
        session.scope.saved = saved

    def _right_calls(self) -> list[tuple[Step, ...]]:
        candidates = [self._subject.example.after]
        for entry in self._subject.catalog.refusals:
            for example in entry.examples:
                has_variables = any(variables.in_call(step) for step in example.after)
                same_kind = example.before.kind == self._subject.example.before.kind
                if same_kind and not has_variables and not entry.name.startswith("bad_") and not example.skip:
                    candidates.append(example.after)
        return candidates

    def _look(self, session: Session) -> _State:
        replies = [session.send(session.resolve(step)) for step in self._subject.readbacks]
        files = {path: path.read_bytes() for path in session.folder.rglob("*") if path.is_file()}
        return _State([(reply.status, reply.text) for reply in replies], files)
