"""Checks on single values. The model names one in `Meta(extra={"check": …})`."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from refusals.catalog import messages, variables
from refusals.diagnostics import Finding, Location, choose, error

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
_LONGEST_NAME = 200
# A chain of plain names is always valid, and spares most readers the import of jmespath.
_PLAIN_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*|\[\d{1,9}\])*", re.ASCII)
REPLY_MEMBERS = ("status", "text", "json", "headers", "stdout", "stderr")

Check = Callable[[Any, Location], Iterator[Finding]]


def is_safe_path(name: str) -> bool:
    """Whether a relative path stays inside its folder on every system."""
    return not re.search(r"^$|^/|/$|^[A-Za-z]:|[\\\0]|(^|/)\.\.(/|$)|(^|/)\.$", name)


def name(text: str, where: Location) -> Iterator[Finding]:
    if not NAME.fullmatch(text) or len(text) > _LONGEST_NAME:
        legal = re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip("_.-")[:_LONGEST_NAME] or "some_name"
        fix = f'use up to {_LONGEST_NAME} letters, digits, _ . and -, such as "{legal}". A `code` can be any text.'
        yield error("invalid_name", where, f'"{text}" cannot be a name, because a name is part of a URL', fix)


def _words(text: str, where: Location) -> Iterator[Finding]:
    if not text.strip():
        yield error("invalid_value", where, "this text is empty", "write the words, or remove the key.")


def _reason(text: str, where: Location) -> Iterator[Finding]:
    if text.strip().lower() in ("", "true", "false", "yes", "no"):
        fix = "say why it cannot be run, or remove `skip` to run it."
        yield error("invalid_value", where, f'`skip` takes a reason, not "{text}"', fix)


def _message(text: str, where: Location) -> Iterator[Finding]:
    if not any(character.isalnum() for piece in messages.split(text)[0] for character in piece):
        fix = "write the words around the placeholders, or use `contains`."
        yield error("invalid_value", where, "this message has no literal words, so it would match any reply", fix)


def _uri(text: str, where: Location) -> Iterator[Finding]:
    if not text or re.search(r'[\s<>"\\\x00-\x1f]|\$\{', text):
        fix = "write a URI or URN, with no spaces and no variables."
        yield error("invalid_value", where, f'"{text}" is not a URI', fix)


def _request(text: str, where: Location) -> Iterator[Finding]:
    if not re.fullmatch(r"([A-Z][A-Z-]*|\$\{[^}]*\}) +(/|https?://|\$\{)[^\n]*", text.strip()):
        fix = 'write a method in capitals, a space and a path, such as "POST /docs".'
        yield error("invalid_value", where, f'"{text}" is not a request line', fix)


def _args(value: Any, where: Location) -> Iterator[Finding]:
    if isinstance(value, str) and not variables.VARIABLE.fullmatch(value):
        fix = "write them as {name: value}, or as a list for positional ones."
        yield error("invalid_value", where, "`args` takes a mapping or a list, not text", fix)


def _command(command: str | tuple[str, ...], where: Location) -> Iterator[Finding]:
    try:
        if not variables.words(command):
            raise ValueError("it is empty")
    except ValueError as failure:
        fix = "quote it as you would in a shell, or write its words as a list."
        yield error("invalid_value", where, f"this command cannot be split into words: {str(failure).lower()}", fix)


def _files(files: dict[str, str], where: Location) -> Iterator[Finding]:
    for path in files:
        if not is_safe_path(path):
            fix = "use a relative path with forward slashes and no `..`."
            yield error("unsafe_path", where.find(path), f'"{path}" is not a file inside the example\'s folder', fix)


def _regex_fault(pattern: str, replacement: str = "") -> str | None:
    try:
        # Python only warns of [[:digit:]], which it does not read as a class.
        with warnings.catch_warnings(action="error"):
            re.compile(pattern).sub(replacement, "")
    except (re.error, Warning, IndexError, OverflowError, RecursionError) as failure:
        return str(failure)
    return None


def _code_regex(pattern: str, where: Location) -> Iterator[Finding]:
    if fault := _regex_fault(pattern) or (None if re.compile(pattern).groups else "it has no group"):
        fix = "write a Python regex in single quotes, with the code in group 1: '^(E[0-9]+):'."
        yield error("invalid_value", where, f"this regex cannot find a code: {fault}", fix)


def _redact(rules: dict[str, str], where: Location) -> Iterator[Finding]:
    for pattern, replacement in rules.items():
        if fault := _regex_fault(pattern, replacement):
            fix = "write a Python regex and its replacement, each in single quotes."
            yield error("invalid_value", where.find(pattern), f"this rule cannot be used: {fault}", fix)


def _expression(text: str, where: Location) -> Iterator[Finding]:
    if fault := _expression_fault(text):
        yield error("invalid_expression", where, f"{text.strip()!r} {fault[0]}", fault[1])


@lru_cache(maxsize=1024)
def _expression_fault(text: str) -> tuple[str, str] | None:
    if _PLAIN_PATH.fullmatch(text) and text.startswith(("json.", "json[")):
        return None
    import jmespath

    try:
        tree = jmespath.compile(text).parsed
    except (jmespath.exceptions.JMESPathError, RecursionError, ValueError) as failure:
        fix = "write 'text' in single quotes, `3` and `true` in backticks, and a dash as headers.\"x-id\"."
        return f"is not JMESPath: {str(failure).splitlines()[0].rstrip(':')}", fix
    return next(_misreadings(tree, at_root=True), None)


def _misreadings(node: Any, *, at_root: bool) -> Iterator[tuple[str, str]]:
    """Valid JMESPath that always gives null or false, and so would let `!=` or `!` pass for ever."""
    kind, children = node["type"], [child for child in node["children"] if isinstance(child, dict)]
    if kind == "field" and node["value"] in ("true", "false", "null"):
        yield f"reads {node['value']} as the name of a member", f"put it in backticks: `{node['value']}`."
    elif kind == "field" and at_root and node["value"] not in REPLY_MEMBERS:
        fix = f"start from one of {', '.join(REPLY_MEMBERS)}, as in json.{node['value']}. Text goes in 'single quotes'."
        yield f'reads "{node["value"]}", which a reply does not have', fix
    elif kind == "subexpression" and children[0]["type"] == "not_expression":
        yield "negates only the part before the dot", "write !(json.ok), with the parentheses."
    elif kind == "subexpression" and at_root and children[0].get("value") == "headers":
        header = str(children[1].get("value"))
        if children[1]["type"] == "field" and header != header.lower():
            yield "names a header with capitals", f'header names are lower case: headers."{header.lower()}".'
    elif kind == "function_expression":
        from jmespath.functions import Functions

        if node["value"] not in (known := sorted(vars(Functions)["FUNCTION_TABLE"])):
            yield f'calls "{node["value"]}", which JMESPath does not have', choose(node["value"], known, "functions")
    # These hand their first child's result, not the reply, to the others.
    narrows = kind in ("subexpression", "index_expression", "pipe") or kind.endswith("projection")
    for index, child in enumerate(children):
        yield from _misreadings(child, at_root=at_root and kind != "expref" and not (narrows and index))


CHECKS: dict[str, Check] = {
    "args": _args,
    "code_regex": _code_regex,
    "command": _command,
    "expression": _expression,
    "files": _files,
    "message": _message,
    "name": name,
    "reason": _reason,
    "redact": _redact,
    "request": _request,
    "uri": _uri,
    "words": _words,
}
