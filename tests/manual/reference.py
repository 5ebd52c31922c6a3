"""Writes the manual's reference pages from the code: `make reference`. A test checks that they are current."""

import copy
import json

import click
from msgspec import NODEFAULT
from msgspec import inspect as mi

from kit import ROOT
from refusals.catalog import model
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.reader import keys_of, type_info
from refusals.cli import main
from refusals.executors.registry import BUILT_IN, find_executor
from refusals.model.calls import Expect, Step
from refusals.model.diagnostics import NOWHERE

GENERATED_NOTICE = "<!-- Written by `make reference`. Edit the source, not this page. -->\n\n"
COMMANDS_INTRODUCTION = """# Commands

The exit status is 0 on success, 1 if errors were found, and 2 for wrong usage or no catalog.

Every command has `--help`. All but `init`, `explain` and `zensical` also have `--catalog DIR`, the catalog's folder.
The default is `catalog`, or else the first folder that `mkdocs.yml` names.
"""
SECTIONS = {
    model.CatalogSettings: "catalog.yml",
    model.Entry: "Entries",
    model.Refusal: "Refusals",
    model.Topic: "Topics",
    model.Example: "Examples",
    model.Fixture: "Fixtures",
    Step: "Steps",
    Expect: "Expectations",
    ExecutorConfig: "Executors",
}
SCALAR_NAMES = {
    mi.StrType: "text",
    mi.IntType: "integer",
    mi.FloatType: "number",
    mi.BoolType: "boolean",
    mi.AnyType: "any",
}


def row(*cells):
    """Write one row of a Markdown table."""
    escaped = [cell.replace("|", "\\|").replace("<", "&lt;") for cell in cells]
    return "| " + " | ".join(escaped) + " |\n"


def type_name(info):
    """Describe the values that a key takes, given msgspec's description of its type."""
    if isinstance(info, mi.Metadata):
        if (info.extra or {}).get("many"):
            return f"{type_name(info.type.item_type)}, or a list"
        return type_name(info.type)
    if isinstance(info, mi.UnionType):
        return " or ".join(type_name(part) for part in info.types if not isinstance(part, mi.NoneType))
    if isinstance(info, mi.LiteralType):
        return ", ".join(f"`{value}`" for value in info.values)
    if isinstance(info, mi.StructType) and info.cls in SECTIONS:
        return f"[{info.cls.__name__.lower()}](#{SECTIONS[info.cls].lower()})"
    if isinstance(info, mi.CollectionType):
        return "list"
    return SCALAR_NAMES.get(type(info), "mapping")


def meaning(field):
    """Return a key's description, followed by "Required." or by its default if that is not empty."""
    description = field.type.extra_json_schema["description"]
    if field.required:
        return f"{description} Required."
    default = field.default
    if field.default_factory is not NODEFAULT:
        default = field.default_factory()
    if not default or not isinstance(default, str | int | float | list):
        return description
    if not isinstance(default, str):
        default = json.dumps(default)
    return f"{description} Default: `{default}`."


def nested_models(info):
    """List the models in a key's type that have no section of their own, such as the model of `retired`."""
    parts = [info, *getattr(info, "types", ()), getattr(info, "item_type", None)]
    return [part.cls for part in parts if isinstance(part, mi.StructType) and part.cls not in SECTIONS]


def rows(cls, prefix="", leave_out=()):
    """Yield a row for each key of a model. The keys of a nested model follow their parent, as `parent.key`."""
    for key, field in keys_of(type_info(cls)).items():
        if key in leave_out:
            continue
        yield row(f"`{prefix}{key}`", type_name(field.type), meaning(field))
        for nested in nested_models(field.type.type):
            yield from rows(nested, f"{key}.")


def table(cls):
    """Write the table of a model's keys. Those that every entry has are only in the table of entries."""
    is_kind_of_entry = cls in (model.Refusal, model.Topic)
    leave_out = keys_of(type_info(model.Entry)) if is_kind_of_entry else ()
    introduction = "The keys of [entries](#entries), and these:\n\n" if is_kind_of_entry else ""
    header = row("Key", "Takes", "Meaning") + row("---", "---", "---")
    return introduction + header + "".join(rows(cls, leave_out=leave_out))


def keys_page():
    """Write keys.md."""
    parts = ["# Keys\n\nEvery key of a catalog. [Write entries](catalog.md) shows them in use.\n"]
    for cls, title in SECTIONS.items():
        parts.append(f"## {title}\n\n{table(cls)}")
    for uses in BUILT_IN:
        executor = find_executor(uses, (), NOWHERE)
        parts.append(f"### uses: {uses}\n\n{table(executor.Settings)}")
    return GENERATED_NOTICE + "\n".join(parts)


def help_of(command, parent, name):
    """Return a command's help, without `--help` and `--catalog`."""
    command = copy.copy(command)
    command.add_help_option = False
    command.params = [param for param in command.params if "--catalog" not in param.opts]
    return command.get_help(click.Context(command, parent, name))


def commands_page():
    """Write commands.md from each command's `--help`, without the options that the introduction explains."""
    parts = [COMMANDS_INTRODUCTION]
    root_context = click.Context(main, info_name="refusals", terminal_width=100, **main.context_settings)
    for name in main.list_commands(root_context):
        command = main.get_command(root_context, name)
        helps = [help_of(command, root_context, name)]
        if isinstance(command, click.Group):
            context = click.Context(command, root_context, name)
            helps = [help_of(member, context, member_name) for member_name, member in command.commands.items()]
        parts += [f"## {name}\n", *(f"```text\n{text}\n```\n" for text in helps)]
    return GENERATED_NOTICE + "\n".join(parts)


PAGES = {"keys.md": keys_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (ROOT / "site_src/manual" / name).write_text(page())
