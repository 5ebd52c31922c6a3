"""Compares a YAML node with a type of the model, and writes the advice for a node that does not fit.

A type is given as `msgspec.inspect` describes it.
"""

from collections.abc import Iterable

from msgspec import inspect as mi

from refusals.catalog.model import REFUSAL_STEPS, TOPIC_STEPS, Refusal, Topic
from refusals.catalog.yaml_nodes import Node, to_data
from refusals.model.calls import CALL_KINDS, Step
from refusals.model.diagnostics import suggest_choice
from refusals.util.json_values import Number
from refusals.util.yaml_io import quoted

# A class whose fields are keys: one of our models, or the `Settings` dataclass of an executor.
RecordType = mi.StructType | mi.DataclassType
NumberType = mi.IntType | mi.FloatType

_MAPPING_TYPES = (mi.StructType, mi.DataclassType, mi.DictType, mi.TypedDictType)
_LIST_TYPES = (mi.CollectionType, mi.TupleType)
_PYTHON_TYPES: dict[type, tuple[type, ...]] = {
    mi.IntType: (int,),
    mi.FloatType: (int, float, Number),
    mi.BoolType: (bool,),
}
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


def without_metadata(info: mi.Type) -> mi.Type:
    """Return the type inside `Annotated[...]`."""
    while isinstance(info, mi.Metadata):
        info = info.type
    return info


def is_step(info: mi.Type) -> bool:
    """Tell whether the type is `Step`."""
    return isinstance(info, mi.StructType) and info.cls is Step


def same_shape(node: Node, info: mi.Type) -> bool:
    """Tell whether the node is a mapping, a list or a scalar, whichever the type needs."""
    info = without_metadata(info)
    if isinstance(info, mi.UnionType):
        return any(same_shape(node, option) for option in info.types)
    if isinstance(info, _MAPPING_TYPES):
        return isinstance(node.value, dict)
    if isinstance(info, _LIST_TYPES):
        return isinstance(node.value, list)
    return isinstance(node.value, str)


def best_option(node: Node, union: mi.UnionType) -> mi.Type:
    """Return the member of a union as which to read the node. If none fits, return the first."""
    options = [option for option in union.types if not isinstance(option, mi.NoneType)]
    if len(options) > 1:
        options = [option for option in options if same_shape(node, option)] or options
    if len(options) > 1 and isinstance(node.value, str):
        options = [option for option in options if _accepts_scalar(node, option)] or options
    return options[0]


def _accepts_scalar(node: Node, info: mi.Type) -> bool:
    info = without_metadata(info)
    if isinstance(info, mi.LiteralType):
        return node.value in info.values
    return type(to_data(node)) in _PYTHON_TYPES.get(type(info), (str,))


def broken_bound(number: float, info: NumberType) -> str | None:
    """Return the bound that a number does not meet, in words such as "at least 1". None if it meets them all."""
    if info.ge is not None and number < info.ge:
        return f"at least {info.ge}"
    if info.gt is not None and number <= info.gt:
        return f"more than {info.gt}"
    if info.le is not None and number > info.le:
        return f"at most {info.le}"
    if info.lt is not None and number >= info.lt:
        return f"less than {info.lt}"
    return None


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
