"""Turns a model into labelled texts that do not depend on how its file is laid out."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET, Struct, structs

from refusals.catalog import markdown_scanner, prose, variables
from refusals.catalog.model import (
    CatalogSettings,
    CoverageSearch,
    Entry,
    EntryLint,
    Example,
    Fixture,
    Lint,
    Refusal,
    Retired,
    Topic,
)
from refusals.model.calls import Reply, Step
from refusals.model.keys import as_data, declared_keys
from refusals.review.diff.change import ChangeKind
from refusals.util.json_values import parse_json

_NEEDS_NO_QUOTES = re.compile(r"[^\s'\"\\]+")
# Spaces that are not a line's indentation.
_SPACES = re.compile(r"(?<=\S)[^\S\n]+")
# A list item, a heading, a table row, an admonition or a tab.
_STARTS_BLOCK = re.compile(r"[-*+] |\d+[.)] |#{1,6} |\||!!! |\?\?\? |=== ")
_TABLE_RULE = re.compile(r"\|[-:| ]+\|")
_DASHES = re.compile("-+")
_OTHER_BULLET = re.compile(r"^[*+] ")
_UNDERSCORE_EMPHASIS = re.compile(r"(?<![\w\\/])(?P<marks>__?)(?=[^\s_])(?P<text>[^_]+)(?<=\S)(?P=marks)(?![\w/])")


class Value(NamedTuple):
    """One text of a model."""

    key: str
    text: str
    # What a report calls it, and how much a change to it matters.
    what: str
    kind: ChangeKind
    # The field, header or section, where a key has several.
    name: str | None = None


# By the key, or by the key and a name, as in `fields/etag`. A key with no value is left out.
Values = dict[str, Value]


def flatten(model: Entry | Example | Fixture | CatalogSettings, *, without: Sequence[str] = ()) -> Values:
    """Return a text for each key of a model, with the wording first."""
    values: Values = {}
    for key, text in _texts_of(model, without):
        if key in _WORDING:
            values[key] = Value(key, text, key.replace("_", " "), ChangeKind.REWORDED)
        else:
            values[key] = Value(key, text, key, ChangeKind.OTHER)
    if isinstance(model, Refusal):
        for name, description in model.fields.items():
            values[f"fields/{name}"] = Value("fields", _normalized(description), "field", ChangeKind.REWORDED, name)
        for name, template in model.headers.items():
            values[f"headers/{name.lower()}"] = Value("headers", template, "header", ChangeKind.REWORDED, name)
    elif isinstance(model, Topic):
        for section in model.sections:
            text = f"{section.title}\n{_normalized(section.text)}".strip()
            values[f"body/{section.id}"] = Value("body", text, "section", ChangeKind.REWORDED, section.id)
    elif isinstance(model, Example | Fixture):
        steps = model.own_steps if isinstance(model, Example) else model.setup
        notes = "\n".join(_normalized(step.note) for step in steps if step.note)
        if notes:
            values["notes"] = Value("notes", notes, "notes", ChangeKind.REWORDED)
    return values


def _texts_of(model: Struct, without: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each key that has one text, with that text."""
    written = {}
    for declared in declared_keys(type(model)):
        value = declared.value_in(model)
        if (value or value != declared.default) and declared.name not in (*without, "fields", "headers"):
            written[declared.name] = value
    if isinstance(model, Topic) and "body" in written:
        written["body"], _ = prose.split_sections(written["body"])
    if isinstance(model, Refusal) and model.nothing_landed:
        written["landed"] = "nothing"
    for key in [*_WORDING, *written]:
        if key in written:
            write = _WORDING.get(key) or _OTHER_KEYS.get(key, _plain_text)
            text = write(written.pop(key))
            if text:
                yield key, text


def sorted_json(value: Any, indent: int | None = None) -> str:
    """Write JSON with its members sorted, so that their order does not count as a change."""
    return json.dumps(as_data(value), ensure_ascii=False, sort_keys=True, indent=indent)


def _plain_text(value: Any) -> str:
    if value is None or value is UNSET:
        return ""
    if isinstance(value, str):
        return value
    return sorted_json(value)


def _normalized(text: str) -> str:
    """Return Markdown with each paragraph on one line, `-` for bullets and `*` for emphasis. Code stays as it is."""
    lines: list[str] = []
    in_paragraph = False
    text = markdown_scanner.outside_code(text, _with_plain_spaces_and_emphasis)
    for stretch in markdown_scanner.lines(text):
        line = stretch.text
        words = line.strip()
        is_code = stretch.kind is not markdown_scanner.Kind.PROSE
        if stretch.is_fenced or (is_code and words):
            lines.append(line.rstrip("\n"))
        elif words and in_paragraph and not _STARTS_BLOCK.match(words):
            is_quoted = lines[-1].lstrip().startswith(">")
            lines[-1] += " " + (words.removeprefix("> ") if is_quoted else words)
        elif words:
            if _TABLE_RULE.fullmatch(words):
                words = _DASHES.sub("---", words.replace(" ", ""))
            # The indentation says which list or admonition a block is in.
            indentation = line[: len(line) - len(line.lstrip())]
            lines.append(indentation + _OTHER_BULLET.sub("- ", words))
        in_paragraph = bool(words) and not is_code and not words.startswith("#")
    return "\n".join(lines)


def _with_plain_spaces_and_emphasis(text: str) -> str:
    def with_stars(found: re.Match[str]) -> str:
        stars = "*" * len(found["marks"])
        return stars + found["text"] + stars

    return _UNDERSCORE_EMPHASIS.sub(with_stars, _SPACES.sub(" ", text))


def _bulleted(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return _normalized(texts[0])
    return "\n".join(f"- {_normalized(text)}" for text in texts)


def _numbered(texts: Sequence[str]) -> str:
    return "\n".join(f"{number}. {_normalized(text)}" for number, text in enumerate(texts, 1))


def _unordered(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))


def _keys_text(model: Lint | EntryLint | CoverageSearch) -> str:
    written = as_data(structs.replace(model, ignore=tuple(sorted(set(model.ignore)))))
    return sorted_json(written) if written else ""


def _retirement_text(retired: Retired) -> str:
    sentences = ["Retired."]
    if retired.since:
        sentences.append(f"Since {retired.since}.")
    if retired.use:
        sentences.append(f"Use {retired.use}.")
    return " ".join(sentences)


def _files_text(files: Mapping[str, str]) -> str:
    return "\n".join(f"{name}:\n{text}" for name, text in sorted(files.items()))


def _steps_text(steps: Iterable[Step]) -> str:
    return "\n".join(_step_text(step) for step in steps)


def _step_text(step: Step) -> str:
    """A step that is only a command is written as that command, and any other step as JSON."""
    data = as_data(step)
    data.pop("note", None)
    if step.run:
        try:
            words = variables.split_command(step.run)
        except ValueError:
            # The base may have errors, such as a quote that is never closed.
            return sorted_json(data)
        data["run"] = " ".join(word if _NEEDS_NO_QUOTES.fullmatch(word) else repr(word) for word in words)
    if data.keys() == {"run"}:
        return _plain_text(data["run"])
    return sorted_json(data)


# The keys that a reader gets, in the order of a report, each with the function that writes its value.
_WORDING: dict[str, Callable[[Any], str]] = {
    "title": _normalized,
    "summary": _normalized,
    # The message is exact, down to its spaces.
    "message": _plain_text,
    "contains": lambda texts: "\n".join(sorted(texts)),
    "why": _normalized,
    "fix": _bulleted,
    "procedure": _numbered,
    "landed": _normalized,
    "does_not_mean": _bulleted,
    "body": _normalized,
}
# Any key that neither table names is written as a plain value.
_OTHER_KEYS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("aliases", "executor", "locks", "other_codes", "see", "tags", "unlocks"), _unordered),
    **dict.fromkeys(("setup", "after", "calls"), _steps_text),
    **dict.fromkeys(("before", "readback"), _step_text),
    "coverage": _keys_text,
    "files": _files_text,
    "given": ", ".join,
    "lint": _keys_text,
    "operations": _unordered,
    "retired": _retirement_text,
    "skip": _normalized,
}


def reply_text(reply: Reply) -> str:
    """Write a whole reply as one text. JSON always gets the same layout, whatever its order and spacing were."""
    is_from_command = reply.stdout is not None
    lines = []
    if reply.status is not None:
        word = "exit" if is_from_command else "status"
        lines.append(f"{word} {reply.status}")
    for name, value in sorted(reply.headers.items()):
        lines.append(f"{name}: {value}")
    text_is_the_json = reply.json is not None and parse_json(reply.text) == reply.json
    if not text_is_the_json:
        lines.append(reply.text.rstrip("\n"))
    if reply.json is None or (is_from_command and reply.stderr):
        return "\n".join(lines)
    if isinstance(reply.json, str):
        lines.append(reply.json)
    else:
        lines.append(sorted_json(reply.json, indent=1))
    return "\n".join(lines)
