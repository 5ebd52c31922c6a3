"""Writes the manual's reference pages from the code: `make reference`. A test checks that they are current."""

import json

import click
from msgspec import NODEFAULT, UNSET
from msgspec import inspect as mi

from kit import ROOT
from refusals.calls import Expect, Step
from refusals.catalog import model
from refusals.catalog.reader import keys_of, type_info
from refusals.cli import main
from refusals.diagnostics import NOWHERE
from refusals.executors.registry import BUILT_IN, find_executor

MARK = "<!-- Written by `make reference`. Edit the source, not this page. -->\n\n"
SECTIONS = {
    model.CatalogSettings: "catalog.yml",
    model.Refusal: "Refusals",
    model.Topic: "Topics",
    model.Example: "Examples",
    Step: "Steps",
    Expect: "Expectations",
    model.ExecutorConfig: "Executors",
}


def row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|").replace("<", "&lt;") for cell in cells) + " |\n"


def type_name(info):
    if isinstance(info, mi.Metadata):
        many = (info.extra or {}).get("many")
        return f"{type_name(info.type.item_type)}, or a list" if many else type_name(info.type)
    if isinstance(info, mi.UnionType):
        return " or ".join(type_name(part) for part in info.types if not isinstance(part, mi.NoneType))
    if isinstance(info, mi.LiteralType):
        return ", ".join(f"`{value}`" for value in info.values)
    if isinstance(info, mi.StructType) and info.cls in SECTIONS:
        return f"[{info.cls.__name__.lower()}](#{SECTIONS[info.cls].lower()})"
    if isinstance(info, mi.CollectionType):
        return "list"
    names = {
        mi.StrType: "text",
        mi.IntType: "integer",
        mi.FloatType: "number",
        mi.BoolType: "boolean",
        mi.AnyType: "any",
    }
    return names.get(type(info), "mapping")


def rows(cls, prefix=""):
    for key, field in keys_of(type_info(cls)).items():
        meaning = field.type.extra_json_schema["description"]
        default = field.default if field.default_factory is NODEFAULT else field.default_factory()
        if field.required:
            meaning += " Required."
        elif default not in (None, UNSET) and default and isinstance(default, str | int | float | list):
            meaning += f" Default: `{default if isinstance(default, str) else json.dumps(default)}`."
        yield row(f"`{prefix}{key}`", type_name(field.type), meaning)
        inner = field.type.type
        for part in (inner, *getattr(inner, "types", ()), getattr(inner, "item_type", None)):
            if isinstance(part, mi.StructType) and part.cls not in SECTIONS:
                yield from rows(part.cls, f"{key}.")


def table(cls):
    return row("Key", "Takes", "Meaning") + row("---", "---", "---") + "".join(rows(cls))


def keys_page():
    parts = ["# Keys\n\nEvery key of a catalog. [Write a catalog](catalog.md) shows them in use.\n"]
    parts += [f"## {title}\n\n{table(cls)}" for cls, title in SECTIONS.items()]
    parts += [f"### uses: {uses}\n\n{table(find_executor(uses, (), NOWHERE).Settings)}" for uses in BUILT_IN]
    return MARK + "\n".join(parts)


def commands_page():
    parts = ["# Commands\n\nExit status: 0 on success, 1 if errors were found, 2 for wrong usage or no catalog.\n"]
    top = click.Context(main, info_name="refusals", terminal_width=100, **main.context_settings)
    for name in main.list_commands(top):
        command = main.get_command(top, name)
        parts.append(f"## {name}\n\n```text\n{command.get_help(click.Context(command, top, name))}\n```\n")
    return MARK + "\n".join(parts)


PAGES = {"keys.md": keys_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (ROOT / "site_src/manual" / name).write_text(page())
