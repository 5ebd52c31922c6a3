"""Writes a catalog as a TypeScript module."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files

from refusals.catalog.model import CatalogModel
from refusals.runtime.generate import names
from refusals.runtime.generate.contents import (
    NOT_IN_GUIDE,
    EntryValue,
    Function,
    bracketed,
    functions_of,
    guide_text,
    is_short,
    one_line,
    string,
)
from refusals.runtime.generate.module_file import first_line
from refusals.util.json_values import to_json

_INDENT = "  "
# What follows this line in the fixed part only declares the names that the generated part defines.
_END_OF_FIXED_PART = "// What follows comes from the catalog."
_PLAIN_PROPERTY = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")


def module_text(catalog: CatalogModel) -> str:
    """Return the source of the module. Raises `Problem` if two names become one identifier."""
    functions = functions_of(catalog, names.typescript_function)
    guide = guide_text(catalog)
    ids = [f"[{string(word)}, {_array(found)}]" for word, found in guide.ids.items()]
    pages = [f"[{string(address)}, {_lines(text)}]" for address, text in guide.pages.items()]
    header = f"// {first_line('typescript')}\n/* eslint-disable */\n\n"
    blocks = [
        header + _fixed_part(),
        *map(_function, functions),
        f"const _NOT_IN_GUIDE: _Entry = {_entry(NOT_IN_GUIDE | {'required_values': ('ids',)})};",
        bracketed("const _IDS = new Map<string, string[]>([", ids, "]);", _INDENT),
        bracketed("const _PAGES = new Map<string, string[]>([", pages, "]);", _INDENT),
    ]
    return "\n\n".join(blocks) + "\n"


def _fixed_part() -> str:
    text = files("refusals").joinpath("runtime/generate/fixed/typescript.ts").read_text(encoding="utf-8")
    return text.partition(_END_OF_FIXED_PART)[0] + _END_OF_FIXED_PART


def _function(function: Function) -> str:
    entry_values = function.entry_values
    if function.form.required_values:
        entry_values["required_values"] = function.form.required_values
    if function.form.optional_values:
        entry_values["optional_values"] = function.form.optional_values
    parameter = _parameter(function)
    arguments = "entry, values" if parameter else "entry"
    body = f"const entry: _Entry = {_entry(entry_values)};\nreturn new Refused({arguments});"
    lines = [_comment(function.entry.title), f"export function {function.name}({parameter}): Refused {{"]
    lines += [_INDENT + line for line in body.split("\n")]
    return "\n".join([*lines, "}"])


def _parameter(function: Function) -> str:
    """Declare the one object that holds the values. A refusal with no values has no parameter."""
    members = []
    for name in function.form.required_values:
        description = function.entry.fields.get(name)
        if description:
            members.append(_comment(description))
        members.append(f"{_property(name)}: unknown;")
    members += [f"{_property(name)}?: unknown;" for name in function.form.optional_values]
    if not members:
        return ""
    default = "" if function.form.required_values else " = {}"
    return "\n".join(["values: {", *(_INDENT + member for member in members), "}" + default])


def _comment(text: str) -> str:
    # Tools act on a tag such as @internal or @deprecated.
    safe_text = one_line(text).replace("*/", "*\\/").replace("@", "\\@")
    return f"/** {safe_text} */"


def _property(name: str) -> str:
    # In any other form, this name would set the prototype of an object.
    if name == "__proto__":
        return f"[{string(name)}]"
    if _PLAIN_PROPERTY.fullmatch(name):
        return name
    return string(name)


def _entry(values: Mapping[str, EntryValue]) -> str:
    members = [f"{names.typescript_function(key)}: {_literal(value)}" for key, value in values.items()]
    return bracketed("{", members, "}", _INDENT)


def _literal(value: EntryValue) -> str:
    if isinstance(value, str):
        return string(value)
    if isinstance(value, dict):
        return bracketed("{", [f"{_property(name)}: {_literal(item)}" for name, item in value.items()], "}", _INDENT)
    if isinstance(value, tuple):
        return _array(value)
    return to_json(value)


def _array(texts: Sequence[str]) -> str:
    items = [string(text) for text in texts]
    if len(items) == 1 or is_short(items):
        return f"[{', '.join(items)}]"
    return bracketed("[", items, "]", _INDENT)


def _lines(text: str) -> str:
    """Write a literal for each line, so that a change to the catalog shows as a small diff."""
    return _array(text.split("\n"))
