"""Compares a YAML node with a type of the model, as `msgspec.inspect` describes that type."""

from msgspec import inspect as mi

from refusals.catalog.yaml_nodes import Node, to_data
from refusals.model.calls import Step
from refusals.util.json_values import Number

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
