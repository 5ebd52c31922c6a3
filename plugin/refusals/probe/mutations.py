"""The ways to get a right call slightly wrong. Pure functions over a step as it is written, variables and all."""

import re
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any, Literal

from msgspec import UNSET, Struct, structs

from refusals.calls import Step
from refusals.catalog import variables
from refusals.json_values import to_text

Kind = Literal["drop", "add", "retype", "unknown", "empty"]
Path = tuple[str | int, ...]

_DEEPEST = 5
_ID_KEY = re.compile(r"(?i:(^|[_-])(id|uuid|key|name|path|slug|ref|uri|file))$|[a-z](Id|ID|Key|Name|Path)$")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_WORDS = {
    "drop": "without {}",
    "add": "with the unknown key {}",
    "retype": "with another type for {}",
    "unknown": "with an unknown value for {}",
    "empty": "with an empty {}",
}


class Mutation(Struct, frozen=True):
    """`part` is the step's key that is bent, or `path` for a request's; `path` leads into it."""

    kind: Kind
    part: str
    path: Path
    step: Step

    @property
    def key(self) -> str:
        return next((item for item in reversed(self.path) if isinstance(item, str)), "")

    @property
    def is_id(self) -> bool:
        return self.part == "path" or bool(_ID_KEY.search(self.key))

    def __str__(self) -> str:
        place = "".join(f"[{item}]" if isinstance(item, int) else f".{item}" for item in self.path).lstrip(".")
        return _WORDS[self.kind].format(f"segment {self.path[0]} of its path" if self.part == "path" else place)


def operation(step: Step) -> str:
    """What is called: a tool, or a method and a path with its ids left out."""
    if not step.request:
        return step.tool or ""
    method, segments, _ = _route(step.request)
    return f"{method} " + "/".join("{id}" if _is_id(segments, index) else part for index, part in enumerate(segments))


def mutations_of(written: Step, saved: Mapping[str, Any], seed: int) -> Iterator[Mutation]:
    """`saved` tells what type each variable had when the step passed."""
    step = structs.replace(written, expect=None, save={}, repeat=1, note=None)
    noise = Random(seed).getrandbits(128)
    if step.tool is not None:
        parts = ["args"]
    elif step.request and step.request.split()[-1].startswith("/"):
        yield from _path_bends(step, saved, noise)
        has_body = step.json is not UNSET or step.form is not None or step.body is not None
        parts = [*(["json"] if step.json is not UNSET else []), *(["form"] if step.form else []), "headers"]
        parts += ["query"] if step.query or not has_body else []
    else:
        return
    for part in parts:
        whole = getattr(step, part)
        for kind, path, value in _changes(whole, (), saved, noise, text_only=part not in ("args", "json")):
            if part == "headers" and (kind in ("add", "retype") or str(path[0]).lower().startswith("content-")):
                continue
            yield Mutation(kind, part, path, structs.replace(step, **{part: _changed(whole, path, value)}))


def _route(request: str) -> tuple[str, list[str], str]:
    method, target = request.split(maxsplit=1)
    path, mark, query = target.partition("?")
    return method, path.split("/"), mark + query


def _is_id(segments: list[str], index: int) -> bool:
    return bool(re.search(r"\$\{|\d", segments[index])) and not re.fullmatch(r"v\d+(\.\d+)*", segments[index])


def _path_bends(step: Step, saved: Mapping[str, Any], noise: int) -> Iterator[Mutation]:
    method, segments, query = _route(step.request or "")
    named = [index for index, segment in enumerate(segments) if segment and not re.fullmatch(r"api|v[\d.]+", segment)]
    # Where nothing looks like an id, REST's habit puts one after each collection's name.
    for index in [index for index in named if _is_id(segments, index)] or named[1::2]:
        alone = variables.VARIABLE.fullmatch(segments[index])
        old = to_text(saved.get(alone[1], "")) if alone else segments[index]
        changes: list[tuple[Kind, str]] = [("unknown", _unknown_text(old, noise))]
        changes += [("retype", "text")] if old.isdigit() or _UUID.fullmatch(old) else []
        for kind, new in changes:
            request = f"{method} {'/'.join([*segments[:index], new, *segments[index + 1 :]])}{query}"
            yield Mutation(kind, "path", (index,), structs.replace(step, request=request))


def _changes(
    value: Any, path: Path, saved: Mapping[str, Any], noise: int, *, text_only: bool
) -> Iterator[tuple[Kind, Path, Any]]:
    if isinstance(value, dict):
        yield "add", (*path, f"unknown_{noise % 4096:x}"), "1"
    if path:
        alone = variables.VARIABLE.fullmatch(value) if isinstance(value, str) else None
        real = saved.get(alone[1], value) if alone else value
        for kind, new in _replacements(real, noise, text_only=text_only):
            yield kind, path, new
    if len(path) < _DEEPEST and isinstance(value, dict | list):
        # Positional arguments all differ, and a list's items are alike.
        items = value.items() if isinstance(value, dict) else enumerate(value[:1] if path else value)
        for key, item in items:
            if isinstance(key, str) or (not path and key == len(value) - 1):
                yield "drop", (*path, key), UNSET
            yield from _changes(item, (*path, key), saved, noise, text_only=text_only)


def _replacements(value: Any, noise: int, *, text_only: bool) -> Iterator[tuple[Kind, Any]]:
    if text_only:
        if value not in (None, "") and not isinstance(value, tuple):
            yield from (("unknown", _unknown_text(to_text(value), noise)), ("empty", ""))
            if re.fullmatch(r"-?[\d.]+|true|false", to_text(value)):
                yield "retype", "text"
        return
    if value is not None:
        yield "retype", 7 if isinstance(value, str) else "text"
    if isinstance(value, str | list | dict) and value:
        yield "empty", type(value)()
    if isinstance(value, str) and value:
        yield "unknown", _unknown_text(value, noise)
    elif type(value) is int:
        yield "unknown", int(_unknown_text("1", noise))


def _unknown_text(old: str, noise: int) -> str:
    """A value of the same shape, so that it gets past validation and is looked up."""
    digits = f"{noise:032x}"
    if old.isdigit():
        return str(9000 + noise % 1000)
    if _UUID.fullmatch(old):
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"
    # Only the last part of a path changes, so the call stays in the folder that it was in.
    folder, slash, last = (f"{old}/" if old == "${tmp}" else old).rpartition("/")
    suffix = found[0] if (found := re.search(r"\.[A-Za-z]\w{0,4}$", last)) else ""
    inside = folder + slash if folder.count("${") == folder.count("}") else ""
    return f"{inside}no-such-{noise % 4096:x}{suffix}"


def _changed(whole: Any, path: Path, value: Any) -> Any:
    """A copy with `value` at `path`, or with nothing there if it is UNSET."""
    copy, (key, *rest) = whole.copy(), path
    if rest:
        copy[key] = _changed(whole[key], tuple(rest), value)
    elif value is UNSET:
        del copy[key]
    else:
        copy[key] = value
    return copy
