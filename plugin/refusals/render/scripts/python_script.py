"""Writes an example as a Python script, which calls the tool's functions or is a client of its MCP server.

An exception stops it, so a check is an `assert`.
"""

import re
from collections.abc import Iterator, Mapping
from textwrap import indent

from refusals.catalog import variables
from refusals.catalog.executor_config import LAST_REVISION_WITH_SESSIONS
from refusals.model.calls import Step
from refusals.render.curl import ADDRESS
from refusals.render.example_view import ExampleView
from refusals.render.python_code import PythonWriter, attribute, bracketed, import_lines, is_name, is_reserved, string
from refusals.render.scripts import python_expressions
from refusals.render.scripts.checks import Check
from refusals.render.scripts.plan import (
    EMPTY_HOME,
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

# The group finds each name that is no attribute and no keyword argument, outside strings and comments.
_NAME_IN_CODE = re.compile(r'"(?:[^"\\\n]|\\.)*"|#.*|\.\w+|\w+=|(\w+)')
_PLAIN_FOLDER = r"""if os.name == "posix" and re.search(r"[^\w./-]", tempfile.gettempdir()):
    tempfile.tempdir = "/tmp"  # A path that needs no quotes."""
_TOOLCHAINS = """\
os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())"""
_NOT_REFUSED = 'raise SystemExit("Stopped: the call was not refused.")'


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

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.config = plan.view.config
        self.code = PythonWriter({saved.name: saved.value for saved in plan.saves})
        self.references = plan.references()
        self.early = plan.actions[: plan.before_start]
        self.late = plan.actions[plan.before_start :]

    def body(self) -> str:
        """Write what reaches the tool, and the actions from then on."""
        raise NotImplementedError

    def tool_call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        """Write the lines that send a step, print its reply, and set what the expressions read.

        With `must_end_so`, they also stop unless the call ends as the check says. Otherwise it may also succeed.
        """
        raise NotImplementedError

    def programs(self) -> list[str]:
        """Return what must be installed."""
        raise NotImplementedError

    def script(self) -> Script:
        blocks = [*map(self.action_block, self.early), self.body()]
        required = required_variables(self.references)
        code = "\n\n".join(["\n".join(self._opening_lines(required)), *blocks])
        names = set(_NAME_IN_CODE.findall(code))
        imports = "\n".join(import_lines(names))
        programs = [name for name in self.programs() + command_names(self.plan) if name != PYTHON_PROGRAM]
        packages = {"jmespath": "the package `jmespath`", "to_jsonable_python": "the package `pydantic`"}
        programs += [package for name, package in packages.items() if name in names]
        return self.plan.script("python", needs_note(self.plan, programs, required), f"{imports}\n\n{code}")

    def _opening_lines(self, required: Mapping[str, str]) -> Iterator[str]:
        plan = self.plan
        if "catalog" in required:
            yield 'catalog = os.path.abspath(os.environ["catalog"])'
        if names := [string(name) for name in required if name != "catalog"]:
            yield f'assert all(map(os.environ.get, [{", ".join(names)}])), "Set the variables named above."'
        runs_commands = any(step.run for step in plan.steps)
        if runs_commands or "tmp" in self.references:
            yield _PLAIN_FOLDER
        yield "tmp = tempfile.mkdtemp()"
        yield f"os.chdir({self.code.text(plan.cwd or '${tmp}')})"
        # The values come first, because `${env.HOME}` in one of them means the real home.
        values = {name: self.code.text(value) for name, value in plan.env.items() if value is not None}
        removed = [name for name, value in plan.env.items() if value is None]
        if values and all(map(is_name, values)):
            yield bracketed("os.environ.update(", [f"{name}={code}" for name, code in values.items()], ")")
        elif values:
            yield bracketed("os.environ.update({", [f"{string(name)}: {code}" for name, code in values.items()], "})")
        if plan.runs_the_tool and not plan.uses_real_home:
            starts_programs = runs_commands or self.config.speaks_mcp
            if starts_programs:
                yield _TOOLCHAINS
            homes = [f"os.environ[{string(name)}]" for name in ("HOME", "USERPROFILE", "APPDATA") if name not in values]
            yield f"# {EMPTY_HOME}"
            yield " = ".join([*homes, "tempfile.mkdtemp()"])
            if starts_programs and "HOME" not in plan.env:
                yield f'Path.home().joinpath(".gitconfig").write_text("{GIT_IDENTITY}")'
            removed += [name for name in PATHS_INTO_HOME if name not in plan.env]
        if removed:
            yield bracketed("for name in [", list(map(string, removed)), "]:") + "\n    os.environ.pop(name, None)"

    def tool_import(self, module: str, attributes: str, name: str) -> tuple[list[str], str]:
        """Import an object of the tool's, once its files and environment are there. Also return the code for it."""
        lines = []
        if self.plan.env.get("PYTHONPATH"):
            lines.append('sys.path[:0] = os.environ["PYTHONPATH"].split(os.pathsep)')
        is_taken = attributes in self.code.saved or (attributes != name and is_reserved(attributes))
        if all(map(is_name, [*module.split("."), attributes])) and not is_taken:
            return [*lines, f"from {module} import {attributes}"], attributes
        owner = "module" if attributes else name
        return [*lines, self.code.import_line(module or "builtins", owner)], attribute(owner, attributes)

    def action_block(self, action: Action) -> str:
        step = action.step
        lines = []
        if step.kind:
            lines.append(f"print({string(f'== {action.label}')})")
        for name, text in step.files.items():
            path = f"Path(tmp, {string(name)})"
            if "/" in name:
                lines.append(f"{path}.parent.mkdir(parents=True, exist_ok=True)")
            lines.append(f'{path}.write_text({self.code.text(text)}, "utf-8", newline="")')
        if step.kind:
            lines += self.connection_lines(action)
            lines += self._sending_lines(action)
            lines += self._save_lines(action.saves)
        return "\n".join(lines)

    def connection_lines(self, action: Action) -> list[str]:
        """Write what must be opened before an action can be sent."""
        return []

    def _sending_lines(self, action: Action) -> list[str]:
        step = action.step
        if step.repeat == 1:
            return self._checked_send(action, action.check)
        if action.check == action.check_each:
            return _block(f"for _ in range({step.repeat}):", self._checked_send(action, action.check))
        earlier = self._checked_send(action, action.check_each)
        if step.repeat > 2:
            earlier = _block(f"for _ in range({step.repeat - 1}):", earlier)
        return [*earlier, *self._checked_send(action, action.check)]

    def _checked_send(self, action: Action, check: Check | None) -> list[str]:
        """Send a step once, with its job and its `until`. With no `check`, the tool may accept it or refuse it."""
        step, job, expressions = action.step, action.job, action.expressions
        outcome = check or action.check
        # Where several replies come, any but the last may differ from it.
        is_last = check is not None and not (job or step.until)
        turn = self._call(step, outcome, expressions, must_end_so=is_last)
        if job:
            asking = self._until(self._call(job.step, outcome, expressions, must_end_so=False), job.step.until)
            preparation, condition = python_expressions.condition(job.when)
            turn += [*preparation, *_block(f"if {condition}:", [*self._save_lines(job.saves), *asking])]
        lines = self._until(turn, step.until)
        if check and not is_last and (check.status or check.is_error):
            lines.append("assert refused")
        for expression in check.must_hold if check else ():
            lines.append(f"assert {python_expressions.value(expression)}")
        for expression in check.must_not_hold if check else ():
            preparation, condition = python_expressions.condition(expression)
            lines += [*preparation, f"assert not {condition}"]
        return lines

    def _call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        if step.run is None:
            return self.tool_call(step, check, expressions, must_end_so=must_end_so)
        words = bracketed("[", list(map(self.code.text, variables.split_command(step.run))), "]")
        options = [f"input={self.code.text(step.stdin or '')}", "capture_output=True", 'encoding="utf-8"']
        lines = [bracketed("result = subprocess.run(", [words, *options], ")"), "print(result.stdout + result.stderr)"]
        if must_end_so or not check.status:
            lines.append(f"assert result.returncode == {check.status or 0}")
        else:
            lines.append(f"refused = result.returncode == {check.status}")
        members = {"status": "result.returncode", "stdout": "result.stdout", "stderr": "result.stderr"}
        members["text"] = "result.stdout + result.stderr"
        return lines + python_expressions.reply_lines(expressions, members, json_in="result.stdout")

    def _until(self, lines: list[str], expression: str | None) -> list[str]:
        if expression is None:
            return lines
        preparation, condition = python_expressions.condition(expression)
        turn = [*lines, *preparation, *_block(f"if {condition}:", ["break"]), f"time.sleep({PAUSE_SECONDS})"]
        giving_up = _block("else:", ['raise SystemExit("Stopped: gave up waiting.")'])
        return _block(f"for _ in range({self.plan.attempts}):", turn) + giving_up

    def _save_lines(self, saves: tuple[Saved, ...]) -> Iterator[str]:
        for saved in saves:
            code = python_expressions.value(saved.expression)
            if saved.expression in ("stdout", "stderr", "text"):
                code += r'.rstrip("\r\n")'
            yield f"{saved.name} = {code}"
        if names := [saved.name for saved in saves if not saved.may_be_empty]:
            yield "assert " + " and ".join(f'{name} not in (None, "", [])' for name in names)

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
    """Writes a script that imports the tool, and calls its functions as the verified run had to."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._forms = plan.view.python_forms
        self._every_form = {form for forms in self._forms.values() for form in forms}
        # What stands in `except`, and the statements that import it.
        self._refusals: list[str] = []
        self._imports: list[str] = []
        generated = sorted(form.removeprefix("raises ") for form in self._every_form if form.startswith("raises "))
        for name in self.config.refusal_classes:
            for each in (generated or ["refusals.Refused"]) if name in ("Refused", "refusals.Refused") else [name]:
                self._import_refusal(each)

    def _import_refusal(self, dotted_name: str) -> None:
        module, _, name = dotted_name.rpartition(":" if ":" in dotted_name else ".")
        if not all(map(is_name, filter(None, [*module.split("."), *name.split(".")]))):
            raise NoScript("one of the names in `refuses_with` cannot be imported by a statement")
        if name in self._refusals or "." in name:
            self._imports.append(f"import {module}")
            name = f"{module}.{name}"
        elif module:
            self._imports.append(f"from {module} import {name}")
        self._refusals.append(name)

    def programs(self) -> list[str]:
        return [f"Python that can import `{self.python_name().partition(':')[0]}`"]

    def body(self) -> str:
        module, _, factory = self.python_name().partition(":")
        imports, tools = self.tool_import(module, factory, "tools")
        forms = self._forms.get("", ())
        if factory and "instance" not in forms:
            tools = f"await {tools}()" if "await" in forms else f"{tools}()"
        code = "\n\n".join(map(self.action_block, self.late))
        if "except " in code:
            imports += self._imports
        statement = next((form for form in forms if form.endswith("with")), None)
        if statement:
            code = f"{statement} {tools} as tools:\n{_indented(code)}"
        elif tools != "tools":
            code = f"tools = {tools}\n\n{code}"
        if self._every_form & {"await", "async for", "async with"}:
            code = _in_main(code)
        return "\n".join([*imports, code])

    def tool_call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        forms = self._forms.get(step.tool or "", ())
        call = bracketed(f"{self.code.tool_function(step)}(", self.code.arguments(step.args), ")")
        if "await" in forms:
            call = f"await {call}"
        if "async for" in forms:
            call = f"[item async for item in {call}]"
        if "for" in forms:
            call = f"list({call})"
        may_raise = check.is_error or check.may_be_error
        must_raise = must_end_so and check.is_error
        lines = [f"print({call})"]
        if expressions and not must_raise:
            members = {"json": "data", "text": "json.dumps(data, ensure_ascii=False)"}
            if "object" in forms:
                call = f"to_jsonable_python({call}, fallback=vars)"
            lines = [f"data = {call}", "print(data)", *python_expressions.reply_lines(expressions, members)]
        if not may_raise:
            return lines
        members = {"json": self._refusal_data(expressions), "text": "str(refusal)"}
        refused = ["print(refusal)", *python_expressions.reply_lines(expressions, members)]
        if not must_end_so and (step.until or self.config.poll):
            lines.append("refused = False")
            refused.append("refused = True")
        classes = self._refusals[0] if len(self._refusals) == 1 else bracketed("(", self._refusals, ")")
        lines = _block("try:", lines) + _block(f"except {classes} as refusal:", refused)
        # Inside `try`, a tool that refuses with SystemExit would catch this too.
        return lines + _block("else:", [_NOT_REFUSED]) if must_raise else lines

    def _refusal_data(self, expressions: list[str]) -> str:
        ours = 'refusal.tool_result(structured=True)["structuredContent"]'
        names = dict.fromkeys(re.findall(r"\bjson\.(\w+)", " ".join(expressions)))
        attributes = ", ".join(f'"{name}": getattr(refusal, "{name}", None)' for name in names)
        theirs = f"to_jsonable_python({{{attributes}}}, fallback=vars)"
        if set(self.config.refusal_classes) <= {"Refused", "refusals.Refused"}:
            return ours
        return f'{ours} if hasattr(refusal, "tool_result") else {theirs}'


class _McpScriptWriter(_ScriptWriter):
    """Writes a script that uses the client of the official MCP SDK."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        # For a server with a `url`: the name of the client for each role and its headers.
        self._clients: dict[tuple[str | None, str], str] = {}
        self._options = "cache=None"
        if self.config.mcp_revision and self.config.mcp_revision <= LAST_REVISION_WITH_SESSIONS:
            self._options += ', mode="legacy"'

    def programs(self) -> list[str]:
        programs = ["Python with version 2 of the package `mcp`"]
        if self.config.python_source:
            programs.append(f"the module `{self.python_name().partition(':')[0]}`")
        elif self.config.server_command:
            program = variables.split_command(self.config.server_command)[0]
            programs.append("the server's own packages" if program == "${python}" else program_name(program))
        return programs

    def body(self) -> str:
        if self.config.speaks_http:
            self.references.insert(0, ADDRESS)
            opening, context = [], "AsyncExitStack() as stack"
        else:
            opening, context = self._server_lines(), f"Client(server, {self._options}) as client"
        calls = "\n\n".join(map(self.action_block, self.late))
        return "\n".join([*opening, _in_main(f"async with {context}:\n{_indented(calls)}")]).lstrip()

    def _server_lines(self) -> list[str]:
        if not self.config.python_source:
            words = variables.split_command(self.config.server_command)
            program, *arguments = [self.code.text(self.setting(word)) for word in words]
            members = [f"command={program}", bracketed("args=[", arguments, "]"), "env=dict(os.environ)"]
            return [f"server = StdioServerParameters({', '.join(members)})"]
        module, _, name = self.python_name().partition(":")
        imports, app = self.tool_import(module, name, "app")
        start = f"import importlib; {imports[-1]}; app = {app}; (app if hasattr(app, 'run') else app())"
        return [
            *imports,
            f'server = {app}() if isinstance({app}, type) or not hasattr({app}, "run") else {app}',
            "if not isinstance(server, MCPServer | Server):  # A server of another library needs its own process.",
            f"    code = {string(start + '.run(show_banner=False)')}",
            '    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}',
            '    server = StdioServerParameters(command=sys.executable, args=["-c", code], env=env)',
        ]

    def connection_lines(self, action: Action) -> list[str]:
        if not self.config.speaks_http:
            return []
        lines = []
        for step in [action.step, *([action.job.step] if action.job else [])]:
            key = (step.role, self._headers(step))
            if step.run is None and key not in self._clients:
                self._clients[key] = f"client{len(self._clients) + 1}" if self._clients else "client"
                lines += [
                    f"http = await stack.enter_async_context(httpx2.AsyncClient(headers={key[1]}, timeout=60))",
                    'transport = streamable_http_client(os.environ["API_URL"], http_client=http)',
                    f"{self._clients[key]} = await stack.enter_async_context(Client(transport, {self._options}))",
                ]
        return lines

    def _headers(self, step: Step) -> str:
        items = [f"{string(name)}: {self.code.text(value)}" for name, value in step.headers.items() if value]
        if isinstance(step.basic_auth, str):
            login = f"({self.code.text(step.basic_auth)}).encode()"
            items.append(f'"Authorization": "Basic " + base64.b64encode({login}).decode()')
        return bracketed("{", items, "}")

    def tool_call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        client = self._clients.get((step.role, self._headers(step)), "client")
        call = f"await {self.code.mcp_request(step, client)}"
        tells = not must_end_so and bool(step.until or self.config.poll)
        if check.status and must_end_so:
            lines = [f"print({call})", _NOT_REFUSED]
        else:
            lines = [f"result = {call}", *self._result_lines(step, expressions)]
        if step.tool is not None and not check.status and not check.may_be_error:
            if not check.is_error:
                lines.append("assert not result.is_error")
            elif must_end_so:
                lines.append("assert result.is_error")
            elif tells:
                lines.append("refused = result.is_error")
        if not check.status:
            return lines
        members = {"status": "error.code", "text": "error.message", "json": "error.data"}
        failed = ['print("JSON-RPC error", error.code, error.message)', f"assert error.code == {check.status}"]
        failed += python_expressions.reply_lines(expressions, members)
        if tells:
            lines.append("refused = False")
            failed.append("refused = True")
        return _block("try:", lines) + _block("except MCPError as error:", failed)

    def _result_lines(self, step: Step, expressions: list[str]) -> list[str]:
        if step.tool is None and step.resource is None:
            data = 'result.model_dump(mode="json", by_alias=True, exclude_unset=True)'
            if "send_request(" in self.code.mcp_request(step):
                data = "result"
            members = {"json": data, "text": f"json.dumps({data})"}
            return ["print(result)", *python_expressions.reply_lines(expressions, members)]
        parts = "result.content" if step.resource is None else "result.contents"
        if not expressions:
            return [f'print(*(getattr(part, "text", part) for part in {parts}))']
        members = {"text": "text"}
        if step.resource is None:
            members["json"] = 'result.structured_content or (result.meta or {}).get("refusals/refusal")'
        lines = [f'text = "\\n".join(part.text for part in {parts} if hasattr(part, "text"))', "print(text)"]
        return lines + python_expressions.reply_lines(expressions, members, json_in="text")


def _block(head: str, lines: list[str]) -> list[str]:
    return [head, *map(_indented, lines)]


def _in_main(code: str) -> str:
    return f"\nasync def main():\n{_indented(code)}\n\nasyncio.run(main())"


def _indented(code: str) -> str:
    return indent(code, "    ")
