"""Works out what an example's script must do, in any language, and what the reader must provide for it."""

import re
from collections.abc import Callable, Iterator
from textwrap import wrap
from typing import Any, Literal

from msgspec import UNSET, Struct, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model import sending, uploads
from refusals.model.calls import Step
from refusals.render import rewriting, shell
from refusals.render.curl import ADDRESS
from refusals.render.example_view import ExampleView
from refusals.render.python_code import one_line
from refusals.render.scripts.checks import Check, check_between_repeats, check_of
from refusals.render.secret_variables import SERVER, is_private_setting
from refusals.render.steps import StepView
from refusals.util.json_values import parse_json
from refusals.util.urls import RequestLine

PAUSE_SECONDS = 0.1
_DEFAULT_TIMEOUT = 30
_COMMENT_WIDTH = 116
# These would lead a tool back to the reader's real home.
PATHS_INTO_HOME = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "GIT_CONFIG_GLOBAL")
EMPTY_HOME = "An empty home keeps your own settings and logins as they are."
GIT_IDENTITY = r"[user]\nname = Example\nemail = git@example.org\n"

PYTHON_PROGRAM = "`python3`"


class NoScript(Exception):
    """The example cannot have a script that runs. The argument says why, and follows the word "because"."""


class Script(Struct, frozen=True, kw_only=True):
    """A script, and a `note` on what the reader must provide. With no `code`, the note says why there is none."""

    note: str
    language: Literal["sh", "python"] = "sh"
    code: str = ""


class Saved(Struct, frozen=True):
    """A variable that the script takes from a reply. `value` is that of the verified run, or UNSET for a secret."""

    name: str
    expression: str
    value: Any

    @property
    def may_be_empty(self) -> bool:
        """Whether empty text is a value. Otherwise it could turn `DELETE /projects/${id}` into another call."""
        return bool(self.value == "")


class Job(Struct, frozen=True):
    """How to follow a job: if `when` is true of a reply, save from it, and send `step` until its `until` is true."""

    when: str
    saves: tuple[Saved, ...]
    step: Step


class Action(Struct, frozen=True):
    """Files to write, and then a call if the step has one. Here, `files` and `stdin` may hold variables too."""

    label: str
    step: Step
    saves: tuple[Saved, ...] = ()
    job: Job | None = None
    # For the last reply, and for each reply of a step with `repeat`.
    check: Check = Check()
    check_each: Check | None = None
    # Whether its reply is an event stream that never ends.
    stays_open: bool = False

    @property
    def expressions(self) -> list[str]:
        """All that the script reads in this action's replies. With none, it only prints them."""
        found = [*self.check.must_hold, *self.check.must_not_hold, self.step.until]
        found += [saved.expression for saved in self.saves]
        if self.job:
            found += [self.job.when, self.job.step.until, *(saved.expression for saved in self.job.saves)]
        return [expression for expression in found if expression]


class Plan(Struct, frozen=True, kw_only=True):
    """All that a script does. Each saved variable has a name that the script's language allows."""

    view: ExampleView
    actions: list[Action]
    # How many of them come before the tool starts.
    before_start: int
    # The executor's `env` and `cwd`, for what the script itself runs.
    env: dict[str, str | None]
    cwd: str | None
    # Whether the tool or any command runs on the reader's machine, and not only on their server.
    runs_the_tool: bool
    # False if some of the executor's files or setup belong to the reader's server, and are not in the script.
    has_whole_setup: bool

    @property
    def uses_real_home(self) -> bool:
        """Whether the executor asks for the real home folder. Otherwise what the script runs gets an empty one."""
        return self.env.get("HOME") == variables.as_written("env.HOME")

    @property
    def steps(self) -> list[Step]:
        """Every step, including those that ask for a job."""
        steps = []
        for action in self.actions:
            steps.append(action.step)
            if action.job:
                steps.append(action.job.step)
        return steps

    @property
    def saves(self) -> list[Saved]:
        """Everything that is taken from a reply."""
        saves: list[Saved] = []
        for action in self.actions:
            if action.job:
                saves += action.job.saves
            saves += action.saves
        return saves

    @property
    def attempts(self) -> int:
        """How often a step may be sent again before the executor's `timeout` is over."""
        timeout = self.view.config.timeout
        if not isinstance(timeout, int | float):
            timeout = _DEFAULT_TIMEOUT
        return max(1, round(timeout / PAUSE_SECONDS))

    def script(self, language: Literal["sh", "python"], note: str, code: str) -> Script:
        """Return the script with this code. Its file is read without the page, so it starts with the note."""
        lines = ["#!/bin/sh"] if language == "sh" else []
        lines += [f"# {line}" for line in wrap(one_line(note), _COMMENT_WIDTH, break_on_hyphens=False)]
        code = "\n".join([*lines, code])
        return Script(note=note, language=language, code=code)

    def references(self) -> list[str]:
        """Return the variables that the script uses."""
        found = list(variables.references([self.env, self.cwd]))
        for step in self.steps:
            found += variables.in_call(step)
            if step.files or step.stdin:
                found += variables.references([step.files, step.stdin])
        return found


def make_plan(view: ExampleView, is_reserved: Callable[[str], bool]) -> Plan:
    """Plan an example's script. `is_reserved` tells which names a variable cannot have in it. Raises `NoScript`."""
    config = view.config
    starts_the_server = config.speaks_http and not config.external
    if not config.speaks_http and (config.start or config.services):
        raise NoScript("the tool needs other programs that are started beside it")
    # The files and the first commands of such an executor prepare the server, which is the reader's own.
    preparation = config.setup_before_start
    if starts_the_server and any(step.save for step in preparation):
        raise NoScript("it uses a value that is made before the server starts")
    writer = _ActionWriter(view, is_reserved)
    # The list starts with the executor's files, and then has its setup.
    first_steps, later_steps = view.steps[1 : 1 + len(preparation)], view.steps[1 + len(preparation) :]
    early = [writer.first_files(with_shared_files=not starts_the_server)]
    if not starts_the_server:
        early += map(writer.action, first_steps)
    early = _without_empty(early)
    late = [writer.action(step) for step in later_steps if view.is_worth_showing(step) or step.step.files]
    actions = early + _without_empty(late)
    runs_the_tool = not config.speaks_http or any(action.step.run for action in actions)
    plan = Plan(
        view=view,
        actions=actions,
        before_start=len(early),
        env=_environment(view) if runs_the_tool else {},
        cwd=_working_folder(config) if runs_the_tool else None,
        runs_the_tool=runs_the_tool,
        has_whole_setup=not starts_the_server or not (preparation or config.files or config.templates),
    )
    if starts_the_server:
        _require_only_calls(plan)
    return plan


def _without_empty(actions: list[Action]) -> list[Action]:
    return [action for action in actions if action.step.kind or action.step.files]


def _environment(view: ExampleView) -> dict[str, str | None]:
    """Return the executor's `env`, for a script that starts the tool. Some values are left to the reader."""
    environment: dict[str, str | None] = {}
    for name, value in view.config.env.items():
        value = value and for_the_reader(value, view)
        if value and is_private_setting(name, value):
            value = variables.as_written(f"env.{name}")
        environment[name] = value
    return environment


def for_the_reader(text: str, view: ExampleView) -> str:
    """Make a variable of each hidden secret, and take from each variable a default that names a server."""

    def without_default(found: re.Match[str]) -> str:
        if SERVER.search(found[0]):
            return variables.as_written(f"env.{shell.variable_name(found['reference'])}")
        return found[0]

    return view.secrets.in_text(variables.VARIABLE.sub(without_default, text))


def _working_folder(config: ExecutorConfig) -> str | None:
    if not config.cwd or config.cwd.startswith(("/", "${")):
        return config.cwd
    return f"{uploads.IN_CATALOG}{config.cwd}"


def _require_only_calls(plan: Plan) -> None:
    """The verified server shared its folder and ports with the example. The reader's server does not."""
    uploaded = {path.removeprefix("${tmp}/") for step in plan.steps for path in uploads.files_of(step)}
    for step in plan.steps:
        if step.run:
            raise NoScript("it runs commands in the server's own folder")
        if not uploaded.issuperset(step.files):
            raise NoScript("it writes files into the server's own folder")
        without_uploads = structs.replace(step, body_file=None, multipart=None)
        if any(name == "tmp" or variables.is_port(name) for name in variables.in_call(without_uploads)):
            raise NoScript("it uses the folder or a port of the server that was started for it")


class _ActionWriter:
    """Turns the steps of one example into actions."""

    def __init__(self, view: ExampleView, is_reserved: Callable[[str], bool]) -> None:
        self._view = view
        self._config = view.config
        self._is_reserved = is_reserved
        self._taken_names: set[str] = set()
        # Each saved variable, with the name that it has in the script. The poll's are kept apart.
        self._renamed: dict[str, str] = {}
        self._renamed_in_poll: dict[str, str] = {}
        # No reply to a setup is kept, so the other jobs tell the types of a poll's variables.
        self._job_values = {name: value for step in view.steps if step.job for name, value in step.job.saved.items()}

    def first_files(self, *, with_shared_files: bool) -> Action:
        """Return the executor's files. Those of the reader's server are left out, unless the example uploads them."""
        files = {name: self._literal(text) for name, text in self._config.files.items()}
        files |= {name: for_the_reader(text, self._view) for name, text in self._config.templates.items()}
        if not with_shared_files:
            uploaded = {path for view in self._view.steps for path in uploads.files_of(view.step)}
            files = {name: text for name, text in files.items() if {name, "${tmp}/" + name} & uploaded}
        if not self._config.setup:
            # Nothing would read a file before the example replaces it.
            files = {name: text for name, text in files.items() if name not in self._view.example.files}
        return Action("", Step(files=files))

    def _literal(self, text: str) -> str:
        """Write a file's text or a command's input, in which only a hidden secret is a variable."""
        text = rewriting.escaped(text)
        for secret in self._config.secrets:
            variable = variables.as_written("env." + secret.removeprefix("env."))
            text = text.replace(rewriting.escaped(variable), variable)
        return self._view.secrets.in_text(text)

    def action(self, step_view: StepView) -> Action:
        reply = step_view.reply
        if step_view.is_signed:
            raise NoScript("its requests must be signed")
        if reply and reply.is_graphql and reply.text.strip() and parse_json(reply.text) is None:
            raise NoScript("a GraphQL reply is not one JSON document")
        step = self._step(step_view.sent, self._renamed)
        job = self._job(step_view.poll) if step_view.poll else None
        saves = self._saves(step.save, step_view.saved, self._renamed, prefix="")
        label = step_view.short_label
        if step.role:
            label += f", as {step.role}"
        check = check_of(self._view, step_view)
        check_each = check_between_repeats(check, step_view)
        return Action(label, step, saves, job, check, check_each, stays_open=bool(reply and reply.stays_open))

    def _job(self, poll: StepView) -> Job:
        assert self._config.poll
        saves = self._saves(poll.step.save, self._job_values, self._renamed_in_poll, prefix="job_")
        step = self._step(poll.sent, self._renamed | self._renamed_in_poll)
        return Job(self._config.poll.when, saves, step)

    def _step(self, step: Step, renamed: dict[str, str]) -> Step:
        is_in_query = step.graphql and RequestLine.parse(step.request or "").is_safe
        if is_in_query and any(variables.references(self._view.secrets.in_call(step).variables)):
            raise NoScript("a shell cannot put values into the GraphQL variables of a GET request")
        step = sending.as_request(step)
        if step.request:
            step = structs.replace(step, request=self._at_readers_server(step.request))
        step = rewriting.rewrite_call(step, lambda text, _: for_the_reader(text, self._view))
        if renamed:
            written = {name: variables.as_written(new_name) for name, new_name in renamed.items()}
            step = rewriting.rewrite_call(step, lambda text, _: variables.text_with_values(text, written))
        if step.files or step.stdin:
            files = {name: self._literal(text) for name, text in step.files.items()}
            step = structs.replace(step, files=files, stdin=step.stdin and self._literal(step.stdin))
        return step

    def _at_readers_server(self, request: str) -> str:
        """Turn a whole URL under the executor's `url` into a path. Raises `NoScript` for any other."""
        line = RequestLine.parse(request)
        root = str(self._config.url).rstrip("/")
        if line.target.startswith(root + "/"):
            return f"{line.method} {line.target.removeprefix(root)}"
        if line.is_absolute:
            raise NoScript("it sends a request to a fixed address, and not to your own server")
        return request

    def _saves(
        self, expressions: dict[str, str], values: dict[str, Any], renamed: dict[str, str], prefix: str
    ) -> tuple[Saved, ...]:
        saves = []
        for name, expression in expressions.items():
            if name not in renamed:
                renamed[name] = self._free_name(prefix + name)
            saves.append(Saved(renamed[name], expression, values.get(name, UNSET)))
        return tuple(saves)

    def _free_name(self, name: str) -> str:
        name = name.replace("-", "_")
        # A name in capitals may be one of the environment.
        while name in self._taken_names or self._is_reserved(name) or name.isupper() or variables.is_port(name):
            name = f"saved_{name}"
        self._taken_names.add(name)
        return name


def required_variables(references: list[str]) -> dict[str, str]:
    """Return the name in the environment of each variable that the reader must set, with its reference."""
    required = {}
    for reference in references:
        from_environment = variables.ENV.fullmatch(reference)
        has_no_default = from_environment is not None and from_environment["default"] is None
        if has_no_default or reference == "catalog" or variables.is_port(reference):
            required[shell.variable_name(reference)] = reference
    return required


def needs_note(plan: Plan, programs: list[str], required: dict[str, str]) -> str:
    """Write the sentences above a script. `required` is the result of `required_variables`."""
    sentences = [f"Needs {_listed(list(dict.fromkeys(programs)))}."]
    settings = [f"`{name}` ({_meaning(plan, reference)})" for name, reference in required.items()]
    if settings:
        sentences.append(f"Export {_listed(settings)}.")
    sentences += _state_sentences(plan)
    return " ".join(sentences)


def command_names(plan: Plan) -> list[str]:
    """Return the program of each command that the script runs, as code. Those in its own folder are left out."""
    names = []
    for step in plan.steps:
        program = next(iter(variables.split_command(step.run or ())), None)
        if program and not program.startswith(("./", "${tmp}")):
            names.append(program_name(program))
    return names


def program_name(word: str) -> str:
    """Write the first word of a command as code."""
    if word == "${python}":
        return PYTHON_PROGRAM
    return f"`{word.rpartition('/')[2]}`"


def _meaning(plan: Plan, reference: str) -> str:
    if reference == ADDRESS:
        return "the address of a running server"
    if reference == "catalog":
        return "the catalog's folder in the tool's source"
    if variables.is_port(reference):
        return "a free port"
    return plan.view.secrets.meanings.get(reference, "your own value")


def _state_sentences(plan: Plan) -> Iterator[str]:
    config = plan.view.config
    # A program with no HOME asks the system for the real one.
    if "env.HOME" in plan.references() or plan.env.get("HOME", "") is None:
        yield "It can change the settings and logins in your home folder."
    if not config.speaks_http:
        if config.reset:
            yield "Start from the tool's clean state."
        return
    yield "The calls are real, so use a test server with no other data."
    if config.external:
        return
    settings = [f"`{name}`" for name, value in config.env.items() if value is not None]
    if settings:
        yield f"The verified server ran with {_listed(settings)} set."
    if not plan.has_whole_setup:
        yield "Prepare the server with the files and the first commands of the shared setup."


def _listed(items: list[str]) -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"
