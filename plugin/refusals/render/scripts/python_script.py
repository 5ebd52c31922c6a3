"""Writes an example as a Python script, which calls the tool's functions or is a client of its MCP server."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from textwrap import indent

from refusals.catalog import variables
from refusals.model.calls import Step
from refusals.render.curl import ADDRESS
from refusals.render.example_view import ExampleView
from refusals.render.python_code import PythonWriter, attribute, bracketed, is_reserved, string
from refusals.render.scripts import python_helpers
from refusals.render.scripts.checks import Check
from refusals.render.scripts.plan import (
    GIT_IDENTITY,
    PATHS_INTO_HOME,
    PAUSE_SECONDS,
    PYTHON_PROGRAM,
    Action,
    NoScript,
    Plan,
    Saved,
    Script,
    command_names,
    for_the_reader,
    make_plan,
    needs_note,
    program_name,
    required_variables,
)

_PATH = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[-?\d+\])*", re.ASCII)
_PATH_PART = re.compile(r"(?P<name>[A-Za-z_]\w*)|\[-?\d+\]", re.ASCII)
_REGEX_CALL = re.compile(rf"regex\((?P<path>{_PATH.pattern}), *'(?P<pattern>[^']*)'\)", re.ASCII)
# The group finds each name that is no attribute and no keyword argument, outside strings and comments.
_NAME_IN_CODE = re.compile(r'""".*"""|"(?:[^"\\\n]|\\.)*"|#.*|\.\w+|\w+=|(\w+)')

_PLAIN_FOLDER = r"""if os.name == "posix" and re.search(r"[^\w./-]", tempfile.gettempdir()):
    tempfile.tempdir = "/tmp"  # A path that needs no quotes."""
_EMPTY_HOME = f"""\
# The tool gets an empty home, so that your own settings and logins stay as they are.
os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ["APPDATA"] = tempfile.mkdtemp()
Path.home().joinpath(".gitconfig").write_text("{GIT_IDENTITY}")"""


def python_script(view: ExampleView) -> Script:
    """Write the script of an example of the `python` executor. Raises `NoScript`."""
    return _ToolScriptWriter(make_plan(view, is_reserved)).script()


def mcp_script(view: ExampleView) -> Script:
    """Write the script of an example of the `mcp` executor. Raises `NoScript`."""
    for step_view in view.steps:
        if step_view.reply and step_view.reply.channel == "http":
            raise NoScript("its refusal is an HTTP status, which the MCP client does not pass on")
    poll = view.config.poll
    if poll and poll.step.method:
        raise NoScript("the MCP client cannot follow this server's tasks")
    return _McpScriptWriter(make_plan(view, is_reserved)).script()


class _ScriptWriter:
    """What the two kinds of Python script share. A subclass says how to reach the tool, and how to call it."""

    helpers: Mapping[str, str]
    run_main: str

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.config = plan.view.config
        self.code = PythonWriter({saved.name: saved.value for saved in plan.saves})
        self.references = plan.references()

    def body(self) -> str:
        """Write the function `main`. It comes before the helpers, because it is what a reader came for."""
        raise NotImplementedError

    def tool_call(self, step: Step, *, reads_reply: bool) -> str:
        """Write the expression that sends a step, and prints and gives its reply: all of it, if `reads_reply`."""
        raise NotImplementedError

    def programs(self) -> list[str]:
        """Return what must be installed."""
        raise NotImplementedError

    def script(self) -> Script:
        body = self.body()
        required = required_variables(self.references)
        opening = "\n".join(self.opening_lines(required))
        last_lines = python_helpers.LAST_LINES.format(run_main=self.run_main)
        names = _names_in("\n".join([opening, body, last_lines]))
        functions = []
        for name, source in self.helpers.items():
            if name in names:
                functions.append(source)
                names |= _names_in_helper(source)
        imports = "\n".join(line for name, line in python_helpers.IMPORTS.items() if name in names)
        programs = [name for name in self.programs() + command_names(self.plan) if name != PYTHON_PROGRAM]
        if "jmespath" in names:
            programs.append("the package `jmespath`")
        return Script(
            note=needs_note(self.plan, programs, required) + " Save it as a file, and run that.",
            language="python",
            code="\n\n".join([imports, opening, body, *functions, last_lines]),
            has_whole_setup=self.plan.has_whole_setup,
        )

    def opening_lines(self, required: Mapping[str, str]) -> Iterator[str]:
        """Write what comes before `main`."""
        if required:
            yield bracketed("for name in [", list(map(string, required)), "]:")
            yield '    if not os.environ.get(name):\n        sys.exit(f"Set {name} first.")'
        if "catalog" in required:
            yield 'catalog = os.path.abspath(os.environ["catalog"])'
        if self.plan.runs_the_tool or "tmp" in self.references:
            yield _PLAIN_FOLDER
        yield "tmp = tempfile.mkdtemp()"
        yield f"os.chdir({self.code.text(self.plan.cwd or '${tmp}')})"
        env = self.plan.env
        # The values come first, because `${env.HOME}` in one of them means the real home.
        values = [f"{string(name)}: {self.code.text(value)}" for name, value in env.items() if value is not None]
        if values:
            yield bracketed("settings = {", values, "}")
        if self.plan.runs_the_tool and not self.plan.uses_real_home:
            yield _EMPTY_HOME
            env = dict.fromkeys(PATHS_INTO_HOME) | env
        removed = [string(name) for name, value in env.items() if value is None]
        if removed:
            yield bracketed("for name in [", removed, "]:") + "\n    os.environ.pop(name, None)"
        if values:
            yield "os.environ.update(settings)"

    def import_lines(self, module: str, name: str) -> Iterator[str]:
        """Import one of the tool's modules. That must wait until its files and environment are there."""
        if self.plan.env.get("PYTHONPATH"):
            yield 'sys.path[:0] = os.environ["PYTHONPATH"].split(os.pathsep)'
        yield self.code.import_line(module or "builtins", name)

    def split_actions(self) -> tuple[list[Action], list[Action]]:
        """Return the actions that come before the tool starts, and the others."""
        actions = self.plan.actions
        return actions[: self.plan.before_start], actions[self.plan.before_start :]

    def action_block(self, action: Action) -> str:
        step = action.step
        lines = []
        if step.kind:
            lines.append(f"step({string(action.label)})")
        for name, text in step.files.items():
            lines.append(bracketed("write(", [string(name), self.code.text(text)], ")"))
        if step.kind:
            lines += self.connection_lines(action)
            lines.append(self._sending(action))
            lines += _check_lines(action.check)
            lines += map(self._save_line, action.saves)
        return "\n".join(lines)

    def connection_lines(self, action: Action) -> list[str]:
        """Write what must be opened before an action can be sent."""
        return []

    def _sending(self, action: Action) -> str:
        step = action.step
        code = self._call(step, reads_reply=action.reads_reply)
        if action.job:
            job = action.job
            asking = self._repeated_until(self._call(job.step, reads_reply=True), job.step.until)
            following = "\n".join([*map(self._save_line, job.saves), asking])
            code += f"\nif {_value_of(job.when, may_be_missing=True)}:\n{_indented(following)}"
        code = self._repeated_until(code, step.until)
        if step.repeat > 1:
            if action.check_each:
                code = "\n".join([code, *_check_lines(action.check_each)])
            return f"for _ in range({step.repeat}):\n{_indented(code)}"
        return code

    def _call(self, step: Step, *, reads_reply: bool) -> str:
        if step.run is None:
            code = self.tool_call(step, reads_reply=reads_reply)
        else:
            arguments = [bracketed("[", list(map(self.code.text, variables.split_command(step.run))), "]")]
            if step.stdin:
                arguments.append(self.code.text(step.stdin))
            code = bracketed("run(", arguments, ")")
        return f"reply = {code}"

    def _repeated_until(self, code: str, condition: str | None) -> str:
        if condition is None:
            return code
        turn = f"{code}\nif {_value_of(condition, may_be_missing=True)}:\n    break"
        return f"for _ in attempts({self.plan.attempts}, {PAUSE_SECONDS}):\n{_indented(turn)}"

    def _save_line(self, saved: Saved) -> str:
        code = _value_of(saved.expression, may_be_missing=False)
        if saved.expression in ("stdout", "stderr", "text"):
            code += r'.rstrip("\r\n")'
        if not saved.may_be_empty:
            code = f"found({code})"
        return f"{saved.name} = {code}{saved.comment}"

    def setting(self, text: str) -> str:
        """Return one of the executor's own keys, and note the variables that it uses."""
        text = for_the_reader(text, self.plan.view)
        self.references += variables.references(text)
        return text

    def python_name(self) -> str:
        """Return the executor's `target` or `app`."""
        name = self.config.python_source or ""
        if "${" in name:
            raise NoScript("the name of the tool's Python module has a variable in it")
        return name


class _ToolScriptWriter(_ScriptWriter):
    """Writes a script that imports the tool, and calls its functions."""

    helpers = python_helpers.FOR_PYTHON
    run_main = "main()"

    def opening_lines(self, required: Mapping[str, str]) -> Iterator[str]:
        yield from super().opening_lines(required)
        names = [string(re.split("[.:]", name)[-1]) for name in self.config.refusal_classes]
        yield bracketed("REFUSALS = [", names, "]") + "  # Any other exception is a crash."
        yield "runner = asyncio.Runner()"

    def programs(self) -> list[str]:
        module = self.python_name().partition(":")[0]
        return [f"Python 3.11 or later that can import `{module}`"]

    def body(self) -> str:
        early, late = self.split_actions()
        module, has_factory, factory = self.python_name().partition(":")
        if has_factory:
            opening = [*self.import_lines(module, "module"), f"tools = open_tools({attribute('module', factory)})"]
        else:
            opening = list(self.import_lines(module, "tools"))
        blocks = [*map(self.action_block, early), "\n".join(opening), *map(self.action_block, late)]
        return "def main():\n" + _indented("\n\n".join(blocks))

    def tool_call(self, step: Step, *, reads_reply: bool) -> str:
        arguments = [self.code.tool_function(step), *self.code.arguments(step.args)]
        if reads_reply:
            return bracketed("as_reply(call(", arguments, "))")
        return bracketed("call(", arguments, ")")


class _McpScriptWriter(_ScriptWriter):
    """Writes a script that uses the client of the official MCP SDK."""

    helpers = python_helpers.FOR_MCP
    run_main = "asyncio.run(main())"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        # For a server with a `url`: the name of the client for each role and its headers.
        self._clients: dict[tuple[str | None, str], str] = {}

    def programs(self) -> list[str]:
        programs = ["Python with version 2 of the package `mcp`"]
        if self.config.python_source:
            programs.append(f"the module `{self.python_name().partition(':')[0]}`")
        elif self.config.server_command:
            program = variables.split_command(self.config.server_command)[0]
            programs.append("the server's own packages" if program == "${python}" else program_name(program))
        return programs

    def body(self) -> str:
        early, late = self.split_actions()
        blocks = list(map(self.action_block, early))
        if self.config.speaks_http:
            self.references.insert(0, ADDRESS)
            context = "AsyncExitStack() as stack"
        else:
            blocks.append("\n".join(self._server_lines()))
            context = "Client(server, cache=None) as client"
        calls = "\n\n".join(map(self.action_block, late))
        blocks.append(f"async with {context}:\n{_indented(calls)}")
        return "async def main():\n" + _indented("\n\n".join(blocks))

    def _server_lines(self) -> Iterator[str]:
        if self.config.python_source:
            module, _, name = self.python_name().partition(":")
            server = attribute("module", name)
            yield from self.import_lines(module, "module")
            in_a_new_process = f"import importlib; {self.code.import_line(module, 'module')}; {server}"
            yield bracketed("server = open_server(", [server, string(in_a_new_process)], ")")
            return
        words = variables.split_command(self.config.server_command)
        program, *arguments = [self.code.text(self.setting(word)) for word in words]
        members = [f"command={program}", bracketed("args=[", arguments, "]"), "env=dict(os.environ)"]
        yield bracketed("server = StdioServerParameters(", members, ")")

    def connection_lines(self, action: Action) -> list[str]:
        if not self.config.speaks_http:
            return []
        steps = [action.step]
        if action.job:
            steps.append(action.job.step)
        lines = []
        for step in steps:
            key = (step.role, self._headers(step))
            if step.run is None and key not in self._clients:
                self._clients[key] = f"client{len(self._clients) + 1}" if self._clients else "client"
                lines.append(f"{self._clients[key]} = await connect(stack, {self._headers(step)})")
        return lines

    def _headers(self, step: Step) -> str:
        items = [f"{string(name)}: {self.code.text(value)}" for name, value in step.headers.items() if value]
        if isinstance(step.basic_auth, str):
            login = f"({self.code.text(step.basic_auth)}).encode()"
            items.append(f'"Authorization": "Basic " + base64.b64encode({login}).decode()')
        return bracketed("{", items, "}")

    def tool_call(self, step: Step, *, reads_reply: bool) -> str:
        client = self._clients.get((step.role, self._headers(step)), "client")
        return f"await call({self.code.mcp_request(step, client)})"


def _check_lines(check: Check) -> Iterator[str]:
    if check.status:
        yield f"expect(reply, {check.status})"
    elif check.may_be_error:
        yield 'expect(reply, "ok", "refused")'
    elif check.is_error:
        yield 'expect(reply, "refused")'
    else:
        yield 'expect(reply, "ok")'
    for condition in check.must_hold:
        failure = f"raise RuntimeError({string(f'expected {condition}')})"
        yield f"if not {_value_of(condition, may_be_missing=True)}:\n    {failure}"
    for condition in check.must_not_hold:
        failure = 'raise RuntimeError("the reply reports an error")'
        yield f"if {_value_of(condition, may_be_missing=True)}:\n    {failure}"


def _value_of(expression: str, *, may_be_missing: bool) -> str:
    """Write the code that gives an expression's value for `reply`. Raises `NoScript`."""
    if _PATH.fullmatch(expression) and not may_be_missing:
        return _subscripts(expression)
    regex_call = _REGEX_CALL.fullmatch(expression)
    if regex_call:
        matches = f"re.finditer({string(regex_call['pattern'])}, {_subscripts(regex_call['path'])}, re.MULTILINE)"
        return f"next((match[1] for match in {matches}), None)"
    if re.search(r"\bregex *\(", expression):
        raise NoScript(f"Python's JMESPath cannot evaluate `{expression}`")
    return f"search({string(expression)}, reply)"


def _subscripts(path: str) -> str:
    """Write `json.items[0]` as `reply["json"]["items"][0]`."""
    code = "reply"
    for part in _PATH_PART.finditer(path):
        code += f'["{part[0]}"]' if part["name"] else part[0]
    return code


def _indented(code: str) -> str:
    return indent(code, "    ")


def _names_in(code: str) -> set[str]:
    return set(_NAME_IN_CODE.findall(code))


@cache
def _names_in_helper(source: str) -> frozenset[str]:
    return frozenset(_names_in(source))
