"""`${name}` in steps and settings: finding, splitting around and replacing variables."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import UNSET, structs

from refusals.calls import Call, Expect, Step
from refusals.json_values import to_text

BUILT_IN = ("tmp", "port", "port2", "catalog", "python")
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
ENV = re.compile(r"env\.([A-Za-z_][A-Za-z0-9_]*)(?::-((?:(?!\$\{).)*))?", re.DOTALL)
# Group 1 is the reference, and is None for the escape `$${`.
VARIABLE = re.compile(r"\$\$\{|\$\{([^}]*)\}")

Lookup = Callable[[str], Any]


class Unset(LookupError):
    """A variable has no value. The argument is the reference, without its braces."""


def from_env(reference: str, environ: Mapping[str, str]) -> str:
    """The value of `env.NAME` or `env.NAME:-default`. As in a shell, the default also replaces an empty value."""
    if not (found := ENV.fullmatch(reference)):
        raise Unset(reference)
    value = environ.get(found[1])
    if not value and found[2] is not None:
        return found[2]
    if value is None:
        raise Unset(reference)
    return value


def references(value: Any) -> Iterator[str]:
    """Every reference in the values of a JSON-like structure."""
    if isinstance(value, str):
        if "${" in value:
            yield from (found[1] for found in VARIABLE.finditer(value) if found[1] is not None)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references(item)


def in_call(call: Call) -> list[str]:
    values = (call.tool, call.method, call.resource, call.request, call.run, call.args)
    return _in((*values, call.headers, call.query, call.json, call.form, call.body))


def in_expect(expect: Expect | None) -> list[str]:
    return _in((expect.contains, expect.lacks, expect.json)) if expect else []


def _in(values: tuple[Any, ...]) -> list[str]:
    # Most steps have none, and repr finds that out far quicker than a walk.
    return list(references(values)) if "${" in repr(values) else []


def in_step(step: Step) -> list[str]:
    return in_call(step) + in_expect(step.expect)


def fill(value: Any, lookup: Lookup, *, typed: bool = True) -> Any:
    """Replaces each variable once. If `typed`, a variable that is alone in a value keeps its type."""
    if isinstance(value, str):
        if "${" not in value:
            return value
        if typed and (alone := VARIABLE.fullmatch(value)) and alone[1] is not None:
            return lookup(alone[1])
        return VARIABLE.sub(lambda found: "${" if found[1] is None else to_text(lookup(found[1])), value)
    if isinstance(value, dict):
        return {key: fill(item, lookup, typed=typed) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(fill(item, lookup, typed=typed) for item in value)
    return value


def words(command: str | tuple[str, ...]) -> tuple[str, ...]:
    """A command's argv with its variables still in it, each within one word. Raises `ValueError`."""
    if not isinstance(command, str):
        return tuple(command)
    if not re.search(r"""['"\\$]|[^\S ]""", command):
        return tuple(command.split())
    held: list[str] = []

    def hold(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        held.append(found[0])
        return "\0"

    if "\0" in command:
        raise ValueError("it holds a NUL character")
    parts = shlex.split(_join_continued(VARIABLE.sub(hold, command)))
    return tuple(re.sub("\0", lambda _: held.pop(0), part) for part in parts)


def _join_continued(command: str) -> str:
    """What a shell does and shlex does not: joins continued lines, and unescapes $ and ` in double quotes."""

    def mend(found: re.Match[str]) -> str:
        if found[0][0] == '"':
            return re.sub(
                r"\\(.)", lambda pair: {"\n": "", "$": "$", "`": "`"}.get(pair[1], pair[0]), found[0], flags=re.S
            )
        return "" if found[0] == "\\\n" else found[0]

    return re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", mend, command, flags=re.DOTALL)


def fill_call(call: Call, lookup: Lookup) -> Call:
    """The call as it is sent: no variables, and `run` as argv."""

    def text(value: Any) -> Any:
        return fill(value, lookup, typed=False) if value else value

    return Call(
        tool=text(call.tool),
        method=text(call.method),
        resource=text(call.resource),
        request=text(call.request),
        run=None if call.run is None else text(words(call.run)),
        args=fill(call.args, lookup),
        headers=text(call.headers),
        query=text(call.query),
        json=UNSET if call.json is UNSET else fill(call.json, lookup),
        form=text(call.form),
        body=text(call.body),
        stdin=call.stdin,
    )


def fill_expect(expect: Expect, lookup: Lookup) -> Expect:
    contains, lacks = fill((expect.contains, expect.lacks), lookup, typed=False)
    return structs.replace(expect, contains=contains, lacks=lacks, json=fill(expect.json, lookup))
