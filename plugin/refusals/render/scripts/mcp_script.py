"""Writes an example of the `mcp` executor as a Python script, which is a client of the server."""

from refusals.catalog import variables
from refusals.catalog.executor_config import LAST_REVISION_WITH_SESSIONS
from refusals.model.calls import Step
from refusals.render.curl import ADDRESS
from refusals.render.example_view import ExampleView
from refusals.render.python_code import bracketed, is_reserved, string
from refusals.render.scripts import python_expressions
from refusals.render.scripts.checks import Check
from refusals.render.scripts.plan import (
    Action,
    NoScript,
    Plan,
    Script,
    make_plan,
    program_name,
)
from refusals.render.scripts.python_script import NOT_REFUSED, ScriptWriter, block, in_main, indented


def mcp_script(view: ExampleView) -> Script:
    """Write the script of an example of the `mcp` executor. Raises `NoScript`."""
    for step_view in view.steps:
        if step_view.reply and step_view.reply.channel == "http":
            raise NoScript("its refusal is an HTTP status, which the MCP client does not pass on")
    poll = view.config.poll
    if poll and poll.step.method:
        raise NoScript("the MCP client cannot follow this server's tasks")
    return _McpScriptWriter(make_plan(view, is_reserved)).script()


class _McpScriptWriter(ScriptWriter):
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
        return "\n".join([*opening, in_main(f"async with {context}:\n{indented(calls)}")]).lstrip()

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
            lines = [f"print({call})", NOT_REFUSED]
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
        return block("try:", lines) + block("except MCPError as error:", failed)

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
