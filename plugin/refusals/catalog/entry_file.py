"""Reads one entry from its file's text."""

import re
from typing import Any

from msgspec import inspect as mi
from msgspec import structs

from refusals.calls import Call, Step
from refusals.catalog import prose, values, yaml_repair
from refusals.catalog.model import REFUSAL_STEPS, TOPIC_STEPS, CatalogSettings, Entry, Example, Refusal, Topic
from refusals.catalog.reader import Reader, keys_of, type_info
from refusals.catalog.yaml_nodes import Node
from refusals.diagnostics import Finding, Location, error

_FRONT_MATTER = re.compile(r"(\s*?^---[ \t]*\n.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)


def example_keys(model: type[Entry]) -> tuple[str, ...]:
    """The keys of a single example that may stand on the entry itself."""
    return ("files", "setup", *(REFUSAL_STEPS if model is Refusal else TOPIC_STEPS))


def read_entry(text: str, file: str, path: str, settings: CatalogSettings) -> tuple[Entry | None, list[Finding]]:
    """`path` is relative to the catalog's folder, and `file` is how diagnostics name it."""
    model = Refusal if path.startswith("refusals/") else Topic
    name, _, suffix = path.rpartition("/")[2].rpartition(".")
    findings = list(values.name(name, Location(file)))
    keys, body = text, ""
    if suffix.lower() == "md":
        if not (front := _FRONT_MATTER.match(text)):
            fix = "start the file with a line of ---, then `title: …`, then another line of ---."
            return None, [
                *findings,
                error("missing_key", Location(file, text, 1), "this entry has no front matter", fix),
            ]
        keys, body = front[1], text[front.end() :].strip("\n").rstrip()
    node, faults = yaml_repair.parse(keys, file)
    findings += faults
    if node is None:
        return None, findings
    reader = Reader(file, text)
    entry = _read(reader, node, model)
    findings += reader.findings
    if entry is None:
        return None, findings
    changes: dict[str, Any] = {"name": name, "path": path}
    if body:
        if entry.body:
            message = "the text after the front matter is already the body"
            findings.append(error("duplicate_key", entry.where.at("body"), message, "keep one of the two."))
        places = entry.where.keys | {"body": (keys.count("\n") + 2, 1)}
        changes |= {"body": body, "where": structs.replace(entry.where, keys=places)}
    if isinstance(entry, Refusal):
        default_type = f"{settings.base_url}refusal/{name}" if settings.base_url else None
        changes["code"] = entry.code if "code" in entry.where.keys else name
        changes["type_uri"] = entry.type or default_type
        changes["message"] = entry.message and entry.message.strip()
    else:
        changes["sections"] = prose.split_sections(body or entry.body or "")[1]
    changes["examples"] = tuple(_completed(example, entry, settings) for example in entry.examples)
    return structs.replace(entry, **changes), findings


def _read(reader: Reader, node: Node, model: type[Entry]) -> Entry | None:
    info, example_info = type_info(model), type_info(Example)
    assert isinstance(info, mi.StructType)
    assert isinstance(example_info, mi.StructType)
    if not isinstance(node.value, dict):
        reader.invalid(node, "an entry is a mapping of keys, and a file holds one entry", "start with `title: …`.")
        return None
    lifted = example_keys(model)
    node.value = reader.respelt(node.value, [*keys_of(info), *lifted], f"a {model.family}")
    entry: Entry = reader.record(node, info, also=lifted)
    single = {key: pair for key, pair in node.value.items() if key in lifted}
    if not single:
        return entry
    key, (first, _) = next(iter(single.items()))
    if entry.examples:
        where = Location(reader.file, reader.text, first.line, first.column, len(key))
        message = f"`{key}` stands on the entry, beside `examples`"
        fix = "move it into each example that needs it. A YAML anchor saves writing it twice."
        reader.findings.append(error("conflicting_keys", where, message, fix))
        return entry
    example: Example = reader.record(Node(single, first.line, first.column), example_info)
    return structs.replace(entry, examples=(example,))


def _completed(example: Example, entry: Entry, settings: CatalogSettings) -> Example:
    only = tuple(settings.executors) if len(settings.executors) == 1 else ()
    return structs.replace(
        example,
        executor=tuple(dict.fromkeys(example.executor or entry.executor or settings.executor or only)),
        refused_if=example.refused_if or entry.refused_if,
        skip=example.skip or entry.skip or ("The entry is retired." if entry.retired else None),
        after=tuple(_repeating(step, example.before) for step in example.after),
    )


def _repeating(step: Step, before: Step | None) -> Step:
    if step.kind or not step.files or before is None or step.where.keys.keys() & set(Call.__struct_fields__):
        return step
    return structs.replace(step, **{key: getattr(before, key) for key in Call.__struct_fields__})
