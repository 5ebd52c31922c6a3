"""Remembers which executors would not start, so that a run does not wait for the same failure again and again."""

from collections.abc import Mapping
from typing import NamedTuple

from refusals.executors.base import CannotStart
from refusals.executors.server import PortTaken
from refusals.executors.worker_pool import CannotPreload
from refusals.model.diagnostics import Details, Finding, Problem, error
from refusals.run.services import ServiceFailed
from refusals.run.session import Session

# The diagnostic points at the first of these that the executor has.
_KEYS_THAT_NAME_THE_TOOL = ("start", "command", "app", "target", "url", "uses")


class _Attempt(NamedTuple):
    executor: str
    # An example's own files may be what stops a server.
    files: tuple[tuple[str, str], ...]


class StartFailures:
    """The failed starts of one run. Threads may share it."""

    def __init__(self) -> None:
        self._failures: dict[_Attempt, Finding] = {}
        self._has_started: set[str] = set()

    def raise_if_known(self, executor: str, files: Mapping[str, str]) -> None:
        """Raise the earlier `Problem` if the executor has failed with these files, or twice with others."""
        if executor in self._has_started:
            return
        same_attempt = self._failures.get(_Attempt(executor, tuple(files.items())))
        if same_attempt:
            raise Problem(same_attempt)
        earlier = [finding for attempt, finding in self._failures.copy().items() if attempt.executor == executor]
        if len(earlier) > 1:
            raise Problem(earlier[0])

    def record_success(self, executor: str) -> None:
        """Note that the executor can start, so that it is always tried again."""
        self._has_started.add(executor)

    def record_failure(self, session: Session, files: Mapping[str, str], failure: CannotStart) -> Problem:
        """Note a failed start, and return its redacted diagnostic."""
        session.redactor.learn_text(f"{failure}\n{failure.log}")
        finding = session.redactor.finding(_did_not_start(session, failure))
        # Logs differ by a time or a process id. The first finding stands for all, so that it is reported once.
        for earlier in self._failures.copy().values():
            if earlier.message == finding.message:
                finding = earlier
        attempt = _Attempt(session.config.name, tuple(files.items()))
        return Problem(self._failures.setdefault(attempt, finding))


def another_port_may_help(session: Session, failure: CannotStart) -> bool:
    """Tell whether the start failed over a port that was taken, and a new session would choose other ports."""
    if isinstance(failure, ServiceFailed):
        return failure.port_is_taken and bool(session.scope.ports)
    return isinstance(failure, PortTaken) and bool(session.scope.ports)


def _did_not_start(session: Session, failure: CannotStart) -> Finding:
    config = session.config
    key = next((key for key in _KEYS_THAT_NAME_THE_TOOL if key in config.where.keys), "uses")
    if isinstance(failure, CannotPreload) and config.preload:
        key = "preload"
    where = config.where.at(key)
    details: Details = ()
    if isinstance(failure, ServiceFailed):
        where = failure.where
        details = failure.details
    elif failure.log:
        details = (("output", failure.log),)
    message = f'the executor "{config.name}" did not start: {failure}'
    # By this code, `run` makes the outcome "broken" and not "failed".
    return error("call_broken", where, message, failure.fix, details)
