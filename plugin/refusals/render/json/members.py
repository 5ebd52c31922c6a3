"""Derives the members of a published JSON document from the keys of a model, so that a new key is published too."""

import operator
from collections.abc import Collection, Mapping
from functools import cache, reduce
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from msgspec import Struct, UnsetType

from refusals.model.keys import Key, as_data, declared_keys


def member_types(model: type[Struct], *, leave_out: Collection[str] = ()) -> dict[str, Any]:
    """Return the name and published type of each of a model's keys, in the order of their declaration."""
    return {key.name: _published_type(key.annotation) for key in declared_keys(model) if key.name not in leave_out}


def member_values(document_class: type[Struct], source: Struct, computed: Mapping[str, Any]) -> dict[str, Any]:
    """Return the value of each member of a document: the one in `computed`, or else that of the key in `source`."""
    keys = _keys_by_name(type(source))
    values = {}
    for name in document_class.__struct_fields__:
        if name in computed:
            values[name] = computed[name]
        else:
            values[name] = as_data(keys[name].value_in(source))
    return values


def absent_instead_of_null(annotation: Any) -> Any:
    """Return the type of a member that is left out of its document where it is not set."""
    # A key that may be UNSET already is one where null means something.
    if annotation is Any or UnsetType in get_args(annotation):
        return annotation
    options = [annotation]
    if _is_union(annotation):
        options = [option for option in get_args(annotation) if option is not NoneType]
    return reduce(operator.or_, [*options, UnsetType])


@cache
def _keys_by_name(model: type[Struct]) -> dict[str, Key]:
    return {key.name: key for key in declared_keys(model)}


def _published_type(annotation: Any) -> Any:
    """Drop the descriptions and limits, which are for the files that users write. A nested model becomes an object."""
    container = get_origin(annotation)
    arguments = get_args(annotation)
    if container is Annotated:
        return _published_type(arguments[0])
    if _is_union(annotation):
        return reduce(operator.or_, map(_published_type, arguments))
    if container in (tuple, list, dict):
        return GenericAlias(container, tuple(map(_published_type, arguments)))
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return dict[str, Any]
    return annotation


def _is_union(annotation: Any) -> bool:
    return get_origin(annotation) in (Union, UnionType)
