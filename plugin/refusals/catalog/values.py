"""Checks single values. A key chooses one of `CHECKS` with `keys.key(check=…)`."""

import re
from collections.abc import Callable, Iterator
from http import HTTPMethod
from typing import Any

from refusals.catalog import expressions, messages, variables
from refusals.model.diagnostics import Finding, Location, error
from refusals.util.urls import RequestLine

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")

_LONGEST_NAME = 200
ILLEGAL_IN_NAME = re.compile(r"[^A-Za-z0-9_.-]+")
_ILLEGAL_IN_URI = re.compile(r'[\s<>"\\\x00-\x1f]|\$\{')
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
# A variable may stand for the method, or for the start of the path.
_REQUEST_LINE = re.compile(r"(?P<method>[A-Z][A-Z-]*|\$\{[^}]*\}) +(?P<path_start>/|https?://|\$\{)[^\n]*")
_ROUTE = re.compile(r"[A-Z]+ /[^\s?#]*")
_UNSAFE_PATH = re.compile(
    r"""
    ^$ | /$ | (^|/)\.$  # names no file
    | ^/ | ^[A-Za-z]:  # absolute
    | (^|/)\.\.(/|$)  # leaves the folder
    | [\\\0]
    """,
    re.VERBOSE,
)

Check = Callable[[Any, Location], Iterator[Finding]]


def is_safe_path(path: str) -> bool:
    """Tell whether a relative path stays inside its folder on every system."""
    return not _UNSAFE_PATH.search(path)


def check_name(text: str, where: Location) -> Iterator[Finding]:
    """Check the name or an alias of an entry."""
    if NAME.fullmatch(text) and len(text) <= _LONGEST_NAME:
        return
    suggestion = ILLEGAL_IN_NAME.sub("-", text).strip("_.-")[:_LONGEST_NAME] or "some_name"
    fix = f'use up to {_LONGEST_NAME} letters, digits, _ . and -, such as "{suggestion}". A `code` can be any text.'
    yield error("invalid_name", where, f'"{text}" cannot be a name, because a name is part of a URL', fix)


def _check_words(text: str, where: Location) -> Iterator[Finding]:
    if not text.strip():
        yield error("invalid_value", where, "this text is empty", "write the words, or remove the key.")


def _check_skip_reason(text: str, where: Location) -> Iterator[Finding]:
    if text.strip().lower() in ("", "true", "false", "yes", "no"):
        fix = "say why it cannot be run, or remove `skip` to run it."
        yield error("invalid_value", where, f'`skip` takes a reason, not "{text}"', fix)


def _check_message(text: str, where: Location) -> Iterator[Finding]:
    literal_text = "".join(messages.split(text).pieces)
    if not any(character.isalnum() for character in literal_text):
        fix = "write the words around the placeholders, or use `contains`."
        yield error("invalid_value", where, "this message has no literal words, so it would match any reply", fix)


def _check_pointer(text: str, where: Location) -> Iterator[Finding]:
    unknown = [name for name in messages.placeholders(text) if name not in ("id", "url")]
    if unknown:
        fix = "use {id} for the entry's id, or {url} for the address of its Markdown version."
        yield error("invalid_value", where, f"`guide_pointer` has no value for {{{unknown[0]}}}", fix)
    elif _CONTROL_CHARACTER.search(text.strip()):
        message = "`guide_pointer` has a line break or another control character"
        yield error("invalid_value", where, message, "write it on one line.")


def _check_uri(text: str, where: Location) -> Iterator[Finding]:
    if not text or _ILLEGAL_IN_URI.search(text):
        fix = "write a URI or URN, with no spaces and no variables."
        yield error("invalid_value", where, f'"{text}" is not a URI', fix)


def _check_request(text: str, where: Location) -> Iterator[Finding]:
    if not _REQUEST_LINE.fullmatch(text.strip()):
        fix = 'write a method in capitals, a space and a path, such as "POST /docs".'
        yield error("invalid_value", where, f'"{text}" is not a request line', fix)


def _check_operation(text: str, where: Location) -> Iterator[Finding]:
    method, target = RequestLine.parse(text)
    if method.upper() in HTTPMethod.__members__ and target:
        is_valid = _ROUTE.fullmatch(text) is not None
    else:
        is_valid = bool(method) and not method.startswith("/") and "://" not in text
    if not is_valid or "${" in text or _CONTROL_CHARACTER.search(text):
        fix = 'write a tool\'s name, or a method in capitals and a path with no query, such as "POST /docs/{id}/send".'
        yield error("invalid_value", where, f'"{text}" is not an operation', fix)


def _check_login(text: str, where: Location) -> Iterator[Finding]:
    if ":" not in text and "${" not in text:
        fix = "write user:password, with nothing after the colon if there is no password. null sends no login."
        yield error("invalid_value", where, "`basic_auth` has no colon between the user and the password", fix)


def _check_args(value: Any, where: Location) -> Iterator[Finding]:
    if isinstance(value, str) and not variables.VARIABLE.fullmatch(value):
        fix = "write them as {name: value}, or as a list for positional ones."
        yield error("invalid_value", where, "`args` takes a mapping or a list, not text", fix)


def _check_command(command: str | tuple[str, ...], where: Location) -> Iterator[Finding]:
    try:
        if variables.split_command(command):
            return
        reason = "it is empty"
    except ValueError as failure:
        reason = str(failure).lower()
    fix = "quote it as you would in a shell, or write its words as a list."
    yield error("invalid_value", where, f"this command cannot be split into words: {reason}", fix)


def _check_files(files: dict[str, str], where: Location) -> Iterator[Finding]:
    for path in files:
        if not is_safe_path(path):
            fix = "use a relative path with forward slashes and no `..`."
            yield error("unsafe_path", where.find(path), f'"{path}" is not a file inside the example\'s folder', fix)


def _check_headers(headers: dict[str, str], where: Location) -> Iterator[Finding]:
    seen = set()
    for name, template in headers.items():
        place = where.find(name)
        if not _HEADER_NAME.fullmatch(name):
            fix = "use letters, digits and dashes, with no colon or space, such as Retry-After."
            yield error("invalid_value", place, f'"{name}" cannot be the name of a header', fix)
        elif name.lower() in seen:
            fix = "keep one: letter case does not count in a header's name."
            yield error("invalid_value", place, f"the header {name} is listed twice", fix)
        elif _CONTROL_CHARACTER.search(template.strip()):
            message = f"the value of {name} has a line break or another control character"
            yield error("invalid_value", place, message, "write it on one line.")
        seen.add(name.lower())


def _check_code_regex(pattern: str, where: Location) -> Iterator[Finding]:
    reason = expressions.regex_problem(pattern, needs_group=True)
    if reason:
        fix = "write a Python regex in single quotes, with the code in group 1: '^(E[0-9]+):'."
        yield error("invalid_value", where, f"this regex cannot find a code: {reason}", fix)


def _check_regex(pattern: str, where: Location) -> Iterator[Finding]:
    reason = expressions.regex_problem(pattern)
    if reason:
        yield error("invalid_value", where, f"this is not a regex: {reason}", "write a Python regex in single quotes.")


def _check_redact(rules: dict[str, str], where: Location) -> Iterator[Finding]:
    for pattern, replacement in rules.items():
        reason = expressions.regex_problem(pattern, replacement)
        if reason:
            fix = "write a Python regex and its replacement, each in single quotes."
            yield error("invalid_value", where.find(pattern), f"this rule cannot be used: {reason}", fix)


def _check_expression(text: str, where: Location) -> Iterator[Finding]:
    mistake = expressions.find_mistake(text, expressions.REPLY_MEMBERS)
    if mistake:
        yield error("invalid_expression", where, f"{text.strip()!r} {mistake.description}", mistake.fix)


CHECKS: dict[str, Check] = {
    "args": _check_args,
    "code_regex": _check_code_regex,
    "command": _check_command,
    "expression": _check_expression,
    "files": _check_files,
    "headers": _check_headers,
    "login": _check_login,
    "message": _check_message,
    "name": check_name,
    "operation": _check_operation,
    "pointer": _check_pointer,
    "reason": _check_skip_reason,
    "redact": _check_redact,
    "regex": _check_regex,
    "request": _check_request,
    "uri": _check_uri,
    "words": _check_words,
}
