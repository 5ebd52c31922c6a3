"""Searches a `graphql` step. A search of plain text would take the type in `$token: ID!` for a secret."""

from collections import defaultdict
from typing import Any

from msgspec import structs

from refusals.catalog.graphql_documents import written_values
from refusals.model.calls import AnyCall
from refusals.redaction.search import Search
from refusals.util.json_values import parse_json, to_json

_Names = tuple[str, ...]
_BLOCK_QUOTES = '"""'


def in_graphql(search: Search, call: AnyCall) -> AnyCall:
    """Search the document and its variables. A variable also goes by the name of each argument that it is given to."""
    text = call.graphql or ""
    values = written_values(text)
    if values is None:
        return structs.replace(call, graphql=search.text(text), variables=search.data(call.variables))
    uses: defaultdict[str, list[_Names]] = defaultdict(list)
    for start, end, names in values:
        if text.startswith("$", start):
            uses[text[start:end]].append(names)

    def searched(value: Any, names: _Names) -> Any:
        for place in (names, *uses.get("".join(names), ())):
            value = _under(search, place, value)
        return value

    pieces = []
    position = 0
    for start, end, names in values:
        written = text[start:end]
        is_block = written.startswith(_BLOCK_QUOTES)
        value = written[3:-3] if is_block else parse_json(written)
        if written.startswith("#") or (value is None and written.startswith('"')):
            # A comment, or a string with an escape that JSON lacks.
            written = search.text(written) if not names else f'"{searched(written[1:-1], names)}"'
        elif value is not None and (replaced := searched(value, names)) != value:
            written = _BLOCK_QUOTES + replaced + _BLOCK_QUOTES if is_block else to_json(replaced)
        pieces += [text[position:start], written]
        position = end
    variables = {name: searched(value, (f"${name}",)) for name, value in call.variables.items()}
    return structs.replace(call, graphql="".join(pieces) + text[position:], variables=variables)


def _under(search: Search, names: _Names, value: Any) -> Any:
    """Search a value as if it stood in JSON objects with these names."""
    names = tuple(name.removeprefix("$") for name in names)
    for name in reversed(names):
        value = {name: value}
    value = search.data(value)
    for name in names:
        value = value[name]
    return value
