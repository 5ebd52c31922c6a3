"""Hands each example a session that is ready for it: a new one, or a shared one that examples use one at a time."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from types import TracebackType
from typing import NamedTuple

from refusals import redaction
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.executors.base import CannotStart
from refusals.executors.server import PortTaken
from refusals.executors.supervisor import Supervisor
from refusals.executors.worker_pool import CannotPreload
from refusals.model.calls import Step
from refusals.model.diagnostics import NOWHERE, Details, Finding, Location, Problem, error
from refusals.run.bindings import bind
from refusals.run.environment import base_environment, require_usable_locale
from refusals.run.services import ServiceFailed
from refusals.run.session import Session, StepCheck
from refusals.run.steps import run_setup
from refusals.util.json_values import is_number, to_text

_PORT_TRIES = 3
# After one of these, the tool may be dead or half set up.
_UNKNOWN_STATE_CODES = ("call_broken", "setup_failed")

# The diagnostic points at the first of these that the executor has.
_KEYS_THAT_NAME_THE_TOOL = ("start", "command", "app", "target", "url", "uses")

_LONGEST_VERSION = 100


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
        # The reply headers that results keep, even if no example reads them.
        self.kept_headers: set[str] = set()
        self._check_step = check_step
        self.bindings, findings = bind(catalog)
        if findings:
            raise Problem(*findings)
        require_usable_locale(catalog.folder)
        self.redactor = redactor or redaction.for_catalog(catalog)
        self.supervisor = Supervisor()
        self._shared_between_processes = shared_between_processes
        self._environment = base_environment()
        self._start_failures = _StartFailures()
        # One lock for all executors, because two of them may name the same server.
        self._serial_lock = threading.Lock()
        # The shared sessions that wait for their next example, by executor.
        self._idle: dict[str, Session] = {}
        # The shared executors that have lost a session. State outside the sandbox may be left from it.
        self._needs_reset: set[str] = set()
        self._versions = {name: _VersionAnswer() for name in self.bindings}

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
        if not _needs_the_tool(config, step):
            session = Session(self.catalog, self.bindings[config.name], self.supervisor, self.redactor)
            with contextlib.closing(session), _redacting_problems(session):
                self._prepare_sandbox(session, {}, NOWHERE)
                return _read_version(session, step)
        with self._serial_lock if self.runs_serially(config.name) else contextlib.nullcontext():
            session = self._start_session(config, {}, NOWHERE)
            with contextlib.closing(session), _redacting_problems(session):
                if config.shared:
                    # The first example's session is new too, so it starts with another `reset`.
                    self._prepare_shared(session, {}, NOWHERE, is_new=True)
                else:
                    run_setup(session, config.setup_after_start)
                return _read_version(session, step)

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
                if not _another_port_may_help(session, failure) or tries >= _PORT_TRIES:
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
        others_need_the_port = self._shared_between_processes and config.start is not None and config.fixed_address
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


class _Attempt(NamedTuple):
    executor: str
    # An example's own files may be what stops a server.
    files: tuple[tuple[str, str], ...]


class _StartFailures:
    """The failed starts of one run, so that it does not wait for the same failure again. Threads may share it."""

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


def _another_port_may_help(session: Session, failure: CannotStart) -> bool:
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
    # By this code, `verification` makes the outcome "broken" and not "failed".
    return error("call_broken", where, message, failure.fix, details)


class _VersionAnswer:
    """What one executor's `version` step gave in this run. Hold `lock` to read or set the rest."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.version: str | None = None
        self.problem: Problem | None = None


def _needs_the_tool(config: ExecutorConfig, step: Step) -> bool:
    """Tell whether the tool must be started and set up for the step. `git --version` needs neither."""
    if step.kind != "run" or config.start or config.services:
        return True
    return any(name in config.saves or variables.is_port(name) for name in variables.in_step(step))


def _read_version(session: Session, step: Step) -> str:
    """Send the step, and return the first line of what it saves, redacted. Raises `Problem`."""
    run_setup(session, [step], "version")
    value = session.saved["version"]
    is_text = isinstance(value, str) and bool(value.strip())
    if not is_text and not is_number(value):
        message = f"`{step.save['version']}` gives no version"
        fix = "use an expression that finds text or a number. Some programs print their version to stderr."
        details = (("found", to_text(value) or "empty text"),)
        raise Problem(error("nothing_saved", step.where.at("save"), message, fix, details))
    # Redacted before it is cut, or a part of a secret could stay.
    redacted = session.redactor.text(str(value))
    first_line = redacted.strip().partition("\n")[0].strip()
    if len(first_line) > _LONGEST_VERSION:
        return f"{first_line[:_LONGEST_VERSION]}…"
    return first_line
