"""One running tool, on which calls are tried one after another."""

import contextlib
import re
from collections.abc import Iterable
from typing import Any

from msgspec import structs

from refusals.authoring.probe.exploring.operations import Operation
from refusals.authoring.probe.exploring.recipes import Steps
from refusals.authoring.probe.exploring.values import MADE_UP_NAME
from refusals.authoring.probe.harmless import is_harmless
from refusals.authoring.probe.hidden_errors import refused_if_that_catches
from refusals.judge.outcomes import accept_expected_status, apply_refused_if, was_answered
from refusals.judge.replies import saved_value
from refusals.model.calls import Cause, Reply, Step
from refusals.model.diagnostics import Problem
from refusals.run.pool import SessionPool
from refusals.run.session import Session
from refusals.run.steps import prepare_step
from refusals.util.json_values import to_text

_NAME = re.compile(rf"{MADE_UP_NAME}\b")
_NUMBERED_NAME = re.compile(rf"({MADE_UP_NAME})\d+\b")


def has_worked(reply: Reply | None) -> bool:
    """Tell whether a call was sent and succeeded, and its reply does not look like an error."""
    return reply is not None and reply.outcome == "ok" and not refused_if_that_catches(reply)


def stays_inside(value: Any, session: Session) -> bool:
    """Tell whether a value of a reply is harmless. It may be a path inside the session's own sandbox."""
    return is_harmless(to_text(value).replace(str(session.folder), "${tmp}"))


class RunningTool:
    """Starting a tool is slow, so this one runs each setup under new names, and is started again only if that fails."""

    def __init__(
        self, pool: SessionPool, executor: str, operations: Iterable[Operation], saved_names: set[str]
    ) -> None:
        self._saved_names = saved_names
        self._pool = pool
        self._executor = executor
        self._fixed_segments = {segment for operation in operations for segment in operation.path.split("/")}
        self._stack = contextlib.ExitStack()
        self._session: Session | None = None
        self._is_used = False
        self._copy = 0
        # The setup whose state the tool is in.
        self._prepared: Steps | None = None

    def __enter__(self) -> "RunningTool":
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    @property
    def session(self) -> Session:
        """The tool's session, which is started if need be. Raises `Problem`."""
        if self._session is None:
            self._session = self._stack.enter_context(self._pool.session(self._executor, {}))
        return self._session

    def stop(self) -> None:
        """Stop the tool, so that the next call gets a new sandbox."""
        self._stack.close()
        self._session = self._prepared = None
        self._is_used = False
        self._copy = 0

    def prepare(self, setup: Steps, *, may_restart: bool = True) -> bool:
        """Bring the tool into the state after a setup, and tell whether that worked."""
        if setup == self._prepared:
            return True
        was_used = self._is_used
        self._copy += was_used
        self._prepared = None
        if all(self._run(step) for step in setup):
            self._prepared = setup
            return True
        if not (was_used and may_restart):
            return False
        self.stop()
        return self.prepare(setup)

    def mark_as_changed(self) -> None:
        """Note that a call has changed the state, so that the setup runs again."""
        self._prepared = None

    def send(self, written: Step) -> tuple[Step, Reply] | None:
        """Return a call as it was sent, with its reply. None if it may not be sent, or a variable has no value."""
        session = self.session
        self._is_used = True
        try:
            step = prepare_step(session, self._renamed(written))
            reply = apply_refused_if(session.send(step), session.config.refused_if)
        except Problem:
            return None
        return step, reply

    def reply_to(self, written: Step) -> Reply | None:
        """Send a call, and return its reply. A tool that may be dead or stuck is stopped."""
        sent = self.send(written)
        if sent is None:
            return None
        self.stop_if_lost(sent[1])
        return sent[1]

    def stop_if_lost(self, reply: Reply) -> None:
        """Stop the tool unless it has answered."""
        if not was_answered(reply) and reply.cause is not Cause.CRASH_DUMP and not reply.channel:
            self.stop()

    def as_written(self, text: str) -> str:
        """Return a reply's text with no secret, with ${tmp} for the sandbox, and with our names as steps have them."""
        return _NUMBERED_NAME.sub(r"\1", self.session.redactor.text(text))

    def _run(self, step: Step) -> bool:
        reply = None
        for _ in range(step.repeat):
            reply = self.reply_to(step)
        if reply is None or not has_worked(accept_expected_status(reply, step, may_be_refused=True)):
            return False
        for name, expression in step.save.items():
            value = saved_value(expression, reply)
            self.session.saved.pop(name, None)
            if value is not None and (name not in self._saved_names or stays_inside(value, self.session)):
                self.session.save(structs.replace(step, save={name: expression}), reply)
        return True

    def _renamed(self, step: Step) -> Step:
        if not self._copy:
            return step
        keys = {key: self._numbered(getattr(step, key)) for key in ("args", "json", "query", "form", "multipart")}
        if step.request:
            segments = step.request.split("/")
            keys["request"] = "/".join(
                text if text in self._fixed_segments else self._numbered(text) for text in segments
            )
        return structs.replace(step, **keys)

    def _numbered(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._numbered(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._numbered(item) for item in value]
        return _NAME.sub(rf"\g<0>{self._copy}", value) if isinstance(value, str) else value
