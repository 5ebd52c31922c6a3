"""Writes one call of the `python` or `mcp` executor as a Python statement, for the fold "As Python"."""

import re

from msgspec import Struct

from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.calls import Call
from refusals.render.scripts.python_code import PythonWriter, bracketed, import_line
from refusals.render.scripts.python_helpers import IMPORTS

_NAMES_TO_IMPORT = re.compile(
    r"\b(os(?=\.environ|\.getcwd)|importlib(?=\.import_module)|sys(?=\.executable)|Request(?=\[)|TypeAdapter(?=\())"
)


class PythonCall(Struct, frozen=True):
    """A call to copy. `note` says where the object that it is called on comes from."""

    code: str
    note: str = ""


def python_call(call: Call, config: ExecutorConfig) -> PythonCall | None:
    """Write a call as Python. Commands, and the calls of other executors, give None."""
    if call.kind in ("run", None) or not (config.calls_functions or config.speaks_mcp):
        return None
    writer = PythonWriter({}, stands_alone=True)
    if config.speaks_mcp:
        note = "`client` is a connected `Client` of the package `mcp`."
        return PythonCall(_with_imports(f"await {writer.mcp_request(call)}"), note)
    code = bracketed(f"{writer.tool_function(call)}(", writer.arguments(call.args), ")")
    target = str(config.python_source)
    if ":" in target:
        return PythonCall(_with_imports(code), f"`tools` comes from `{target}`.")
    return PythonCall(_with_imports(f"{import_line(target, 'tools')}\n\n{code}"))


def _with_imports(code: str) -> str:
    imports = [IMPORTS[name] for name in dict.fromkeys(_NAMES_TO_IMPORT.findall(code))]
    return "\n".join([*imports, code])
