"""Finds and fills in `${name}` in steps and settings, and splits a command into words around them.

The text between the braces is called a reference. The `variables` option of `keys.key()` says how each key is filled.
"""

import re
import shlex
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from refusals.model.calls import AnyCall, Call, Expect, Step, Upload
from refusals.model.keys import Key, as_data, declared_keys
from refusals.util.json_values import strings_in, to_text
from refusals.util.urls import percent_encoded

BUILT_IN = ("tmp", "port", "port2", "catalog", "python")
# The names of free ports: port, port2, port3 and so on. From port3 on, a step may save to the name instead.
PORT = re.compile(r"port(?:[2-9]|[1-9][0-9]+)?")
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
ENV = re.compile(r"env\.(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>(?:(?!\$\{).)*))?", re.DOTALL)
# `reference` is None for the escape `$${`.
VARIABLE = re.compile(r"\$\$\{|\$\{(?P<reference>[^}]*)\}")

# The method, and then a host or the variables that start the target.
_START_OF_REQUEST = re.compile(r"\s*\S*\s*(?:https?://(?:\$\{[^}]*\}|[^/?])*|(?:\$\{[^}]*\})*)")
_NEEDS_SHELL_RULES = re.compile(r"""['"\\$]|[^\S ]""")
_QUOTED_OR_ESCAPED = re.compile(r"""'[^']*'|(?P<double_quoted>"(?:[^"\\]|\\.)*")|\\.""", re.DOTALL)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_CONTINUED_LINE = "\\\n"
_ESCAPES_IN_DOUBLE_QUOTES = {_CONTINUED_LINE: "", "\\$": "$", "\\`": "`"}
# Takes the place of a variable while a command is split. No command can hold it.
_NUL = "\0"
_ON_WINDOWS = sys.platform == "win32"
# A backslash before a name or a variable, or in `logs\*.txt`. A shell would need no escape there.
_PATH_BACKSLASH = re.compile(r"\\[\w.@\0-]|(?<=\S)\\\*")

_CALL_KEYS = [declared for declared in declared_keys(Call) if declared.variables != "none"]
_EXPECT_KEYS = [declared for declared in declared_keys(Expect) if declared.variables != "none"]

Lookup = Callable[[str], Any]
# The references to fill in, where not all are known. The others stay as they are, and so does the escape `$${`.
Only = Collection[str] | None


class Unset(LookupError):
    """A variable has no value. The argument is the reference, without its braces."""


def as_written(reference: str) -> str:
    """Put a reference in `${` and `}`."""
    return "${" + reference + "}"


def is_port(reference: str) -> bool:
    """Tell whether the reference names a free port, unless a step has saved a value under that name."""
    return PORT.fullmatch(reference) is not None


def is_predefined(reference: str) -> bool:
    """Tell whether the reference needs no `save`: it is built in, a free port or an environment variable."""
    return reference in BUILT_IN or is_port(reference) or ENV.fullmatch(reference) is not None


def from_env(reference: str, environ: Mapping[str, str]) -> str:
    """Return the value of `env.NAME` or `env.NAME:-default`. Raises `Unset`."""
    found = ENV.fullmatch(reference)
    if found is None:
        raise Unset(reference)
    value = environ.get(found["name"])
    # As in a shell, the default also replaces an empty value.
    if not value and found["default"] is not None:
        return found["default"]
    if value is None:
        raise Unset(reference)
    return value


def references(value: Any) -> Iterator[str]:
    """Yield every reference in a text, or in the values of lists and mappings."""
    for text in strings_in(value):
        if "${" not in text:
            continue
        for found in VARIABLE.finditer(text):
            if found["reference"] is not None:
                yield found["reference"]


def in_call(call: Call) -> list[str]:
    """Return the references that a call uses."""
    return _references_in(call, _CALL_KEYS)


def in_expect(expect: Expect | None) -> list[str]:
    """Return the references that an expectation uses."""
    if expect is None:
        return []
    return _references_in(expect, _EXPECT_KEYS)


def in_step(step: Step) -> list[str]:
    """Return the references that a step uses, in its call and in its expectation."""
    return in_call(step) + in_expect(step.expect)


def _references_in(model: Struct, keys: Sequence[Key]) -> list[str]:
    values = [value for declared in keys if (value := getattr(model, declared.attribute))]
    # Most steps have none, and repr finds that out far quicker than a walk.
    if "${" not in repr(values):
        return []
    return list(references(as_data(values)))


def fill(value: Any, lookup: Lookup, *, typed: bool = True, only: Only = None) -> Any:
    """Replace each variable once. If `typed`, a variable that is alone in a value keeps its type."""
    if isinstance(value, str):
        return _fill_text(value, lookup, typed, only)
    if isinstance(value, dict):
        return {key: fill(item, lookup, typed=typed, only=only) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(fill(item, lookup, typed=typed, only=only) for item in value)
    if isinstance(value, Upload):
        return Upload(**fill(structs.asdict(value), lookup, typed=False, only=only))
    return value


def _fill_text(text: str, lookup: Lookup, typed: bool, only: Only) -> Any:
    if "${" not in text:
        return text

    def value_of(found: re.Match[str]) -> Any:
        if only is not None and found["reference"] not in only:
            return found[0]
        if found["reference"] is None:
            return "${"
        return lookup(found["reference"])

    alone = VARIABLE.fullmatch(text)
    if typed and alone:
        return value_of(alone)
    return VARIABLE.sub(lambda found: to_text(value_of(found)), text)


def text_with_values(text: str, values: Mapping[str, Any]) -> str:
    """Put in the variables that have a value, and leave the others and the escape `$${` as they are."""
    return str(fill(text, values.get, typed=False, only=values))


def split_request(request: str) -> tuple[str, str]:
    """Split a request line into its start, where a variable may hold an address, and the rest of its target.

    A variable in the start is sent as it is. One in the rest is percent-encoded.
    """
    start = _START_OF_REQUEST.findall(request)[0]
    return start, request.removeprefix(start)


def request_with_values(request: str, values: Mapping[str, Any]) -> str:
    """Do for a request line what `text_with_values` does for other text."""
    return _fill_request(request, values.get, values)


def fill_call(call: AnyCall, lookup: Lookup, *, only: Only = None) -> AnyCall:
    """Put the values into a call, for the runner and for pages alike. Its `run` becomes argv."""
    # The command is split first, so that a value with spaces or quotes stays one word.
    if call.run is not None:
        call = structs.replace(call, run=split_command(call.run))
    filled = _filled_values(call, _CALL_KEYS, lookup, only)
    if call.request is not None:
        filled["request"] = _fill_request(call.request, lookup, only)
    return structs.replace(call, **filled)


def _fill_request(request: str, lookup: Lookup, only: Only) -> str:
    def encoded(reference: str) -> str:
        return percent_encoded(to_text(lookup(reference)))

    start, rest = split_request(request)
    return str(fill(start, lookup, typed=False, only=only) + fill(rest, encoded, only=only))


def fill_expect(expect: Expect, lookup: Lookup) -> Expect:
    """Return the expectation with its variables filled in."""
    return structs.replace(expect, **_filled_values(expect, _EXPECT_KEYS, lookup))


def _filled_values(model: Struct, keys: Sequence[Key], lookup: Lookup, only: Only = None) -> dict[str, Any]:
    values = {}
    for declared in keys:
        typed = declared.variables == "typed"
        values[declared.attribute] = fill(declared.value_in(model), lookup, typed=typed, only=only)
    return values


def split_command(command: str | tuple[str, ...]) -> tuple[str, ...]:
    """Split a command as a shell does. Its variables stay in it, each within one word. Raises `ValueError`."""
    if not isinstance(command, str):
        return tuple(command)
    if not _NEEDS_SHELL_RULES.search(command):
        return tuple(command.split())
    if _NUL in command:
        raise ValueError("it holds a NUL character")
    hidden: list[str] = []

    def hide(found: re.Match[str]) -> str:
        if found["reference"] is None:
            return found[0]
        hidden.append(found[0])
        return _NUL

    def restore(_: re.Match[str]) -> str:
        return hidden.pop(0)

    without_variables = keep_path_backslashes(VARIABLE.sub(hide, command))
    unescaped = _QUOTED_OR_ESCAPED.sub(_unescape_like_a_shell, without_variables)
    return tuple(re.sub(_NUL, restore, word) for word in shlex.split(unescaped))


def keep_path_backslashes(command: str) -> str:
    """On Windows, double each backslash that separates the parts of a path, so that splitting the command keeps it."""
    if not _ON_WINDOWS:
        return command

    def double(found: re.Match[str]) -> str:
        if _PATH_BACKSLASH.match(command, found.start()):
            return "\\" + found[0]
        return found[0]

    return _QUOTED_OR_ESCAPED.sub(double, command)


def _unescape_like_a_shell(found: re.Match[str]) -> str:
    """Do what a shell does and shlex does not: join continued lines, and unescape $ and ` in double quotes."""
    text = found[0]
    if found["double_quoted"]:
        return _ESCAPE.sub(lambda escape: _ESCAPES_IN_DOUBLE_QUOTES.get(escape[0], escape[0]), text)
    if text == _CONTINUED_LINE:
        return ""
    return text
