"""Runs an executor's `services`: the other programs that its tool needs, such as a database."""

import dataclasses
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Service
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.cli import run_command
from refusals.executors.safe_executor import SafeExecutor
from refusals.executors.server import Server
from refusals.judge.expectations import check_expectation
from refusals.judge.outcomes import accept_expected_status
from refusals.judge.replies import evaluate, exchange_details
from refusals.model.calls import Cause, Reply, Step
from refusals.model.diagnostics import Details, Location, Problem, error
from refusals.redaction import Redactor, places
from refusals.run.environment import hide_secrets, sandbox_environment, working_folder
from refusals.run.scope import Scope
from refusals.util.urls import RequestLine, origin_of

_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 0.2
_PAUSE_GROWTH = 1.5
# How long a service gets to find that its port is taken, if `ready` is ok before the service listens.
_BIND_SECONDS = 1.0
_START_FIX = (
    "run the command by hand. It starts in ${tmp} unless the service has `cwd`, and it must stay in the foreground."
)
_PORT_FIX = "give the service a free port, such as ${port2}."
_SETUP_FIX = "run the command by hand. Each `setup` command of a service must succeed within `start_timeout`."
_READY_FIX = "check `ready` against its last reply. A slow service needs a higher `start_timeout` on the executor."

# Writes files into the sandbox folder, as `Session.write` does.
WriteFiles = Callable[[Mapping[str, str], Location], None]


class ServiceFailed(CannotStart):
    """A service did not become ready. The message names it, and `where` is its key that failed."""

    def __init__(
        self, message: str, fix: str, where: Location, details: Details = (), *, port_is_taken: bool = False
    ) -> None:
        super().__init__(message, fix)
        self.where = where
        self.details = details
        self.port_is_taken = port_is_taken


@dataclasses.dataclass
class Services:
    """The services of one session. Nothing that they raise is redacted yet, but `redactor` learns what to hide."""

    config: ExecutorConfig
    catalog_folder: Path
    scope: Scope
    redactor: Redactor
    write: WriteFiles
    _started: list["_RunningService"] = dataclasses.field(default_factory=list)

    def start(self, tool_sandbox: Sandbox, base_environment: Mapping[str, str]) -> None:
        """Start each service once the one before it is ready. Raises `ServiceFailed` or `Problem`."""
        for number, service in enumerate(self.config.services, 1):
            sandbox = self._sandbox_for(service, tool_sandbox, base_environment)
            running = _RunningService(service, number, sandbox, self.scope, self.redactor)
            self._started.append(running)
            for step in service.setup:
                self.write(step.files, step.where)
                running.run_setup_step(step)
            running.launch()
            running.wait_until_ready()
            self.require_started()

    def require_started(self) -> None:
        """Raise `ServiceFailed` if a service has ended before the first example."""
        for running in self._started:
            running.require_not_ended()

    def require_running(self, step: Step, reply: Reply) -> None:
        """Raise `Problem` if a service has ended, because the reply to the step then proves nothing."""
        for running in self._started:
            ending = running.ending
            if ending is None:
                continue
            message = f'{running.name} of the executor "{self.config.name}" {ending} while it was in use'
            fix = "see its output. A service must stay in the foreground, and run until the example has ended."
            details = running.output() + exchange_details(step, reply)
            raise Problem(error("call_broken", running.service.where.at("start"), message, fix, details))

    def stop(self) -> None:
        """Stop the services, the last one first. Each gets SIGTERM and time to finish."""
        while self._started:
            self._started.pop().stop()

    def _sandbox_for(self, service: Service, tool_sandbox: Sandbox, base_environment: Mapping[str, str]) -> Sandbox:
        """Return a sandbox in the tool's folder, with the service's own environment and processes."""
        overrides = self.scope.fill(self.config.env, self.config.where.at("env"))
        overrides = overrides | self.scope.fill(service.env, service.where.at("env"))
        environment = sandbox_environment(base_environment, tool_sandbox._home, overrides)
        hide_secrets(self.redactor, self.config.secrets, environment, overrides)
        cwd = self.scope.fill(service.cwd, service.where.at("cwd"))
        return dataclasses.replace(
            tool_sandbox,
            env=environment,
            cwd=working_folder(cwd, tool_sandbox.folder, self.catalog_folder),
            timeout=tool_sandbox.start_timeout,
            _processes=[],
        )


@dataclasses.dataclass
class _RunningService:
    """One service, from its first `setup` command until it is stopped."""

    service: Service
    number: int
    sandbox: Sandbox
    scope: Scope
    redactor: Redactor
    _server: Server | None = None

    @property
    def name(self) -> str:
        """What diagnostics call it."""
        return f"service {self.number}"

    @property
    def ending(self) -> str | None:
        """How its process ended, in words. None unless it has."""
        if self._server is None:
            return None
        return self._server.ending

    def run_setup_step(self, written: Step) -> None:
        """Run one command of its `setup`. Raises `ServiceFailed`."""
        if written.kind is None:
            return
        step = self.scope.fill_step(written)
        reply = self._send(step)
        reason = _why_not_ok(step, reply)
        if reason:
            message = f"a `setup` command of {self.name} failed: {reason}"
            raise ServiceFailed(message, _SETUP_FIX, step.where, exchange_details(step, reply))

    def launch(self) -> None:
        """Start its process. Raises `ServiceFailed`."""
        where = self.service.where.at("start")
        argv = self.scope.fill(variables.split_command(self.service.start), where)
        self.redactor.learn(places.find(places.in_command, argv))
        try:
            self._server = Server(self.sandbox, argv, url=None, ready_path=None, service_number=self.number)
        except CannotStart as failure:
            raise ServiceFailed(f"{self.name} cannot be run: {failure}", _START_FIX, where) from None

    def wait_until_ready(self) -> None:
        """Send its `ready` step until that is ok. Raises `ServiceFailed`."""
        if self.service.ready is None:
            return
        step = self.scope.fill_step(self.service.ready)
        deadline = time.monotonic() + self.sandbox.start_timeout
        pause = _FIRST_PAUSE_SECONDS
        reply = self._send(step)
        reason = _why_not_ok(step, reply)
        if reason is None:
            self._wait_until_it_listens()
        while reason is not None:
            self.require_not_ended()
            if reply.cause is Cause.PROGRAM_NOT_FOUND:
                message = f"`ready` of {self.name} cannot be run: {reason}"
                raise ServiceFailed(message, "install the program, or give its path from ${catalog}.", step.where)
            if time.monotonic() > deadline:
                message = f"{self.name} was not ready after {self.sandbox.start_timeout:g} s: {reason}"
                raise ServiceFailed(message, _READY_FIX, step.where, self.output() + exchange_details(step, reply))
            self.sandbox._supervisor.stopped.wait(pause)
            pause = min(pause * _PAUSE_GROWTH, _LONGEST_PAUSE_SECONDS)
            reply = self._send(step)
            reason = _why_not_ok(step, reply)

    def require_not_ended(self) -> None:
        """Raise `ServiceFailed` if its process has ended."""
        if self._server is None or self.ending is None:
            return
        port_is_taken = self._server.says_port_is_taken()
        fix = _PORT_FIX if port_is_taken else _START_FIX
        where = self.service.where.at("start")
        raise ServiceFailed(f"{self.name} {self.ending}", fix, where, self.output(), port_is_taken=port_is_taken)

    def output(self) -> Details:
        """Return the end of what it has printed, for a diagnostic."""
        assert self._server
        log = self._server.log.tail()
        if not log:
            return ()
        self.redactor.learn_text(log)
        return (("output", log),)

    def stop(self) -> None:
        """Ask its process to stop, and then kill all that it and its commands have left."""
        if self._server:
            self._server.ask_to_stop()
        self.sandbox._stop_processes()

    def _wait_until_it_listens(self) -> None:
        """`ready` was ok at once, so another program may have answered, such as the user's own database.

        The service then soon ends. That must be known before `setup` or `reset` changes the other program's data.
        """
        assert self._server
        deadline = time.monotonic() + _BIND_SECONDS
        while self.ending is None and time.monotonic() < deadline and not any(self._server.listening_ports()):
            self.sandbox._supervisor.raise_if_stopped()
            time.sleep(_FIRST_PAUSE_SECONDS)

    def _send(self, step: Step) -> Reply:
        self.sandbox._supervisor.raise_if_stopped()
        self.redactor.learn_call(step)
        reply = self._send_request(step) if step.request else run_command(self.sandbox, step)
        self.sandbox._supervisor.raise_if_stopped()
        self.redactor.learn_reply(reply)
        return accept_expected_status(reply, step, may_be_refused=True)

    def _send_request(self, step: Step) -> Reply:
        """Send a request to a whole URL, with none of the executor's headers."""
        # Imported here because httpx is slow to load, and most services do not need it.
        from refusals.executors.http import HttpExecutor

        target = RequestLine.parse(step.request or "").target
        client = SafeExecutor(HttpExecutor, self.sandbox)
        try:
            client.start(HttpExecutor.Settings(url=origin_of(target) or target))
            return client.call(step)
        except CannotStart as failure:
            raise ServiceFailed(f"`ready` of {self.name} cannot be sent: {failure}", failure.fix, step.where) from None
        finally:
            client.close()


def _why_not_ok(step: Step, reply: Reply) -> str | None:
    """Return what is wrong with the reply to a step of a service, or None if it is all that the step asks for."""
    if reply.outcome == "refused" or reply.cause is Cause.OTHER_EXIT_CODE:
        return f"its status was {reply.status}"
    if reply.outcome == "broken":
        return reply.reason or "no reason given"
    if step.until and not evaluate(step.until, reply):
        return f"`{step.until}` was not true"
    try:
        check_expectation(step.expect, reply)
    except Problem as problem:
        return problem.findings[0].message
    return None
