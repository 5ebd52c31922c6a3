"""One sandbox folder with its tool running."""

import contextlib
import errno
import math
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from refusals.catalog import variables
from refusals.catalog.model import CatalogModel, Example
from refusals.catalog.user_files import temporary_folder_problem
from refusals.executors.base import Sandbox
from refusals.executors.cleanup import remove_tree
from refusals.executors.safe_executor import SafeExecutor
from refusals.executors.server import Server, wait_for_external
from refusals.executors.supervisor import Supervisor
from refusals.judge.open_streams import StreamRule
from refusals.judge.outcomes import (
    apply_refused_if,
    refused_if_for,
    with_crash_as_broken,
    with_unreadable_xml_as_broken,
)
from refusals.judge.replies import evaluate, saved_value
from refusals.model.calls import Call, Cause, Reply, Step
from refusals.model.diagnostics import Details, Location, Problem, error
from refusals.redaction import HIDDEN, Redactor, names, places
from refusals.run.bindings import Binding
from refusals.run.environment import create_home, hide_secrets, sandbox_environment, working_folder
from refusals.run.preflight import require_role, require_sendable
from refusals.run.scope import Scope
from refusals.run.services import Services
from refusals.run.waiting import Waiter
from refusals.util.json_values import children, parse_json, to_text

# Sees each step just before it is sent, and may raise `Problem` to prevent that.
StepCheck = Callable[["Session", Step], None]


class Session:
    """A sandbox folder, the tool that runs in it, and the variables that its steps have saved.

    `SessionPool` makes one, calls `create_sandbox` and `start`, lends it to one example at a time, and calls `close`.
    An example uses `write`, `resolve`, `send` and `save` for each step. Nothing that a session returns is redacted yet,
    but its `redactor` learns what to hide along the way.
    """

    def __init__(self, catalog: CatalogModel, binding: Binding, supervisor: Supervisor, redactor: Redactor) -> None:
        self.catalog = catalog
        self.config = binding.config
        self.folder = supervisor.new_folder()
        self.home = supervisor.new_home_path()
        self.redactor = redactor.child(self.config.redact)
        self.scope = Scope(self.folder, catalog.folder, supervisor, self.redactor)
        self.services = Services(self.config, catalog.folder, self.scope, self.redactor, self.write)
        # The executor's own keys, such as `url` and `headers`, with their variables filled in.
        self.own_keys: dict[str, Any] = {}
        self.safe_executor: SafeExecutor | None = None
        self.check_step: StepCheck | None = None
        # The replies in which a step did not find the secret that it should save. It is in there somewhere.
        self.replies_with_a_secret: list[Reply] = []
        # Whether a reply to the current example has given out a secret that other examples may repeat.
        self.has_revealed_a_secret = False
        # False once a call has broken without failing its example. The tool may be dead by then.
        self.is_reusable = True
        self._example = Example()
        self._example_files = _ExampleFiles(self.folder)
        self._is_tracking_files = False
        self._job_count = 0
        self._binding = binding
        self._supervisor = supervisor
        self._server: Server | None = None

    @property
    def saved(self) -> dict[str, Any]:
        """The variables that steps have saved."""
        return self.scope.saved

    def create_sandbox(self, base_environment: Mapping[str, str]) -> None:
        """Work out the folder, environment and timeouts. After this, `run` steps can be sent. Raises `Problem`."""
        overrides = self._setting("env")
        create_home(self.home)
        self.scope.show_as_home(self.home)
        environment = sandbox_environment(base_environment, self.home, overrides)
        hide_secrets(self.redactor, self.config.secrets, environment, overrides)
        variables_in_env = set(variables.references(self.config.env))
        env_is_unique = "tmp" in variables_in_env or any(map(variables.is_port, variables_in_env))
        sandbox = Sandbox(
            folder=self.folder,
            cwd=working_folder(self._setting("cwd"), self.folder, self.catalog.folder),
            env=environment,
            timeout=self._seconds("timeout"),
            start_timeout=self._seconds("start_timeout"),
            _supervisor=self._supervisor,
            _home=self.home,
            _show_as_home=self.scope.show_as_home,
            _hide_signature=self.redactor.learn_signature,
            _module_paths=self._binding.module_paths,
            _preload=self.config.preload,
            # A shared sandbox is started once, so a fork would save nothing.
            _needs_new_python=env_is_unique or self.config.shared,
        )
        self.safe_executor = SafeExecutor(self._binding.executor_class, sandbox)

    def start(self) -> None:
        """Start the server, if there is one, and then the executor. Raises `CannotStart` or `Problem`."""
        assert self.safe_executor
        settings = self._refresh_settings()
        url = self.own_keys.get("url")
        if not isinstance(url, str):
            url = None
        if self.config.start:
            self._start_server(self.safe_executor.sandbox, self.config.start, url)
        elif url and self.config.ready_path:
            wait_for_external(self.safe_executor.sandbox, url, self._setting("ready_path"))
        self.safe_executor.start(settings)
        app_url = getattr(self.safe_executor.executor, "app_url", None)
        if app_url:
            self.redactor.ports[app_url.rpartition(":")[2]] = "${port}"
            url = app_url
        if url and self.config.public_url:
            self.redactor.rename(url.rstrip("/"), self._setting("public_url").rstrip("/"))

    def write_executor_files(self) -> None:
        """Write the executor's `files` and `templates`. Raises `Problem`."""
        self.write(self.config.files, self.config.where)
        templates = self._setting("templates")
        for text in templates.values():
            self.redactor.learn_text(text)
        self.write(templates, self.config.where, "templates")

    def write(self, files: Mapping[str, str], where: Location, key: str = "files") -> None:
        """Write files into the sandbox folder. `key` is the one at `where` that holds them. Raises `Problem`."""
        for name, text in files.items():
            try:
                self._write_file(name, text)
            except OSError as failure:
                if failure.errno == errno.ENOSPC:
                    raise temporary_folder_problem(failure) from None
                message = f'"{name}" cannot be written: {failure.strerror}'
                finding = error("unsafe_path", where.at(key).find(name), message, "choose another name.")
                raise Problem(finding) from None

    def begin(self, example: Example) -> None:
        """Note that the steps from here on are this example's own."""
        self._example = example
        self.has_revealed_a_secret = False

    def resolve(self, step: Step) -> Step:
        """Return the step with its variables filled in. Raises `Problem`."""
        return self.scope.fill_step(step)

    def send(self, step: Step) -> Reply:
        """Send a resolved step, and return its final reply: after the executor's `poll` and the step's `until`."""
        if self.config.poll is None and step.until is None:
            return self._send_once(step)
        reply = self.waiter().send(step)
        # The poll's step, which got this reply, does not know which secrets the call saves.
        self._hide_received(step, reply)
        return reply

    def waiter(self) -> Waiter:
        """Return what waits for this session's tool."""
        assert self.safe_executor
        timeout = self.safe_executor.sandbox.timeout
        return Waiter(
            self._send_once, self._resolve_poll_step, self._supervisor.stopped.wait, self.config.poll, timeout
        )

    def _resolve_poll_step(self, values: dict[str, Any]) -> Step:
        """Fill in the poll's step. Its `values` do not replace variables of the example that have the same names."""
        assert self.config.poll
        self._job_count += 1
        for name, value in values.items():
            # Under a name that no step can use, so that a job's id counts as a value that changes on every run.
            self.saved[f"{name} of job {self._job_count}"] = value
            if name in self.config.secrets:
                self.redactor.hide(value, variables.as_written(name))
        return self.scope.fill_step(self.config.poll.step, values)

    def _send_once(self, step: Step) -> Reply:
        assert self.safe_executor
        self._supervisor.raise_if_stopped()
        require_role(self._binding, self.scope, step)
        require_sendable(step, self.folder, self.catalog.folder)
        self.redactor.learn_call(step)
        if self.check_step:
            self.check_step(self, step)
        call = Call(**{name: getattr(step, name) for name in Call.__struct_fields__})
        stream_rule = StreamRule(step, refused_if_for(step, "before", self._example, self.config))
        self.safe_executor.sandbox._has_heard_enough = stream_rule.has_heard_enough
        with self._watching_files(call):
            reply = self.safe_executor.call(call)
        self._supervisor.raise_if_stopped()
        if reply.stays_open:
            reply = stream_rule.first_events(reply)
        reply = with_unreadable_xml_as_broken(reply, step, self._example, self.config)
        self._hide_received(step, reply)
        self.services.require_running(step, reply)
        if self._server and self._server.exit_description:
            reason = self._server.exit_description
            if reply.reason:
                reason = f"{reply.reason}, and {reason}"
            reply = Reply("broken", text=self._server.log.tail(), reason=reason, cause=Cause.CRASH)
            self.redactor.learn_reply(reply)
            return reply
        return with_crash_as_broken(reply)

    def save(self, step: Step, reply: Reply) -> None:
        """Keep the values that the step's `save` names, and refresh the executor's settings, which may use them.

        Raises `Problem` if an expression finds nothing.
        """
        for name, expression in step.save.items():
            value = saved_value(expression, reply)
            if value is None or value == []:
                if name in self.config.secrets:
                    self.replies_with_a_secret.append(reply)
                raise _nothing_saved(step, name, reply)
            self.saved[name] = value
        if step.save and self.safe_executor and self.safe_executor.executor:
            self.safe_executor.executor.settings = self._refresh_settings()

    def redactor_for_failure(self) -> Redactor:
        """Return the redactor for an example that has failed. It also hides the values of `replies_with_a_secret`."""
        # Most of these values are ordinary, so other examples must not learn them.
        redactor = self.redactor.child(shares=False)
        for reply in self.replies_with_a_secret:
            values = [*_values_in(reply.json), reply.stderr or ""]
            if not parse_json(reply.stdout or reply.text):
                values.append(reply.stdout or reply.text)
            redactor.hide([value for value in values if len(value.strip()) >= names.SHORTEST_MIXED_SECRET], HIDDEN)
        return redactor

    @contextlib.contextmanager
    def tracking_example_files(self) -> Iterator[None]:
        """In a shared sandbox, note the files that the block writes, for `undo_example_files`."""
        self._is_tracking_files = self.config.shared
        try:
            yield
        finally:
            self._is_tracking_files = False

    def undo_example_files(self) -> None:
        """Remove the files that the last example wrote, and put back those that it replaced."""
        self._example_files.undo()
        self._example_files = _ExampleFiles(self.folder)

    def forget_example_values(self) -> None:
        """Forget the last example's cookies and what it saved, and keep what the executor's `setup` saved."""
        for name in self.saved.keys() - self.config.saves:
            del self.saved[name]
        self._job_count = 0
        if self.safe_executor and self.safe_executor.executor:
            self.safe_executor.executor._forget_example()

    def close(self) -> None:
        """Stop the tool and its processes, then the services, and remove the sandbox's folder and its home."""
        if self.safe_executor:
            self.safe_executor.close()
            if self._server:
                self._server.ask_to_stop()
            self.safe_executor.sandbox._stop_processes()
        self.services.stop()
        self.scope.release_ports()
        remove_tree(str(self.home))
        remove_tree(str(self.folder))

    def _hide_received(self, step: Step, reply: Reply) -> None:
        # This cannot wait for `save`: a check may fail first, and show this reply.
        for name, expression in step.save.items():
            if name in self.config.secrets:
                value = evaluate(expression, reply)
                self.redactor.hide(value, f"${{{name}}}")
                # A refused login has no secret, and its words are what the user needs.
                if value in (None, []) and reply.outcome == "ok":
                    self.replies_with_a_secret.append(reply)
            elif names.is_credential(name):
                self.redactor.learn_named({name: saved_value(expression, reply)})
        # An error inside a success has a refusal's words, which are no secrets.
        conditions = refused_if_for(step, "before", self._example, self.config)
        if self.redactor.learn_reply(apply_refused_if(reply, *conditions)):
            self.has_revealed_a_secret = True

    def _watching_files(self, call: Call) -> contextlib.AbstractContextManager[None]:
        # With a server running, a file that appears during a command may be the server's own.
        if self._is_tracking_files and call.run and not self._server and not self.config.services:
            return self._example_files.watching_a_command()
        return contextlib.nullcontext()

    def _start_server(self, sandbox: Sandbox, command: str | tuple[str, ...], url: str | None) -> None:
        argv = self.scope.fill(variables.split_command(command), self.config.where.at("start"))
        self.redactor.learn(places.find(places.in_command, argv))
        if not url and "port" in self.scope.ports:
            url = f"http://127.0.0.1:{self.scope.ports['port']}"
        self._server = Server(sandbox, argv, url, self._setting("ready_path"))
        self._server.wait_until_ready()

    def _write_file(self, name: str, text: str) -> None:
        # An earlier step may have left a link that leads out.
        path = Path(os.path.realpath(self.folder / name))
        if not path.is_relative_to(self.folder):
            raise OSError(0, "a symbolic link leads out of the example's folder")
        if self._is_tracking_files:
            self._example_files.before_writing(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise OSError(0, "something other than a file has that name")
        path.write_bytes(text.encode())

    def _setting(self, key: str) -> Any:
        """Return one of the keys that all executors have, with its variables filled in."""
        return self.scope.fill(getattr(self.config, key), self.config.where.at(key))

    def _seconds(self, key: str) -> float:
        with contextlib.suppress(ValueError):
            seconds = float(self._setting(key))
            if 0 < seconds < math.inf:
                return seconds
        message = f"`{key}` is not a number of seconds"
        fix = "set its variable to a positive number."
        raise Problem(error("invalid_value", self.config.where.at(key), message, fix))

    def _refresh_settings(self) -> Any:
        """Fill in `own_keys` from the variables known now, hide the secrets in them, and return them as `Settings`."""
        self.own_keys = self._binding.filled_keys(self.scope)
        self.redactor.learn(places.find(places.in_own_keys(self.config), self.own_keys))
        return self._binding.to_settings(self.own_keys)


def _values_in(data: Any) -> Iterator[str]:
    """Yield each text and number in JSON data, as text."""
    if type(data) in (str, int):
        yield str(data)
    for child in children(data):
        yield from _values_in(child)


def _nothing_saved(step: Step, name: str, reply: Reply) -> Problem:
    expression = step.save[name]
    message = f"`{expression}` finds nothing to save as ${{{name}}}"
    fix = "check it against the reply, whose members are status, text, json, xml, headers, stdout, stderr."
    details: Details = ()
    # The diagnostic shows the reply's text anyway. An MCP reply may have other data beside that.
    if reply.stdout is None and parse_json(reply.text) != reply.json:
        details = (("json", to_text(reply.json)),)
    return Problem(error("nothing_saved", step.where.at("save").find(expression), message, fix, details))


class _ExampleFiles:
    """The files that one example has written or replaced in a shared sandbox, which must not help the next to pass.

    What the tool itself keeps there, such as a database, is left alone. Putting that back is the job of `reset`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._created: list[Path] = []
        self._replaced: dict[Path, bytes] = {}

    def before_writing(self, path: Path) -> None:
        """Note a file that is about to be written, with the folders that will be made for it."""
        if path.is_file():
            if path not in self._replaced:
                self._replaced[path] = path.read_bytes()
            return
        outermost_new = path
        while not outermost_new.parent.exists():
            outermost_new = outermost_new.parent
        if not os.path.lexists(outermost_new):
            self._created.append(outermost_new)

    @contextlib.contextmanager
    def watching_a_command(self) -> Iterator[None]:
        """Note the files and folders that appear at the top of the sandbox during the block.

        Deeper ones are part of something older, such as a git repository, which removing them alone would damage.
        """
        earlier = self._top_level()
        try:
            yield
        finally:
            self._created += self._top_level() - earlier

    def undo(self) -> None:
        """Put back the files that were replaced, and remove those that were created."""
        for path, content in self._replaced.items():
            # The example may have put a link in its place.
            if os.path.realpath(path) == str(path):
                with contextlib.suppress(OSError):
                    path.write_bytes(content)
        for path in self._created:
            if os.path.realpath(path.parent) != str(path.parent):
                continue
            if path.is_dir() and not path.is_symlink():
                remove_tree(str(path))
            else:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _top_level(self) -> set[Path]:
        try:
            return set(self._folder.iterdir())
        except OSError:
            return set()
