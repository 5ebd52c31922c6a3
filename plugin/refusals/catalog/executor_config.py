"""The keys that every executor in catalog.yml may have."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, structs

from refusals.model.calls import Command, Expect, Expression, Files, Many, Step, Words, zero_or_one
from refusals.model.diagnostics import NOWHERE, Location
from refusals.model.keys import declared_keys, key
from refusals.model.roles import Credentials

BUILT_IN_EXECUTORS = ("python", "cli", "http", "mcp")
# Holds own keys, for one that has the name of a common key. No Python class can have a field of this name.
OWN_KEYS = "with"
# Up to this revision of MCP, a client opens a session with `initialize`.
LAST_REVISION_WITH_SESSIONS = "2025-11-25"

Seconds = Annotated[float, Meta(gt=0, le=86400)]
RefusedIf = Annotated[
    Expression | None,
    key("An expression. If it is true, a success is a refusal. An entry's adds to the executor's.", variables="none"),
]


class Poll(Struct, frozen=True, kw_only=True):
    """How an executor follows a job that a call has started, until the job has ended."""

    noun: ClassVar[str] = "`poll`"

    when: Annotated[Expression, key("An expression that is true of a reply which only accepts a job.")]
    save: Annotated[dict[str, Expression], key("Variables for `step`, each with an expression over that reply.")] = {}
    step: Annotated[Step, key("The call that asks for the job, with an `until` that is true once it has ended.")]
    where: Location = NOWHERE


def in_role_of(poll_step: Step, started_by: Step) -> Step:
    """Give a poll's step the role of the call that started the job, unless it has its own or is a command."""
    if poll_step.role is None and poll_step.run is None:
        return structs.replace(poll_step, role=started_by.role)
    return poll_step


class Service(Struct, frozen=True, kw_only=True):
    """Another program that an executor's tool needs, such as a database."""

    noun: ClassVar[str] = "a service"

    setup: Annotated[Many[Step], key("Commands that run once before `start`, such as initdb.")] = ()
    start: Annotated[Command, key("The command that runs the service, in the foreground.")]
    ready: Annotated[
        Step | None, key("A command, or a `request` with a whole URL. It is sent until it is ok, for `start_timeout`.")
    ] = None
    env: Annotated[dict[str, str | None], key("Environment variables, on top of the executor's `env`.")] = {}
    cwd: Annotated[Words | None, key("The folder in which its commands run. Default: ${tmp}.")] = None
    where: Location = NOWHERE


class ExecutorConfig(Struct, frozen=True, kw_only=True):
    """The keys that all executors have, and the answers to what other code needs to know of an executor.

    `own` holds the keys of its class as written, with variables unresolved. Other code asks the properties.
    """

    noun: ClassVar[str] = "an executor"

    uses: Annotated[Words, key("python, cli, http, mcp, an entry point's name, or module:Class.", variables="none")]
    code_at: Annotated[
        Expression | None, key("An expression that finds the code, or a list of codes.", variables="none")
    ] = None
    code_regex: Annotated[
        str | None, key("A regex that finds the code, in its group 1.", check="code_regex", variables="none")
    ] = None
    message_at: Annotated[
        Expression | None,
        key("An expression that finds the message. Default: json.detail, json.message, text.", variables="none"),
    ] = None
    refused_if: RefusedIf = None
    poll: Annotated[
        Poll | None,
        key("Follows each job that a call starts. The job's last reply is the call's reply.", variables="none"),
    ] = None
    every_refusal: Annotated[Expect | None, key("What must be true of the reply to every `before`.")] = None
    files: Annotated[Files, key("File name to text. Written into every example's folder first.", variables="none")] = {}
    templates: Annotated[Files, key("Like `files`, but with the variables in the text filled in.")] = {}
    services: Annotated[
        Many[Service],
        key("Other programs that the tool needs. They start in order before it, and stop after it.", variables="none"),
    ] = ()
    setup: Annotated[Many[Step], key("Steps that run before each example's own steps.")] = ()
    readback: Annotated[Step | None, key("The readback for examples that have none, with `landed: nothing`.")] = None
    guards: Annotated[Many[Words], key("Arguments, headers or flags that a fix must not drop.", variables="none")] = ()
    start: Annotated[Command | None, key("The command that starts a server.")] = None
    ready_path: Annotated[Words | None, key("A path that answers 2xx once the server is ready.")] = None
    start_timeout: Annotated[Seconds, key("Seconds to wait for the tool to start.", deferred=True)] = 30
    cwd: Annotated[Words | None, key("The folder in which the tool runs. Default: ${tmp}.")] = None
    env: Annotated[dict[str, str | None], key("Environment variables to add or change. null removes one.")] = {}
    timeout: Annotated[Seconds, key("Seconds that a call may take.", deferred=True)] = 30
    isolate: Annotated[
        Literal["example", "shared"],
        key("`example`: each example gets a new sandbox. `shared`: the examples run one at a time in one sandbox."),
    ] = "example"
    preload: Annotated[
        Many[Words] | None,
        key(
            "For `python` and `app`: the modules that are imported once, before each example's process is forked. "
            "Default: whichever of fastapi, starlette, mcp and refusals the first example imports.",
            variables="none",
        ),
    ] = None
    reset: Annotated[
        Many[Step], key("Steps that put a shared sandbox back to its clean state, before and after each example.")
    ] = ()
    disposable: Annotated[
        bool,
        key(
            "The tool, as started here, reaches no real data or account. "
            "Without this, `probe` and a HAR import send only calls that are declared safe.",
            variables="none",
        ),
    ] = False
    secrets: Annotated[Many[Words], key("Variables to hide: saved ones, or env.NAME.", variables="none")] = ()
    redact: Annotated[
        dict[str, str], key("Regexes to replace in replies, each with its new text.", check="redact", variables="none")
    ] = {}
    public_url: Annotated[Words | None, key("The address that pages show in place of `url`.")] = None
    sources: Annotated[
        Many[Words],
        key(
            "Globs, from the catalog's folder, for the tool's own files, which `mkdocs serve` watches. "
            "Default for `python` and `app`: the local modules that the target imports.",
            variables="none",
        ),
    ] = ()
    version: Annotated[
        Step | None, key("A step with `save: {version: …}`. Pages say that they were verified against that version.")
    ] = None
    name: str = ""
    own: dict[str, Any] = {}
    own_nodes: Any = None
    where: Location = NOWHERE

    @property
    def is_built_in(self) -> bool:
        """Whether its class is ours. The keys of a custom executor may mean anything."""
        return self.uses in BUILT_IN_EXECUTORS

    def is_like(self, other: "ExecutorConfig") -> bool:
        """Tell whether both use the same class."""
        return self.uses == other.uses

    @property
    def runs_commands(self) -> bool:
        """Whether the tool is a command-line program."""
        return self.uses == "cli"

    @property
    def calls_functions(self) -> bool:
        """Whether the tool is a set of Python functions."""
        return self.uses == "python"

    @property
    def is_http_api(self) -> bool:
        """Whether the tool takes `request` steps."""
        return self.uses == "http"

    @property
    def speaks_mcp(self) -> bool:
        """Whether the tool is an MCP server."""
        return self.uses == "mcp"

    @property
    def speaks_http(self) -> bool:
        """Whether its calls travel over HTTP, and so have headers."""
        return self.is_http_api or (self.speaks_mcp and self.url is not None)

    @property
    def speaks_over_stdio(self) -> bool:
        """Whether it is an MCP server whose calls have no headers."""
        return self.speaks_mcp and bool(self.server_command or self.python_source)

    @property
    def url(self) -> str | None:
        """The address of its server. A custom executor's `url` counts too."""
        url = self.own.get("url")
        return None if url is None else str(url)

    @property
    def openapi(self) -> str | None:
        """Where its OpenAPI document is: a path on the server if it starts with a slash, and otherwise a file."""
        written = self.own.get("openapi") if self.is_http_api else None
        return str(written) if written else None

    @property
    def serves_openapi(self) -> bool:
        """Whether its OpenAPI document comes from its server."""
        return self.openapi is not None and self.openapi.startswith("/")

    def openapi_file(self, catalog_folder: Path) -> Path | None:
        """Return the file of its OpenAPI document, or None if it has none or its server has it."""
        if self.openapi is None or self.serves_openapi:
            return None
        return catalog_folder / self.openapi.removeprefix("${catalog}/")

    @property
    def python_source(self) -> str | None:
        """The `target` or `app` that a Python process imports, as `module` or `module:attribute`."""
        if not self.is_built_in:
            return None
        source = self.own.get("target") or self.own.get("app")
        return None if source is None else str(source)

    @property
    def server_command(self) -> Any:
        """The `command` of an MCP server that speaks over stdio, or None."""
        return self.own.get("command") if self.speaks_mcp else None

    @property
    def mcp_revision(self) -> str | None:
        """The revision of MCP that its `protocol` names, or None."""
        return self.own.get("protocol") if self.speaks_mcp else None

    @property
    def refusal_classes(self) -> list[str]:
        """The names of the exceptions with which a Python target refuses."""
        names = self.own.get("refuses_with", "Refused")
        return [names] if isinstance(names, str) else list(names)

    @property
    def keeps_cookies(self) -> bool:
        """Whether it sends back the cookies that replies set."""
        return self.own.get("cookies") is True

    @property
    def signs_requests(self) -> bool:
        """Whether it has an `auth`, which names Python code and is no credential itself."""
        return self.is_http_api and bool(self.own.get("auth"))

    @property
    def credentials(self) -> Credentials:
        """Its `headers`, `basic_auth` and `roles`, with their variables still in them."""
        return Credentials.from_keys(self.own)

    @property
    def fixed_address(self) -> bool:
        """Whether it has a `url` that does not use one of the free ports that we choose."""
        return self.url is not None and "${port" not in self.url

    @property
    def external(self) -> bool:
        """Whether it talks to a server that we did not start."""
        return self.fixed_address and self.start is None

    @property
    def saves(self) -> set[str]:
        """The variables that its `setup` saves."""
        names: set[str] = set()
        for step in self.setup:
            names.update(step.save)
        return names

    @property
    def shared(self) -> bool:
        """Whether its examples run one at a time in one sandbox."""
        if self.isolate == "shared":
            return True
        # A custom executor's `url` may name anything. With no `reset`, only a new instance clears its state.
        return self.external and (self.speaks_http or bool(self.reset))

    @property
    def setup_before_start(self) -> tuple[Step, ...]:
        """The leading steps of its `setup` that need no tool: commands, and files to write."""
        return tuple(takewhile(lambda step: step.kind in ("run", None), self.setup))

    @property
    def setup_after_start(self) -> tuple[Step, ...]:
        """The rest of its `setup`."""
        return self.setup[len(self.setup_before_start) :]

    @property
    def service_steps(self) -> tuple[Step, ...]:
        """The `setup` and `ready` steps of its services. They are not among `steps`, and never reach the tool."""
        steps: list[Step] = []
        for service in self.services:
            steps += (*service.setup, *zero_or_one(service.ready))
        return tuple(steps)

    @property
    def start_settings(self) -> list[Any]:
        """The common values, other than steps, whose variables are filled in as the services and the tool start."""
        values: list[Any] = [self.env, self.start, self.cwd, self.ready_path, self.templates]
        for service in self.services:
            values += (service.env, service.start, service.cwd)
        return values

    @property
    def all_values(self) -> dict[str, Any]:
        """The value of each key, common or own. An own key that has a common key's name is called `with.NAME`."""
        values = {declared.name: declared.value_in(self) for declared in declared_keys(ExecutorConfig)}
        return values | {f"{OWN_KEYS}.{name}" if name in values else name: value for name, value in self.own.items()}

    @property
    def steps(self) -> tuple[Step, ...]:
        """All of its steps: `setup`, `readback`, `reset`, `version` and that of `poll`."""
        poll_step = self.poll.step if self.poll else None
        single_steps = (*zero_or_one(self.version), *zero_or_one(poll_step))
        return (*self.setup, *zero_or_one(self.readback), *self.reset, *single_steps)


def disposable_fix(executors: Iterable[str]) -> str:
    """Say how to allow the calls that were left out, in words that follow a colon."""
    names = " and ".join(f'"{name}"' for name in executors)
    return f"if the tool reaches no real data or account, set `disposable: true` on the executor {names}"
