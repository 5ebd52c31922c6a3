"""Lists the public surface, one fact a line. It uses public interfaces only, so it runs against any release.

To pin a new release, run `PYTHONPATH=tests python -m released.surface > tests/released/<commit>.txt`. Then delete the
lines for the Python names that its manual does not document.
"""

import dataclasses
import importlib
import inspect
import json
import shlex
import shutil
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import click
import msgspec

from kit import refusals, run, write

CATALOG = Path(__file__).parent / "catalog"
MODULES = ("refusals", "refusals.executors", "refusals.testing")
# Keys of these objects are the catalog author's words, and not members of ours.
FREE_FORM = {"json", "args", "headers", "query", "form", "files", "save", "fields", "details"}


def parameters(name, function):
    """Adding an optional parameter at the end changes none of these lines."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name.startswith("_"):
            continue
        place = parameter.kind.description
        if parameter.kind is not parameter.KEYWORD_ONLY:
            place += f" {position}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"python {name}({parameter.name}{default}) {place}"


def class_members(name, cls):
    members = vars(cls)
    if issubclass(cls, Exception):
        yield f"python {name} is Exception"
    if cls.__name__ == "Refused":
        members = dict.fromkeys(vars(cls("code", "Message."))) | {member: getattr(cls, member) for member in dir(cls)}
        members = {member: value for member, value in members.items() if not hasattr(Exception, member)}
    if issubclass(cls, msgspec.Struct):
        yield from parameters(name, cls)
    if dataclasses.is_dataclass(cls):
        yield from (f"python {name}.{field.name}" for field in dataclasses.fields(cls) if field.name[0] != "_")
    for member, value in members.items():
        if not member.startswith("_"):
            yield f"python {name}.{member}"
            if inspect.isfunction(value):
                yield from parameters(f"{name}.{member}", value)


def python_names():
    for module in map(importlib.import_module, MODULES):
        for short_name in module.__all__:
            name = f"{module.__name__}.{short_name}"
            value = getattr(module, short_name)
            yield f"python {name}"
            yield from class_members(name, value) if inspect.isclass(value) else parameters(name, value)
    yield from parameters("refusals.Refused", importlib.import_module("refusals").Refused.__init__)
    yield from parameters("refusals.executors.Executor", importlib.import_module("refusals.executors").Executor)


def entry_points():
    for point in distribution("mkdocs-refusals").entry_points:
        loaded = point.load()
        yield f"entry point {point.group} {point.name}"
        if point.group == "mkdocs.plugins":
            yield from (f"plugin option {name} = {option.default!r}" for name, option in loaded.config_scheme)
        if point.group == "console_scripts":
            yield from commands(loaded)


def commands(main):
    context = click.Context(main)
    named = {name: main.get_command(context, name) for name in main.list_commands(context)}
    for name, command in {"refusals": main, **named}.items():
        yield f"command {name}"
        for position, parameter in enumerate(command.params):
            if isinstance(parameter, click.Argument):
                yield f"command {name} argument {position}, count {parameter.nargs}"
                continue
            shape = "flag" if parameter.is_flag else "value"
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield f"command {name} {flag} {shape}"
                if parameter.multiple:
                    yield f"command {name} {flag} repeats"
                if type(parameter.default) in (str, int):
                    yield f"command {name} {flag} default {parameter.default}"
                yield from (f"command {name} {flag} {choice}" for choice in getattr(parameter.type, "choices", ()))


def schema_facts(schema, root, path):
    """Each key, type and legal value that a JSON Schema allows, whatever its definitions are called."""
    if "$ref" in schema:
        yield from schema_facts(root["$defs"][schema["$ref"].rpartition("/")[2]], root, path)
    types = schema.get("type", [])
    yield from (f"{path}: {name}" for name in ([types] if isinstance(types, str) else types))
    yield from (f"{path} = {value}" for value in schema.get("enum", ()))
    if "default" in schema:
        yield f"{path} default {schema['default']}"
    for option in schema.get("anyOf", ()):
        yield from schema_facts(option, root, path)
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        # Every phase holds the same kind of step, so one of them stands for all.
        if key not in ("setup", "readback", "after", "calls", "reset"):
            yield from schema_facts(inner, root, f"{path}.{key}")
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield from schema_facts(schema[keyword], root, f"{path}.*")


def json_members(value, path):
    if isinstance(value, list):
        for item in value:
            yield from json_members(item, f"{path}.*")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in FREE_FORM:
                yield from json_members(item, f"{path}.{key}")


def reports(project):
    """The members of each `--format json` report and of a recording."""
    shutil.copytree(project / "catalog", project / "old")
    write(project, {"old/refusals/gone.yml": "{title: Gone, skip: No server.}"})
    for command in ("check", "diff old", "verify --record --executor tool", "coverage --command 'echo other'"):
        arguments = shlex.split(command)
        report = refusals(*arguments, "--format", "json", cwd=project).json
        yield from json_members(report, f"report {arguments[0]}")
        yield from (f"checked {word}" for example in report["examples"] for word in example["checked"])
    yield from json_members(json.loads((project / "catalog/replies/refusal/stale.json").read_text()), "recording")


def site(project):
    config = "site_name: a\nsite_url: https://example.org/docs/\nplugins: [refusals: {verify: false}]"
    write(project, {"mkdocs.yml": config, "docs/index.md": "# Home"})
    built = run(sys.executable, "-m", "mkdocs", "build", cwd=project)
    assert built.status == 0, built.err
    for file in (project / "site").rglob("*.*"):
        url = file.relative_to(project / "site").as_posix()
        if url.startswith(("refusal/", "topic/", "problems/", "schema/", "llms", "catalog.json", "index.", "404")):
            yield f"url {url}"
        if url.startswith("schema/"):
            schema = json.loads(file.read_text())
            yield from schema_facts(schema, schema, url)
        elif url in ("catalog.json", "refusal/stale.json", "topic/editing.json"):
            yield from json_members(json.loads(file.read_text()), url)


def diagnostics():
    package = Path(importlib.import_module("refusals").__file__).parent
    yield from (f"diagnostic {file.stem}" for file in (package / "own_catalog/refusals").rglob("*.yml"))


def surface():
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        shutil.copytree(CATALOG, project / "catalog")
        return {*python_names(), *entry_points(), *reports(project), *site(project), *diagnostics()}


if __name__ == "__main__":
    print("\n".join(sorted(surface())))
