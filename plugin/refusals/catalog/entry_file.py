"""Reads one entry from its file's text."""

import re
from functools import cache
from typing import NamedTuple

from msgspec import inspect as mi
from msgspec import structs

from refusals.catalog import prose, values, yaml_repair
from refusals.catalog.model import (
    REFUSAL_STEPS,
    TOPIC_STEPS,
    CatalogSettings,
    Entry,
    Example,
    Refusal,
    Topic,
    in_running_order,
)
from refusals.catalog.reader import Reader, keys_of, type_info
from refusals.catalog.yaml_nodes import Node, Pairs
from refusals.model.calls import Call, Step
from refusals.model.diagnostics import Finding, Location, error
from refusals.model.keys import declared_keys

_FRONT_MATTER = re.compile(r"(?P<yaml>\s*?^---[ \t]*\n.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)


class _FileParts(NamedTuple):
    yaml: str
    # The Markdown after the front matter. Empty in a YAML file.
    body: str


@cache
def example_keys(model: type[Entry]) -> tuple[str, ...]:
    """Return the keys of a single example that may be written on the entry itself."""
    illegal = TOPIC_STEPS if model is Refusal else REFUSAL_STEPS
    excluded = {*illegal, *keys_of(_struct_info(model))}
    return tuple(key for key in keys_of(_struct_info(Example)) if key not in excluded)


def read_entry(text: str, file: str, path: str, settings: CatalogSettings) -> tuple[Entry | None, list[Finding]]:
    """Return the entry, or None if it cannot be read, and the findings.

    `path` is relative to the catalog's folder, and `file` is how diagnostics name it.
    """
    model = Refusal if path.startswith("refusals/") else Topic
    file_name = path.rpartition("/")[2]
    name, _, suffix = file_name.rpartition(".")
    findings = list(values.check_name(name, Location(file)))
    parts = _split_file(text, suffix)
    if parts is None:
        fix = "start the file with a line of ---, then `title: …`, then another line of ---."
        findings.append(error("missing_key", Location(file, text, 1), "this entry has no front matter", fix))
        return None, findings
    node, syntax_findings = yaml_repair.parse(parts.yaml, file)
    findings += syntax_findings
    if node is None:
        return None, findings
    reader = Reader(file, text)
    entry = _read_keys(reader, node, model)
    findings += reader.findings
    if entry is None:
        return None, findings
    if parts.body:
        if entry.body:
            message = "the text after the front matter is already the body"
            findings.append(error("duplicate_key", entry.where.at("body"), message, "keep one of the two."))
        # The body starts after the YAML and its closing line of ---.
        first_line = parts.yaml.count("\n") + 2
        where = structs.replace(entry.where, keys=entry.where.keys | {"body": (first_line, 1)})
        entry = structs.replace(entry, body=parts.body, where=where)
    entry = structs.replace(entry, name=name, path=path)
    if prose.may_have_comments(text):
        entry = _without_comments(entry)
    return _complete_entry(entry, settings), findings


def yaml_part(text: str, path: str) -> str:
    """Return the start of an entry's file that is YAML. Only a Markdown file has more."""
    parts = _split_file(text, path.rpartition(".")[2])
    return parts.yaml if parts else text


def _struct_info(model: type) -> mi.StructType:
    info = type_info(model)
    assert isinstance(info, mi.StructType)
    return info


def _split_file(text: str, suffix: str) -> _FileParts | None:
    """Return None for a Markdown file that has no front matter."""
    if suffix.lower() != "md":
        return _FileParts(text, "")
    front_matter = _FRONT_MATTER.match(text)
    if front_matter is None:
        return None
    body = text[front_matter.end() :].strip("\n").rstrip()
    return _FileParts(front_matter["yaml"], body)


def _read_keys(reader: Reader, node: Node, model: type[Entry]) -> Entry | None:
    if not isinstance(node.value, dict):
        reader.invalid(node, "an entry is a mapping of keys, and a file holds one entry", "start with `title: …`.")
        return None
    info = _struct_info(model)
    inline_keys = example_keys(model)
    node.value = reader.correct_keys(node.value, [*keys_of(info), *inline_keys], model.noun)
    entry: Entry = reader.record(node, info, also=inline_keys)
    inline_pairs = {key: pair for key, pair in node.value.items() if key in inline_keys}
    if inline_pairs:
        return _with_inline_example(reader, entry, inline_pairs)
    return entry


def _with_inline_example(reader: Reader, entry: Entry, pairs: Pairs) -> Entry:
    """Read the keys of an example that are written on the entry itself."""
    first_key = next(iter(pairs))
    key_node, _ = pairs[first_key]
    if entry.examples:
        message = f"the entry has both `{first_key}` and `examples`"
        fix = "move it into each example that needs it. A YAML anchor saves writing it twice."
        reader.findings.append(error("conflicting_keys", reader.where(key_node, len(first_key)), message, fix))
        return entry
    example = reader.record(Node(pairs, key_node.line, key_node.column), _struct_info(Example))
    return structs.replace(entry, examples=(example,))


def _without_comments(entry: Entry) -> Entry:
    """Comments go as the entry is read, so that no output can have them."""
    pieces = entry.markdown
    page = "\n\n".join(text for _, text in pieces)
    kept: dict[str, list[str]] = {key: [] for key, _ in pieces}
    for key, text in pieces:
        shown = prose.without_comments(text, page)
        if shown != text:
            shown = shown.strip("\n").rstrip()
        if shown:
            kept[key].append(shown)
    changes: dict[str, tuple[str, ...] | str | None] = {}
    for key, texts in kept.items():
        is_list = isinstance(getattr(entry, key), tuple)
        changes[key] = tuple(texts) if is_list else "".join(texts) or None
    return structs.replace(entry, **changes)


def _complete_entry(entry: Entry, settings: CatalogSettings) -> Entry:
    """Fill in the defaults and the derived fields."""
    examples = tuple(_complete_example(example, entry, settings) for example in entry.examples)
    if not isinstance(entry, Refusal):
        _, sections = prose.split_sections(entry.body or "")
        return structs.replace(entry, examples=examples, sections=sections)
    code = entry.code if "code" in entry.where.keys else entry.name
    type_uri = entry.type or None
    if entry.has_default_type and settings.base_url:
        type_uri = f"{settings.base_url}refusal/{entry.name}"
    message = entry.message and entry.message.strip()
    return structs.replace(entry, examples=examples, code=code, type_uri=type_uri, message=message)


def _complete_example(example: Example, entry: Entry, settings: CatalogSettings) -> Example:
    """Fill in what an example inherits from its entry and from catalog.yml."""
    executors = example.executor or entry.executor or settings.executor
    if not executors and len(settings.executors) == 1:
        executors = tuple(settings.executors)
    skip = example.skip or entry.skip or None
    if skip is None and entry.retired:
        skip = "The entry is retired."
    given = tuple(dict.fromkeys((*entry.given, *example.given)))
    return structs.replace(
        example,
        given=given,
        given_fixtures=in_running_order(given, settings.fixtures),
        message=example.message and example.message.strip(),
        executor=tuple(dict.fromkeys(executors)),
        refused_if=example.refused_if or entry.refused_if,
        skip=skip,
        after=tuple(_complete_after_step(step, example.before) for step in example.after),
    )


def _complete_after_step(step: Step, before: Step | None) -> Step:
    """A step of `after` that only writes files sends the call of `before` again."""
    if not step.files or step.kind or before is None:
        return step
    call_keys = declared_keys(Call)
    if any(declared.name in step.where.keys for declared in call_keys):
        return step
    call = {declared.attribute: declared.value_in(before) for declared in call_keys}
    return structs.replace(step, **call)
