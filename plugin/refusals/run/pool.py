"""Hands each example a session that is ready for it: a new one, or a shared one that examples use one at a time."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from types import TracebackType

from refusals import redaction
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.executors.base import CannotStart
from refusals.executors.supervisor import Supervisor
from refusals.model.calls import Step
from refusals.model.diagnostics import NOWHERE, Location, Problem
from refusals.run.bindings import bind
from refusals.run.environment import base_environment, require_usable_locale
from refusals.run.session import Session, StepCheck
from refusals.run.start_failures import StartFailures, another_port_may_help
from refusals.run.steps import run_setup
from refusals.run.versions import VersionAnswer, needs_the_tool, read_version

_PORT_TRIES = 3
# After one of these, the tool may be dead or half set up.
_UNKNOWN_STATE_CODES = ("call_broken", "setup_failed")


class SessionPool:
    """All the sessions of one run. Threads may share it. Closing it stops all that it started.

    The catalog must have passed `load_checked`. Set `shared_between_processes` where other processes take turns with
    this one on the shared executors, as under pytest-xdist. `redactor` learns the secrets of every session.

    A shared session runs the executor's `setup` again for each example. Its `reset` runs:

    - when the session is new, because an earlier run or a discarded session may have left state outside the sandbox;
    - right after each example, if the server is external or shared between processes;
    - otherwise just before the next example, and once more when the pool closes.
    """

    def __init__(
        self,
        catalog: CatalogModel,
        *,
        shared_between_processes: bool = False,
        check_step: StepCheck | None = None,
        redactor: redaction.Redactor | None = None,
    ) -> None:
        self.catalog = catalog
        self._check_step = check_step
        self.bindings, findings = bind(catalog)
        if findings:
            raise Problem(*findings)
        require_usable_locale(catalog.folder)
        self.redactor = redactor or redaction.for_catalog(catalog)
        self.supervisor = Supervisor()
        self._shared_between_processes = shared_between_processes
        self._environment = base_environment()
        self._start_failures = StartFailures()
        # One lock for all executors, because two of them may name the same server.
        self._serial_lock = threading.Lock()
        # The shared sessions that wait for their next example, by executor.
        self._idle: dict[str, Session] = {}
        # The shared executors that have lost a session. State outside the sandbox may be left from it.
        self._needs_reset: set[str] = set()
        self._versions = {name: VersionAnswer() for name in self.bindings}

    def __enter__(self) -> "SessionPool":
        return self

    def __exit__(self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None) -> None:
        is_interrupt = kind is not None and not issubclass(kind, Exception)
        try:
            if is_interrupt:
                self.supervisor.interrupt()
        finally:
            self.close()

    def close(self) -> None:
        """Close the shared sessions, and stop every process of the run."""
        try:
            while self._idle:
                _, session = self._idle.popitem()
                if not self._resets_after_each(session.config) and not self.supervisor.stopped.is_set():
                    # Reset external state, so that the next run starts clean. No verdict depends on it.
                    with contextlib.suppress(Problem):
                        _reset(session)
                session.close()
        finally:
            self.supervisor.close()

    def runs_serially(self, executor: str) -> bool:
        """Tell whether the executor takes one example at a time, because of a shared sandbox or a fixed address."""
        config = self.bindings[executor].config
        return config.shared or config.fixed_address

    @contextlib.contextmanager
    def session(self, executor: str, files: Mapping[str, str], where: Location = NOWHERE) -> Iterator[Session]:
        """Lend a session with the executor's setup done and the example's `files` written.

        Any `Problem` comes out redacted, also one that the `with` block raises.
        """
        config = self.bindings[executor].config
        with self._serial_lock if self.runs_serially(executor) else contextlib.nullcontext():
            session = self._ready_session(config, files, where)
            with self._using(session), self._resetting_afterwards(session), session.tracking_example_files():
                yield session
            self._take_back(session, reusable=session.is_reusable)

    def _ready_session(self, config: ExecutorConfig, files: Mapping[str, str], where: Location) -> Session:
        reused = self._idle.pop(config.name, None)
        # A shared tool serves every example, so it must not start from the files of whichever comes first.
        session = reused or self._start_session(config, {} if config.shared else files, where)
        with self._using(session):
            if config.shared:
                self._prepare_shared(session, files, where, is_new=reused is None)
            else:
                run_setup(session, config.setup_after_start)
        return session

    @contextlib.contextmanager
    def _using(self, session: Session) -> Iterator[None]:
        """If the block fails, take the session back, and redact the `Problem`."""
        try:
            with _redacting_problems(session):
                yield
        except Problem as problem:
            state_is_known = all(finding.code not in _UNKNOWN_STATE_CODES for finding in problem.findings)
            self._take_back(session, reusable=state_is_known)
            raise
        except BaseException as failure:
            self._abandon(session, failure)
            raise

    def version(self, executor: str) -> str | None:
        """Return the tool's version, or None if the executor has no `version` step. Raises `Problem`.

        The step is sent once, so call this before the executor's first `session`.
        """
        config = self.bindings[executor].config
        if config.version is None:
            return None
        answer = self._versions[executor]
        with answer.lock:
            if answer.version is None and answer.problem is None:
                try:
                    answer.version = self._ask_version(config, config.version)
                except Problem as problem:
                    answer.problem = problem
        if answer.problem:
            raise Problem(*answer.problem.findings)
        return answer.version

    def _ask_version(self, config: ExecutorConfig, step: Step) -> str:
        """Send the step in a session that no example uses."""
        if not needs_the_tool(config, step):
            session = Session(self.catalog, self.bindings[config.name], self.supervisor, self.redactor)
            with contextlib.closing(session), _redacting_problems(session):
                self._prepare_sandbox(session, {}, NOWHERE)
                return read_version(session, step)
        with self._serial_lock if self.runs_serially(config.name) else contextlib.nullcontext():
            session = self._start_session(config, {}, NOWHERE)
            with contextlib.closing(session), _redacting_problems(session):
                if config.shared:
                    # The first example's session is new too, so it starts with another `reset`.
                    self._prepare_shared(session, {}, NOWHERE, is_new=True)
                else:
                    run_setup(session, config.setup_after_start)
                return read_version(session, step)

    def _start_session(self, config: ExecutorConfig, files: Mapping[str, str], where: Location) -> Session:
        self._start_failures.raise_if_known(config.name, files)
        tries = 0
        while True:
            tries += 1
            session = Session(self.catalog, self.bindings[config.name], self.supervisor, self.redactor)
            session.check_step = self._check_step
            try:
                self._start_tool(session, files, where)
            except CannotStart as failure:
                session.close()
                self.supervisor.raise_if_stopped()
                if not another_port_may_help(session, failure) or tries >= _PORT_TRIES:
                    raise self._start_failures.record_failure(session, files, failure) from None
            except BaseException as failure:
                self._abandon(session, failure)
                raise
            else:
                self._start_failures.record_success(config.name)
                return session

    def _abandon(self, session: Session, failure: BaseException) -> None:
        """Close a session that an exception has ended. If that was a signal, all servers are stopped together first."""
        try:
            if isinstance(failure, KeyboardInterrupt | SystemExit):
                self.supervisor.interrupt()
        finally:
            session.close()

    def _start_tool(self, session: Session, files: Mapping[str, str], where: Location) -> None:
        with _redacting_problems(session):
            self._prepare_sandbox(session, files, where)
            try:
                session.start()
            except CannotStart:
                # A service that has ended is the likelier cause.
                session.services.require_started()
                raise

    def _prepare_sandbox(self, session: Session, files: Mapping[str, str], where: Location) -> None:
        session.create_sandbox(self._environment)
        session.write_executor_files()
        session.write(files, where)
        assert session.safe_executor
        session.services.start(session.safe_executor.sandbox, self._environment)
        run_setup(session, session.config.setup_before_start)

    def _prepare_shared(self, session: Session, files: Mapping[str, str], where: Location, *, is_new: bool) -> None:
        """Clear away what an earlier example or run has left, write this example's files, and run the setup."""
        config = session.config
        session.replies_with_a_secret.clear()
        needs_setup = True
        if is_new:
            needs_setup = _reset_new_session(session, must_succeed=config.name in self._needs_reset)
        else:
            if not self._resets_after_each(config):
                _reset(session)
            # This comes after `reset`, whose commands may expect the files to be there.
            session.undo_example_files()
            session.forget_example_values()
        if config.reset or not is_new:
            session.write_executor_files()
        with session.tracking_example_files():
            session.write(files, where)
        if needs_setup:
            run_setup(session, config.setup_after_start)

    def _resets_after_each(self, config: ExecutorConfig) -> bool:
        """Tell whether `reset` must run right after each example, because another process may use the server next."""
        return config.external or (config.shared and self._shared_between_processes)

    @contextlib.contextmanager
    def _resetting_afterwards(self, session: Session) -> Iterator[None]:
        if not self._resets_after_each(session.config):
            yield
            return
        try:
            yield
        except Problem:
            # The example's own failure is the one to report.
            with contextlib.suppress(Problem):
                _reset(session)
            raise
        _reset(session)

    def _take_back(self, session: Session, *, reusable: bool) -> None:
        """Keep a shared session for the next example, and close any other."""
        config = session.config
        others_need_the_port = self._shared_between_processes and _has_fixed_port(config)
        if config.shared and reusable and not others_need_the_port:
            self._idle[config.name] = session
            return
        if config.shared and not reusable:
            self._needs_reset.add(config.name)
        session.close()


@contextlib.contextmanager
def _redacting_problems(session: Session) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise Problem(*map(session.redactor_for_failure().finding, problem.findings)) from None


def _reset(session: Session) -> None:
    run_setup(session, session.config.reset, "reset")


def _reset_new_session(session: Session, *, must_succeed: bool) -> bool:
    """Reset what the tool keeps outside the new sandbox. Return whether `setup` has yet to run.

    Unless it `must_succeed`, `reset` may be refused: at the start of a run there may be nothing to delete.
    """
    try:
        _reset(session)
    except Problem:
        # `reset` may need the login that `setup` does.
        run_setup(session, session.config.setup_after_start)
        try:
            _reset(session)
        except Problem:
            if must_succeed:
                raise
            return False
    return True


def _has_fixed_port(config: ExecutorConfig) -> bool:
    return config.start is not None and config.fixed_address
