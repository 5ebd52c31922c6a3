"""Reads the document of a `graphql` step: what it calls, with which arguments, and where its values stand.

A document need not be valid, because a wrong call may show a syntax error. graphql-core is imported only when needed.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from refusals.catalog.variables import VARIABLE
from refusals.model.calls import Call

# A node of graphql-core's syntax tree.
_Node = Any


class RootField(NamedTuple):
    """A field at the top of an operation, by its own name and not its alias."""

    # "query", "mutation" or "subscription".
    operation_type: str
    name: str


class WrittenValue(NamedTuple):
    """A string, a whole number, a `$variable` or a comment in a document."""

    start: int
    end: int
    # The names that it stands under, from the outermost: those of its argument and of its input objects' fields.
    names: tuple[str, ...]


def root_fields(call: Call) -> list[RootField]:
    """Return the root fields that a call asks for. `__typename` counts only if it is alone."""
    found = []
    for operation in _operations(call):
        for path, field in _fields(call, operation):
            if len(path) == 1:
                found.append(RootField(operation.operation.value, _as_written(field.name, call)))
    found = list(dict.fromkeys(found))
    return [field for field in found if field.name != "__typename"] or found


def is_query(call: Call) -> bool:
    """Tell whether the document has only queries, which by GraphQL's rules change nothing."""
    operations = _definitions(call, "operation_definition")
    return bool(operations) and all(operation.operation.value == "query" for operation in operations)


def arguments_of(call: Call) -> dict[str, list[dict[str, Any]]]:
    """Return the arguments of each use of a field, under the field's dotted path, with the variables put in."""
    found: dict[str, list[dict[str, Any]]] = {}
    for operation in _operations(call):
        values = _variable_values(call, operation)
        for path, field in _fields(call, operation):
            arguments = {item.name.value: _value_of(item.value, values) for item in field.arguments or ()}
            found.setdefault(".".join(path), []).append(arguments)
    return found


def written_values(text: str) -> list[WrittenValue] | None:
    """Return the values and comments of a document in their order, or None if it has a syntax error."""
    document = _parse(text)
    if document is None:
        return None
    found = list(_values_under(document, ()))
    token = document.loc.start_token
    while token:
        if token.kind.name == "COMMENT":
            found.append(WrittenValue(token.start, token.end, ()))
        token = token.next
    return sorted(found)


@lru_cache(maxsize=1024)
def _parse(text: str) -> _Node:
    from graphql import GraphQLError, parse

    try:
        # Each of our variables becomes a name of the same length, so that positions stay the same.
        return parse(VARIABLE.sub(lambda found: "_" * len(found[0]), text))
    except (GraphQLError, RecursionError):
        return None


def _as_written(node: _Node, call: Call) -> str:
    return (call.graphql or "")[node.loc.start : node.loc.end]


def _definitions(call: Call, kind: str) -> list[_Node]:
    document = _parse(call.graphql or "")
    return [node for node in document.definitions if node.kind == kind] if document else []


def _operations(call: Call) -> list[_Node]:
    """Return the operation that `operationName` chooses. If it chooses none, any of them may have been meant."""
    operations = _definitions(call, "operation_definition")
    chosen = call.json.get("operationName") if isinstance(call.json, dict) else None
    return [node for node in operations if node.name and node.name.value == chosen] or operations


def _fields(call: Call, operation: _Node) -> Iterator[tuple[tuple[str, ...], _Node]]:
    """Yield each field that is not skipped, with the names that lead to it."""
    fragments = {node.name.value: node for node in _definitions(call, "fragment_definition")}
    values = _variable_values(call, operation)
    # A fragment is read once at the root and once below it, so that a cycle ends.
    seen: set[tuple[str, bool]] = set()
    waiting: list[tuple[tuple[str, ...], _Node]] = [((), operation)]
    while waiting:
        path, node = waiting.pop()
        if _is_skipped(node, values):
            continue
        if node.kind == "field":
            path = (*path, node.name.value)
            yield path, node
        elif node.kind == "fragment_spread":
            use = (node.name.value, bool(path))
            if use in seen or node.name.value not in fragments:
                continue
            seen.add(use)
            node = fragments[node.name.value]
        if node.selection_set:
            waiting += [(path, child) for child in reversed(node.selection_set.selections)]


def _is_skipped(node: _Node, values: dict[str, Any]) -> bool:
    for directive in node.directives or ():
        for argument in directive.arguments or ():
            if (directive.name.value, _value_of(argument.value, values)) in (("skip", True), ("include", False)):
                return True
    return False


def _variable_values(call: Call, operation: _Node) -> dict[str, Any]:
    definitions = [node for node in operation.variable_definitions or () if node.default_value]
    return {node.variable.name.value: _value_of(node.default_value, {}) for node in definitions} | call.variables


def _value_of(node: _Node, values: dict[str, Any]) -> Any:
    """A variable that is not sent is None. graphql-core has a value of its own for that, which is not JSON."""
    from graphql import value_from_ast_untyped

    if node.kind == "variable":
        return values.get(node.name.value)
    if node.kind == "object_value":
        return {field.name.value: _value_of(field.value, values) for field in node.fields}
    if node.kind == "list_value":
        return [_value_of(item, values) for item in node.values]
    return value_from_ast_untyped(node)


def _values_under(node: _Node, names: tuple[str, ...]) -> Iterator[WrittenValue]:
    if node.kind in ("string_value", "int_value", "variable"):
        yield WrittenValue(node.loc.start, node.loc.end, names)
        return
    if node.kind in ("argument", "object_field"):
        names = (*names, node.name.value)
    elif node.kind == "variable_definition":
        names = (f"${node.variable.name.value}",)
    for key in node.keys:
        value = getattr(node, key)
        for child in value if isinstance(value, list | tuple) else [value]:
            if hasattr(child, "kind"):
                yield from _values_under(child, names)
