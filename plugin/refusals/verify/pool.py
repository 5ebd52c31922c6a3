"""Hands out sessions that are ready for an example: a new one each time, or a shared one in turn."""

import contextlib
import itertools
import threading
from collections.abc import Iterator, Mapping
from types import TracebackType

from refusals import redaction
from refusals.catalog.model import CatalogModel, ExecutorConfig
from refusals.diagnostics import NOWHERE, Location, Problem, error
from refusals.executors.base import CannotStart
from refusals.executors.server import PortTaken
from refusals.executors.supervisor import Supervisor
from refusals.verify.example_run import run_setup
from refusals.verify.preflight import bind
from refusals.verify.session import Session, base_environment

_PORT_TRIES = 3


class SessionPool:
    """Leaving it as a context manager stops all that it started. The catalog must have passed `load_checked`."""

    def __init__(self, catalog: CatalogModel, *, one_of_many: bool = False) -> None:
        """`one_of_many`: other processes take turns with this one on the shared executors."""
        self.catalog, self.one_of_many = catalog, one_of_many
        self.bindings, findings = bind(catalog)
        if findings:
            raise Problem(*findings)
        self.redactor = redaction.for_catalog(catalog)
        self.environment = base_environment()
        self.supervisor = Supervisor()
        # One lock for all: two executors may well name the same server.
        self._turn = threading.Lock()
        self._shared: dict[str, Session] = {}
        self._spoilt: set[str] = set()
        self._started: set[str] = set()
        self._hopeless: dict[tuple[object, ...], Problem] = {}

    def __enter__(self) -> "SessionPool":
        return self

    def __exit__(self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None) -> None:
        if kind and not issubclass(kind, Exception):
            self.supervisor.interrupt()
        self.close()

    def close(self) -> None:
        try:
            while self._shared:
                session = self._shared.popitem()[1]
                if not (self._hands_over(session.config) or self.supervisor.stopped.is_set()):
                    # For the next run's sake, where the state lives outside the sandbox. No verdict depends on it.
                    with contextlib.suppress(Problem):
                        run_setup(session, session.config.reset, "reset")
                session.close()
        finally:
            self.supervisor.close()

    def runs_serially(self, executor: str) -> bool:
        """Whether two examples at once would meet: in a shared sandbox, or on a server's fixed port."""
        config = self.bindings[executor].config
        return config.shared or _has_fixed_port(config)

    @contextlib.contextmanager
    def session(self, executor: str, files: Mapping[str, str], where: Location = NOWHERE) -> Iterator[Session]:
        """A session with the executor's files and setup done, and `files` written. Any `Problem` comes out redacted."""
        config = self.bindings[executor].config
        with self._turn if self.runs_serially(executor) else contextlib.nullcontext():
            used = self._shared.pop(executor, None)
            session = used or self._open(config, files, where)
            try:
                with _redacting(session):
                    if used:
                        run_setup(session, () if self._hands_over(config) else config.reset, "reset")
                        session.saved = {name: session.saved[name] for name in config.saves & session.saved.keys()}
                        session.write({**config.files, **files}, where)
                    elif executor in self._spoilt:
                        _reset_anew(session)
                    run_setup(session, config.setup[_leading_runs(config) :])
                    with self._leaving_clean(session):
                        yield session
            except Problem as problem:
                self._retire(
                    session, keep=all(found.code not in ("call_broken", "setup_failed") for found in problem.findings)
                )
                raise
            except BaseException:
                session.close()
                raise
            self._retire(session, keep=True)

    @contextlib.contextmanager
    def _leaving_clean(self, session: Session) -> Iterator[None]:
        steps = session.config.reset if self._hands_over(session.config) else ()
        try:
            yield
        except Problem:
            with contextlib.suppress(Problem):
                run_setup(session, steps, "reset")
            raise
        run_setup(session, steps, "reset")

    def _hands_over(self, config: ExecutorConfig) -> bool:
        """Whether the next example may come from another process, so that `reset` cannot wait for it."""
        return config.external or (config.shared and self.one_of_many)

    def _retire(self, session: Session, *, keep: bool) -> None:
        if keep and session.config.shared and not (self.one_of_many and _has_fixed_port(session.config)):
            self._shared[session.config.name] = session
            return
        if session.config.shared and not keep:
            self._spoilt.add(session.config.name)
        session.close()

    def _open(self, config: ExecutorConfig, files: Mapping[str, str], where: Location) -> Session:
        # An example's own files may be what stops a server, so it takes two such failures to give up on them all.
        attempt = (config.name, *files.items())
        failures = [problem for key, problem in list(self._hopeless.items()) if key[0] == config.name]
        if config.name not in self._started and (attempt in self._hopeless or len(failures) > 1):
            raise Problem(*self._hopeless.get(attempt, failures[0]).findings)
        for tries in itertools.count(1):
            session = Session(self.catalog, self.bindings[config.name], self.supervisor, self.redactor)
            try:
                with _redacting(session):
                    session.prepare(self.environment)
                    session.write(config.files, config.where)
                    session.write(files, where)
                    run_setup(session, config.setup[: _leading_runs(config)])
                    session.start()
            except CannotStart as failure:
                session.close()
                self.supervisor.check()
                if isinstance(failure, PortTaken) and "port" in session.fixed and tries < _PORT_TRIES:
                    continue
                raise self._given_up(attempt, session, failure) from None
            except BaseException:
                session.close()
                raise
            self._started.add(config.name)
            break
        return session

    def _given_up(self, attempt: tuple[object, ...], session: Session, failure: CannotStart) -> Problem:
        config = session.config
        key = next((key for key in ("start", "command", "app", "target", "url") if key in config.where.keys), "uses")
        details = (("output", failure.log),) if failure.log else ()
        message = f'the executor "{config.name}" did not start: {failure}'
        finding = session.redactor.finding(error("call_broken", config.where.at(key), message, failure.fix, details))
        # Logs differ by a time or a process id. The first one stands for all, so that it is reported once.
        for known in list(self._hopeless.values()):
            if known.findings[0].message == finding.message:
                finding = known.findings[0]
        return Problem(*self._hopeless.setdefault(attempt, Problem(finding)).findings)


@contextlib.contextmanager
def _redacting(session: Session) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise Problem(*map(session.redactor.finding, problem.findings)) from None


def _reset_anew(session: Session) -> None:
    """The sandbox is new, and whatever the tool keeps outside it is not."""
    try:
        run_setup(session, session.config.reset, "reset")
    except Problem:
        # It may need the login that `setup` does.
        run_setup(session, session.config.setup[_leading_runs(session.config) :])
        run_setup(session, session.config.reset, "reset")


def _has_fixed_port(config: ExecutorConfig) -> bool:
    return config.start is not None and config.fixed_address


def _leading_runs(config: ExecutorConfig) -> int:
    """How many steps of the executor's setup come before the tool starts."""
    return sum(1 for _ in itertools.takewhile(lambda step: step.kind in ("run", None), config.setup))
