"""Writes JMESPath expressions over a reply as Python. The script has a variable for each member that they read."""

import re
from collections.abc import Mapping

from refusals.catalog.expressions import reads_xml
from refusals.render.python_code import string
from refusals.render.scripts.plan import NoScript
from refusals.util.json_values import parse_json

_PATH = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[-?\d+\])*"
_PATH_PART = re.compile(r"(?P<name>[A-Za-z_]\w*)|\[-?\d+\]", re.ASCII)
_REGEX_CALL = re.compile(rf"regex\((?P<path>{_PATH}), *'(?P<pattern>[^']*)'\)", re.ASCII)
_COMPARISON = re.compile(rf"(?:(?P<path>{_PATH})|length\((?P<list>{_PATH})\)) == `(?P<value>[^`]*)`", re.ASCII)
# The variable for each member of a reply.
_VARIABLES = {"json": "data", "text": "text", "status": "status", "stdout": "stdout", "stderr": "stderr"}
# The group finds each name that starts a path, outside literals.
_FIRST_NAME = re.compile(r"`[^`]*`|'[^']*'|\.\w+|(\w+)")
# These raise an exception for a value of another type, where the verified run took the condition as false.
_MAY_RAISE = re.compile("[(<>]")


def reply_lines(expressions: list[str], members: Mapping[str, str], json_in: str = "") -> list[str]:
    """Set the variables that the expressions read. `json_in` is the code for a text that may be JSON.

    Raises `NoScript`.
    """
    for expression in filter(reads_xml, expressions):
        raise NoScript(f"Python's JMESPath cannot evaluate `{expression}`")
    read = _members_read(" ".join(expressions))
    codes = {_VARIABLES[name]: members.get(name, "None") for name in read}
    lines = [f"{variable} = {code}" for variable, code in codes.items() if variable != code]
    if json_in and "json" in read:
        lines += ["with contextlib.suppress(ValueError):", f"    data = data or json.loads({json_in})"]
    return lines


def _members_read(expression: str) -> list[str]:
    names = _FIRST_NAME.findall(expression)
    return [name for name in _VARIABLES if name in names]


def value(expression: str) -> str:
    """Write the code for an expression that must have a value, and so may raise. Raises `NoScript`."""
    if re.fullmatch(_PATH, expression, re.ASCII):
        return _subscripts(expression)
    if found := _COMPARISON.fullmatch(expression):
        expected = parse_json(found["value"])
        if isinstance(expected, str | int):
            subject = _subscripts(found["path"]) if found["path"] else f"len({_subscripts(found['list'])})"
            literal = string(expected) if isinstance(expected, str) else repr(expected)
            return f"{subject} {'is' if isinstance(expected, bool) else '=='} {literal}"
    if found := _REGEX_CALL.fullmatch(expression):
        return f"re.search({string(found['pattern'])}, {_subscripts(found['path'])}, re.MULTILINE)[1]"
    return _search(expression)


def condition(expression: str) -> tuple[list[str], str]:
    """Write a condition that may not apply to the reply: the lines that must come first, and then its code."""
    if not _MAY_RAISE.search(expression):
        return [], _search(expression)
    attempt = ["with contextlib.suppress(LookupError, TypeError, ValueError):", f"    holds = {value(expression)}"]
    return ["holds = False", *attempt], "holds"


def _search(expression: str) -> str:
    if re.search(r"\bregex *\(", expression):
        raise NoScript(f"Python's JMESPath cannot evaluate `{expression}`")
    members = ", ".join(f'"{name}": {_VARIABLES[name]}' for name in _members_read(expression))
    return f"jmespath.search({string(expression)}, {{{members}}})"


def _subscripts(path: str) -> str:
    """Write `json.items[0]` as `data["items"][0]`."""
    first, *parts = _PATH_PART.finditer(path)
    code = _VARIABLES.get(first[0], "None")
    for part in parts:
        code += f'["{part[0]}"]' if part["name"] else part[0]
    return code
