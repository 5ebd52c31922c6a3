"""Writes the reader's advice for a key that is unknown, and for a value of the wrong type."""

from collections.abc import Iterable

from msgspec import inspect as mi

from refusals.catalog.model import REFUSAL_STEPS, TOPIC_STEPS, Refusal, Topic
from refusals.catalog.shapes import RecordType, is_step
from refusals.catalog.yaml_nodes import Node
from refusals.model.calls import CALL_KINDS
from refusals.model.diagnostics import suggest_choice
from refusals.util.yaml_io import quoted

_STEP_NOUN = "a step"
# Keys that people often write at the wrong level, by where they belong. A key such as `headers` or `body` is left
# out, because it has more than one place.
_OFTEN_MISPLACED = {
    _STEP_NOUN: (*CALL_KINDS, "args", "expect", "save", "repeat"),
    Refusal.noun: REFUSAL_STEPS,
    Topic.noun: TOPIC_STEPS,
}
_TYPE_NAMES: dict[type, str] = {
    mi.IntType: "a whole number",
    mi.FloatType: "a number",
    mi.BoolType: "true or false",
    mi.DictType: "a mapping",
}


def noun_for(info: RecordType, key: str) -> str:
    """Return what a diagnostic calls a mapping: the `noun` of its class, or else the key that holds it."""
    if is_step(info):
        return _STEP_NOUN
    if isinstance(info, mi.DataclassType):
        # A custom executor may have a key called `noun`.
        has_such_a_key = any(field.name == "noun" for field in info.fields)
        return "an executor" if has_such_a_key else getattr(info.cls, "noun", "an executor")
    return getattr(info.cls, "noun", f"`{key}`")


def proper_place(key: str, noun: str) -> str | None:
    """Return where a key that `noun` does not have belongs, such as "a step". None if we cannot tell."""
    for place, keys in _OFTEN_MISPLACED.items():
        if key in keys and place != noun:
            return place
    return None


def unknown_key_fix(key: str, legal: Iterable[str], place: str | None) -> str:
    """Say where the key belongs if `place` is known, or else which legal key is most like it."""
    if place is None:
        return suggest_choice(key, legal, "legal keys")
    return f"`{key}` is a key of {place}. Move it there, or {suggest_choice('', legal, 'legal keys')}"


def describe_type(info: mi.Type, keys: Iterable[str]) -> str:
    """Name a type, to follow the word "takes". `keys` are its keys, if it is a class."""
    if is_step(info):
        return "one step"
    if isinstance(info, RecordType):
        return f"a mapping with the keys {', '.join(keys)}"
    if isinstance(info, mi.CollectionType):
        return "a list"
    return _TYPE_NAMES.get(type(info), "text")


def describe_node(node: Node) -> str:
    """Name what the user wrote, to follow the word "not"."""
    if isinstance(node.value, list):
        return "a list"
    if isinstance(node.value, dict):
        return "a mapping"
    return f'"{node.value}"'


def wrong_type_fix(node: Node, info: mi.Type, key: str, file_text: str) -> str | None:
    """Return the advice for a common mistake in a value's type. None if this is not one of them."""
    if key == "executor" and isinstance(node.value, dict):
        return "`executor` names one. They are defined under `executors`, in catalog.yml."
    if key == "retired":
        return "write {since: VERSION}, with `use: ID` if another entry takes its place."
    if is_step(info) and isinstance(node.value, list):
        return "keep one call here and move the earlier ones to `setup`. For argv, write {run: [program, argument]}."
    if isinstance(info, RecordType | mi.CollectionType) or type(info) in _TYPE_NAMES:
        return None
    return _quoting_fix(node, file_text)


def _quoting_fix(node: Node, file_text: str) -> str | None:
    """YAML reads unquoted text such as `{id: gone}` or `- Do this: then that` as a mapping."""
    line = file_text.split("\n")[node.line - 1]
    prefix = line[: node.column - 1]
    value = line[node.column - 1 :].rstrip()
    if "{" in prefix or "[" in prefix:
        return None
    is_bracketed = value[:1] + value[-1:] in ("{}", "[]")
    if is_bracketed or prefix.endswith("- "):
        return f"if it is meant as text, write the line as:\n{prefix}{quoted(value)}"
    return None
