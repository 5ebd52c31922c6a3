"""How a model declares the keys that a user may write, and how other code lists them.

A key is declared once, as a field of a model or of an executor's `Settings`. The reader, the JSON Schemas, the
manual's tables, the digest and `refusals diff` all learn of it from there.
"""

from functools import cache
from typing import Any, Literal

from msgspec import NODEFAULT, Meta, Struct, structs

# Fields that the loader fills in. They are never written in a file.
DERIVED = frozenset({"where", "name", "path", "sections", "type_uri", "own", "own_nodes", "given_fixtures"})

Variables = Literal["text", "typed", "none"]


def key(
    description: str,
    *,
    check: str | None = None,
    limit: int | None = None,
    deferred: bool = False,
    keeps_null: bool = False,
    omit: tuple[str, ...] = (),
    prose: bool = False,
    markdown: bool = False,
    is_kind: bool = False,
    goes_with: tuple[str, ...] = (),
    one_of: str | None = None,
    variables: Variables | None = None,
) -> Meta:
    """Declare a key, as in `title: Annotated[str, key("What it is about.")]`.

    Args:
        description: One or two sentences, for the manual and for editors.
        check: The name of a function in `catalog.values.CHECKS`, which the value must pass.
        limit: The highest number allowed.
        deferred: The value may be a variable, which is filled in only when the executor runs.
        keeps_null: `null` is a value of its own, and not the same as leaving the key out.
        omit: Keys of the nested model that are not legal here.
        prose: The value is words for a reader, so a comment that cuts it short is reported.
        markdown: The value is prose in Markdown, or a list of such texts.
        is_kind: This key of a step says what kind of step it is, as `tool` and `request` do.
        goes_with: The kinds of step on which this key is legal.
        one_of: The name of a group of keys that exclude each other.
        variables: How `${name}` in a step's value is filled in. "text", the default, always gives text. With "typed",
            a variable that is alone in a value keeps its JSON type. With "none", the value is sent as written.
    """
    options = {
        "check": check,
        "limit": limit,
        "deferred": deferred,
        "keeps_null": keeps_null,
        "omit": omit,
        "prose": prose or markdown,
        "markdown": markdown,
        "is_kind": is_kind,
        "goes_with": goes_with,
        "one_of": one_of,
        "variables": variables,
    }
    return Meta(description=description, extra={name: value for name, value in options.items() if value})


class Key(Struct, frozen=True, kw_only=True):
    """One key of a model, with the options of `key()` that code other than the reader needs.

    `name` is what the user writes, and `attribute` is the Python field that holds the value. They differ only where a
    field is declared with `msgspec.field(name=…)`.
    """

    name: str
    attribute: str
    annotation: Any
    default: Any
    markdown: bool
    is_kind: bool
    goes_with: tuple[str, ...]
    one_of: str | None
    variables: Variables

    def value_in(self, model: object) -> Any:
        """Return this key's value in an instance of its model."""
        return getattr(model, self.attribute)


@cache
def declared_keys(model: type[Struct]) -> tuple[Key, ...]:
    """Return the keys that a file may hold for this model, in the order of their declaration."""
    return tuple(_as_key(field) for field in structs.fields(model) if field.name not in DERIVED)


def written_values(model: Struct) -> dict[str, Any]:
    """Return the name and value of each key that does not have its default value."""
    values = {}
    for declared in declared_keys(type(model)):
        value = getattr(model, declared.attribute)
        if value != declared.default:
            values[declared.name] = value
    return values


def as_data(value: Any) -> Any:
    """Turn a model into JSON data that holds its `written_values`. Lists and mappings of models work too."""
    if isinstance(value, Struct):
        value = written_values(value)
    if isinstance(value, dict):
        return {name: as_data(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return value


def _as_key(field: structs.FieldInfo) -> Key:
    options: dict[str, Any] = {}
    for meta in getattr(field.type, "__metadata__", ()):
        options |= meta.extra or {}
    default = field.default
    if field.default_factory is not NODEFAULT:
        default = field.default_factory()
    return Key(
        name=field.encode_name,
        attribute=field.name,
        annotation=field.type,
        default=default,
        markdown=options.get("markdown", False),
        is_kind=options.get("is_kind", False),
        goes_with=options.get("goes_with", ()),
        one_of=options.get("one_of"),
        variables=options.get("variables", "text"),
    )
