"""Writes values, and the calls of the `python` and `mcp` executors, as Python source."""

import builtins
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from textwrap import indent
from typing import Any

from msgspec import UNSET, Struct

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.calls import Call, Step
from refusals.model.diagnostics import visible
from refusals.render import rewriting
from refusals.util.json_values import to_json

_WIDTH = 72
_WIDTH_IN_A_SCRIPT = 108
# The modules that written code may use, and then its other names by their module.
_STANDARD = ("asyncio", "base64", "contextlib", "importlib", "json", "os", "re", "site", "subprocess", "sys")
_MODULES = (*_STANDARD, "tempfile", "time", "httpx2", "jmespath")
_NAMES = {
    "contextlib": ("AsyncExitStack",),
    "pathlib": ("Path",),
    "mcp": ("Client", "MCPError", "StdioServerParameters"),
    "mcp.client.streamable_http": ("streamable_http_client",),
    "mcp.server": ("MCPServer", "Server"),
    "mcp_types": ("Request",),
    "pydantic": ("TypeAdapter",),
    "pydantic_core": ("to_jsonable_python",),
}
# The code for each built-in variable. A script has set these names, and a call that stands alone cannot use them.
_IN_A_SCRIPT = {"tmp": "tmp", "python": "sys.executable", "catalog": "catalog"}
_STANDING_ALONE = _IN_A_SCRIPT | {"tmp": "os.getcwd()", "catalog": 'os.environ["catalog"]'}
# The names that a script itself uses.
_RESERVED = re.compile(
    r"catalog|tmp|tools|module|app|main|server|stack|http|transport|client\d*|result|data|text|refusal|refused|error"
    r"|holds|status|stdout|stderr|code|env|_"
)


def is_reserved(name: str) -> bool:
    """Tell whether a saved variable cannot have this name in a script."""
    if name == "id":
        # The commonest name of all, and no script calls the built-in function.
        return False
    return keyword.iskeyword(name) or hasattr(builtins, name) or bool(import_lines([name]) or _RESERVED.fullmatch(name))


def import_lines(names: Collection[str]) -> list[str]:
    """Write the statements that import those of the names that need it."""
    lines = [f"import {module}" for module in _MODULES if module in names]
    for module, members in _NAMES.items():
        if used := [member for member in members if member in names]:
            lines.append(f"from {module} import {', '.join(used)}")
    return lines


def is_name(text: str) -> bool:
    """Tell whether the text can be written as a keyword argument, an attribute or a module's name."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def string(text: str) -> str:
    """Write text as a string on one line. Each escape of JSON means the same in Python."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return visible(to_json(text))


def one_line(text: str) -> str:
    """Write a text so that it cannot end the comment that it stands in."""
    return visible(text).replace("\n", " ")


def bracketed(opening: str, items: Sequence[str], closing: str, width: int = _WIDTH_IN_A_SCRIPT) -> str:
    """Write items on one line if they fit, and otherwise one a line."""
    line = opening + ", ".join(items) + closing
    if not items or (len(line) <= width and "\n" not in line):
        return line
    inside = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opening}{inside}\n{closing}"


def attribute(owner: str, dotted_name: str) -> str:
    """Write the code that reads an attribute, such as `tools.notes.add`."""
    for name in dotted_name.split("."):
        if is_name(name):
            owner = f"{owner}.{name}"
        elif name:
            owner = f"getattr({owner}, {string(name)})"
    return owner


class PythonWriter:
    """Writes values that may hold variables. `saved` has each saved one's value in the verified run, if it is known."""

    def __init__(self, saved: Mapping[str, Any], *, stands_alone: bool = False) -> None:
        self.saved = saved
        self._built_in = _STANDING_ALONE if stands_alone else _IN_A_SCRIPT
        self.bracketed = partial(bracketed, width=_WIDTH) if stands_alone else bracketed
        # The names that a call which stands alone must import.
        self.imported: set[str] = set()

    def import_line(self, module: str, name: str) -> str:
        """Write the statement that imports a module under another name."""
        if all(map(is_name, module.split("."))):
            return f"import {module} as {name}"
        self.imported.add("importlib")
        return f"{name} = importlib.import_module({string(module)})"

    def value(self, value: Any) -> str:
        """Write JSON data. A variable that is alone in a text keeps its type."""
        if isinstance(value, str):
            alone = rewriting.lone_reference(value)
            if alone is None:
                return self.text(value)
            return self._variable(alone)
        if isinstance(value, dict):
            return self.bracketed("{", [f"{string(name)}: {self.value(item)}" for name, item in value.items()], "}")
        if isinstance(value, list | tuple):
            return self.bracketed("[", [self.value(item) for item in value], "]")
        return repr(value)

    def text(self, text: str) -> str:
        """Write the code that gives a text, with its variables filled in."""
        if "${" not in text:
            return string(text)
        pieces = []
        literal = ""
        # `split` puts each reference at an odd position, and None there for the escape `$${`.
        for position, part in enumerate(variables.VARIABLE.split(text)):
            if position % 2 == 0:
                literal += part
            elif part is None:
                literal += "${"
            else:
                pieces += [string(literal), self._variable_as_text(part)]
                literal = ""
        pieces.append(string(literal))
        return " + ".join(piece for piece in pieces if piece != '""')

    def tool_function(self, call: Call) -> str:
        """Write the function that a `tool` step of the `python` executor calls."""
        name = call.tool or ""
        if "${" in name:
            return f"getattr(tools, {self.text(name)})"
        return attribute("tools", name)

    def arguments(self, arguments: dict[str, Any] | list[Any] | str) -> list[str]:
        """Write the arguments of that function."""
        if isinstance(arguments, str):
            is_list = isinstance(self.saved.get(rewriting.lone_reference(arguments) or ""), list)
            return [("*" if is_list else "**") + self.value(arguments)]
        if not isinstance(arguments, dict):
            return [self.value(item) for item in arguments]
        if not all(map(is_name, arguments)):
            return [f"**{self.value(arguments)}"]
        return [f"{name}={self.value(item)}" for name, item in arguments.items()]

    def mcp_request(self, call: Call, client: str = "client") -> str:
        """Write the call of the MCP SDK's client that sends a step. It must still be awaited."""
        if call.tool is not None:
            return self.bracketed(f"{client}.call_tool(", [self.text(call.tool), self.value(call.args)], ")")
        if call.resource is not None:
            return f"{client}.read_resource({self.text(call.resource)})"
        if call.method == "tools/list" and not call.args:
            return f"{client}.list_tools()"
        self.imported.update(("Request", "TypeAdapter"))
        members = [f"method={self.text(call.method or '')}", f"params={self.value(call.args)}"]
        request = self.bracketed("Request[dict, str](", members, ")")
        return self.bracketed(f"{client}.session.send_request(", [request, "TypeAdapter(dict)"], ")")

    def _variable(self, reference: str) -> str:
        if variables.is_predefined(reference):
            self.imported.add("sys" if reference == "python" else "os")
        from_environment = variables.ENV.fullmatch(reference)
        if from_environment and from_environment["default"] is None:
            return f"os.environ[{string(from_environment['name'])}]"
        if from_environment:
            return f"(os.environ.get({string(from_environment['name'])}) or {string(from_environment['default'])})"
        if variables.is_port(reference) and reference not in self.saved:
            return f"int(os.environ[{string(reference)}])"
        return self._built_in.get(reference, reference.replace("-", "_"))

    def _variable_as_text(self, reference: str) -> str:
        code = self._variable(reference)
        value = self.saved.get(reference, UNSET)
        if isinstance(value, str) or reference in self._built_in or reference.startswith("env."):
            return code
        if value is UNSET or type(value) is int:
            return f"str({code})"
        return f"json.dumps({code}, ensure_ascii=False)"


class PythonCall(Struct, frozen=True):
    """A call to copy. `note` says where the object that it is called on comes from."""

    code: str
    note: str = ""


def python_call(step: Step, config: ExecutorConfig) -> PythonCall:
    """Write a call of the `python` or `mcp` executor as Python."""
    writer = PythonWriter({}, stands_alone=True)
    note = opening = ""
    target = str(config.python_source)
    if config.speaks_mcp:
        code = f"await {writer.mcp_request(step)}"
        note = "`client` is a connected `Client` of the package `mcp`."
    else:
        code = writer.bracketed(f"{writer.tool_function(step)}(", writer.arguments(step.args), ")")
        if ":" in target:
            note = f"`tools` comes from `{target}`."
        else:
            opening = f"{writer.import_line(target, 'tools')}\n\n"
    if step.until:
        code = f"# Call this again until {one_line(step.until)} is true.\n{code}"
    if step.repeat > 1:
        code = f"for _ in range({step.repeat}):\n{indent(code, '    ')}"
    imports = import_lines(writer.imported)
    return PythonCall("\n".join([*imports, opening + code]), note)
