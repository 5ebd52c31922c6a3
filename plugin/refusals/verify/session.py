"""A sandbox with its tool running: resolves variables, writes files, sends steps, and learns what to redact."""

import contextlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as mi

from refusals.calls import Call, Reply, Step
from refusals.catalog import variables
from refusals.catalog.model import CatalogModel
from refusals.catalog.reader import keys_of, type_info
from refusals.diagnostics import Location, Problem, error
from refusals.executors.base import Sandbox
from refusals.executors.cleanup import remove_tree
from refusals.executors.safe_executor import SafeExecutor
from refusals.executors.server import Server, wait_for_external
from refusals.executors.supervisor import Supervisor
from refusals.json_values import parse_json, to_text
from refusals.redaction import Redactor, command_headers
from refusals.verify.preflight import Binding, module_paths
from refusals.verify.replies import evaluate

_PLAIN_OUTPUT = {"NO_COLOR": "1", "TERM": "dumb", "LC_ALL": "C.UTF-8", "LANG": "C.UTF-8"}
# These would bring colour back, or point git at the repository of a hook that runs us.
_UNSET = ("FORCE_COLOR", "CLICOLOR_FORCE", "PY_COLORS", "LANGUAGE", "PWD", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


def base_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in _UNSET} | _PLAIN_OUTPUT
    # Programs installed beside us are found even if the virtual environment is not activated.
    scripts = os.path.dirname(sys.executable)
    if scripts not in (path := env.get("PATH", os.defpath)).split(os.pathsep):
        env["PATH"] = path + os.pathsep + scripts
    return env


class Session:
    def __init__(self, catalog: CatalogModel, binding: Binding, supervisor: Supervisor, redactor: Redactor) -> None:
        self.catalog, self.binding, self.config, self.supervisor = catalog, binding, binding.config, supervisor
        self.folder = supervisor.new_folder()
        self.fixed: dict[str, Any] = {"tmp": str(self.folder), "catalog": str(catalog.folder), "python": sys.executable}
        self.saved: dict[str, Any] = {}
        self.redactor = redactor.copy(self.config.redact)
        for name, value in self.fixed.items():
            self.redactor.rename(value, f"${{{name}}}")
        self.own: dict[str, Any] = {}
        self.server: Server | None = None
        self.tool: SafeExecutor | None = None

    def prepare(self, environment: Mapping[str, str]) -> None:
        """Resolves the executor's settings. Nothing runs yet."""
        config, env = self.config, dict(environment)
        for name, value in self._setting("env").items():
            env.pop(name, None)
            env |= {} if value is None else {name: value}
        for name in (name.removeprefix("env.") for name in config.secrets):
            self.redactor.hide(env.get(name), f"${{env.{name}}}")
        written = set(variables.references(config.env))
        cwd = self._setting("cwd")
        sandbox = Sandbox(
            folder=self.folder,
            # A relative folder is the catalog's neighbour, which is all that it can sensibly mean in an empty sandbox.
            cwd=Path(os.path.normpath(self.catalog.folder / cwd)) if cwd else self.folder,
            env=env,
            timeout=self._seconds("timeout"),
            start_timeout=self._seconds("start_timeout"),
            _supervisor=self.supervisor,
            _module_paths=module_paths(self.catalog),
            _env_is_own=not written.isdisjoint(("tmp", "port", "port2")),
        )
        self.tool = SafeExecutor(self.binding.kind, sandbox)

    def start(self) -> None:
        """Launches the server, if there is one, and the executor. Raises `CannotStart`."""
        assert self.tool
        settings, config = self._own_settings(), self.config
        url = self.own.get("url") if isinstance(self.own.get("url"), str) else None
        if config.start:
            argv = self._filled(variables.words(config.start), config.where.at("start"), typed=False)
            ours = f"http://127.0.0.1:{self.fixed['port']}" if "port" in self.fixed else None
            self.server = Server(self.tool.sandbox, argv, url or ours, self._setting("ready_path"))
            self.server.wait_until_ready()
        elif url and config.ready_path:
            wait_for_external(self.tool.sandbox, url, self._setting("ready_path"))
        self.tool.start(settings)
        if served := getattr(self.tool.executor, "app_url", None):
            self.redactor.ports[served.rpartition(":")[2]] = "${port}"
        if config.public_url and (url := served or url):
            self.redactor.rename(url.rstrip("/"), self._setting("public_url").rstrip("/"))

    def lookup(self, reference: str) -> Any:
        if reference in self.saved:
            return self.saved[reference]
        if reference in ("port", "port2") and reference not in self.fixed:
            self.fixed[reference] = port = self.supervisor.free_port()
            self.redactor.ports[str(port)] = f"${{{reference}}}"
        if reference in self.fixed:
            return self.fixed[reference]
        value = variables.from_env(reference, os.environ)
        self.redactor.hide_env(reference, value)
        return value

    def resolve(self, step: Step) -> Step:
        """The step with its variables replaced. Raises `Problem`."""
        try:
            call = msgspec.structs.asdict(variables.fill_call(step, self.lookup))
            expect = step.expect and variables.fill_expect(step.expect, self.lookup)
        except variables.Unset as unset:
            raise _unset(str(unset), step.where) from None
        return msgspec.structs.replace(step, **call, expect=expect)

    def write(self, files: Mapping[str, str], where: Location) -> None:
        for name, text in files.items():
            # A step may have left a link that leads out.
            path = Path(os.path.realpath(self.folder / name))
            try:
                if not path.is_relative_to(self.folder):
                    raise OSError(0, "a symbolic link leads out of the example's folder")
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.exists() and not path.is_file():
                    raise OSError(0, "something other than a file has that name")
                path.write_bytes(text.encode())
            except OSError as failure:
                message = f'"{name}" cannot be written: {failure.strerror}'
                raise Problem(
                    error("unsafe_path", where.at("files").find(name), message, "choose another name.")
                ) from None

    def send(self, step: Step) -> Reply:
        """Sends a resolved step once."""
        assert self.tool
        self.supervisor.check()
        self.redactor.hide_login(step.request)
        self.redactor.hide_headers(command_headers(step) if step.run else step.headers)
        reply = self.tool.call(Call(**{name: getattr(step, name) for name in Call.__struct_fields__}))
        self.supervisor.check()
        self.redactor.hide_headers(reply.headers)
        # Learnt at once: a rule may fail, and show this reply, before anything is saved.
        for name in step.save.keys() & self.config.secrets:
            self.redactor.hide(evaluate(step.save[name], reply), f"${{{name}}}")
        if self.server and self.server.death:
            reason = ", and ".join(filter(None, (reply.reason, self.server.death)))
            return Reply("broken", text=self.server.log.tail(), reason=reason)
        return reply

    def save(self, step: Step, reply: Reply) -> None:
        for name, expression in step.save.items():
            if (value := evaluate(expression, reply)) is None or value == []:
                message = f"`{expression}` finds nothing to save as ${{{name}}}"
                fix = "check it against the reply, whose members are status, text, json, headers, stdout, stderr."
                where, unseen = step.where.at("save").find(expression), parse_json(reply.text) != reply.json
                details = (("json", to_text(reply.json)),) if unseen and reply.stdout is None else ()
                raise Problem(error("nothing_saved", where, message, fix, details))
            # A command ends its output with a line feed, which a shell's $(…) would drop too.
            self.saved[name] = value.rstrip("\r\n") if expression in ("stdout", "stderr", "text") else value
        if step.save and self.tool and self.tool.executor:
            self.tool.executor.settings = self._own_settings()

    def close(self) -> None:
        if self.tool:
            self.tool.close()
            if self.server:
                self.server.ask_to_stop()
            self.tool.sandbox._stop_processes()
        for name in self.fixed.keys() & {"port", "port2"}:
            self.supervisor.release_port(self.fixed[name])
        try:
            os.rmdir(self.folder)
        except OSError:
            remove_tree(str(self.folder))

    def _setting(self, key: str) -> Any:
        return self._filled(getattr(self.config, key), self.config.where.at(key), typed=False)

    def _filled(self, value: Any, where: Location, *, typed: bool) -> Any:
        try:
            return variables.fill(value, self.lookup, typed=typed)
        except variables.Unset as unset:
            raise _unset(str(unset), where) from None

    def _seconds(self, key: str) -> float:
        with contextlib.suppress(ValueError):
            if 0 < (seconds := float(self._setting(key))) < float("inf"):
                return seconds
        message = f"`{key}` is not a number of seconds"
        raise Problem(
            error("invalid_value", self.config.where.at(key), message, "set its variable to a positive number.")
        )

    def _own_settings(self) -> Any:
        """The executor's own keys as they stand now. An item that needs a value not yet saved is left out."""
        info = type_info(self.binding.kind.Settings)
        assert isinstance(info, mi.DataclassType)
        pending = self.config.saves - self.saved.keys()

        def is_ready(value: Any) -> bool:
            return pending.isdisjoint(variables.references(value))

        self.own = {}
        for key, value in self.binding.own.items():
            if isinstance(value, dict):
                value = {name: item for name, item in value.items() if is_ready(item)}
            if is_ready(value):
                typed = _takes_any(keys_of(info)[key].type)
                self.own[key] = self._filled(value, self.config.where.at(key), typed=typed)
        self.redactor.hide_login(self.own.get("url"))
        if isinstance(headers := self.own.get("headers"), dict):
            self.redactor.hide_headers(headers)
        try:
            return msgspec.convert(self.own, info.cls, strict=False)
        except msgspec.ValidationError as failure:
            message = f"with its variables filled in, the executor's keys are not valid: {failure}"
            raise Problem(
                error("invalid_value", self.config.where, message, "correct the key or its variable.")
            ) from None


def _takes_any(info: mi.Type) -> bool:
    """Elsewhere a variable is filled in as text, and then converted to the key's type."""
    inner = [getattr(info, name) for name in ("type", "item_type", "value_type") if hasattr(info, name)]
    return isinstance(info, mi.AnyType) or any(map(_takes_any, (*inner, *getattr(info, "types", ()))))


def _unset(reference: str, where: Location) -> Problem:
    fix = f"set {reference.removeprefix('env.')} in the environment, or give a default: ${{{reference}:-value}}."
    if not reference.startswith("env."):
        fix = "only the executor's own keys and later steps can use what `setup` saves."
    return Problem(error("unset_variable", where.find(f"${{{reference}}}"), f"${{{reference}}} has no value", fix))
