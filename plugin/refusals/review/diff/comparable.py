"""Turns entries, examples and replies into labelled texts that do not depend on how a file is laid out.

A key that this module does not name is compared as a plain value.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import UNSET

from refusals.catalog import prose, variables
from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, Entry, Example, Fixture, Refusal, Topic
from refusals.model.calls import Reply, Step
from refusals.model.keys import as_data, declared_keys, written_values
from refusals.review.diff.markdown import bulleted, normalized, numbered
from refusals.util.json_values import parse_json

# The keys of an entry that are not facts. `wording_of` compares the first set.
_WORDING_KEYS = {
    "title",
    "summary",
    "message",
    "contains",
    "why",
    "fix",
    "procedure",
    "landed",
    "does_not_mean",
    "fields",
    "headers",
    "body",
}
# Examples inherit `executor` and `refused_if`, so those two are compared there.
_NOT_FACTS = {*_WORDING_KEYS, "retired", "examples", "executor", "refused_if"}
# A report lists these facts first, in this order.
_FACT_ORDER = (
    "code",
    "type",
    "status",
    "kind",
    "channel",
    "retry",
    "unlocks",
    "locks",
    "aliases",
    "see",
    "tags",
    "since",
    "lint",
    "skip",
)
# Lists of names, whose order means nothing.
_UNORDERED_FACTS = {"unlocks", "locks", "aliases", "see", "tags"}

_PHASES = ("setup", "before", "readback", "after", "calls")
# The keys of an example that are not plain values. `examples.py` compares `title` and `skip`.
_SPECIAL_EXAMPLE_KEYS = {
    *_PHASES,
    *REPLACED_BY_AN_EXAMPLE,
    "files",
    "given",
    "executor",
    "other_codes",
    "title",
    "skip",
}
_NEEDS_NO_QUOTES = re.compile(r"[^\s'\"\\]+")


class Label(NamedTuple):
    """Says which text of an entry or an example this is."""

    # What a report calls it.
    what: str
    # The key that a report points to. With none, it points to the whole entry or example.
    key: str = ""
    # The field or section that it belongs to.
    name: str | None = None

    @classmethod
    def of(cls, key: str) -> "Label":
        """Return the label of a text that a report calls by its key."""
        return cls(key, key)


# A text that is empty is left out.
Texts = dict[Label, str]


def differing(old: Mapping[Label, str], new: Mapping[Label, str]) -> Iterator[Label]:
    """Yield the labels whose texts differ: first those that `new` has, then those that only `old` has."""
    for label in {**new, **old}:
        if old.get(label) != new.get(label):
            yield label


def plain_text(value: Any) -> str:
    """Write the value of any key: text as it is, no value as an empty string, and anything else as JSON."""
    if value is None or value is UNSET:
        return ""
    if isinstance(value, str):
        return value
    return sorted_json(as_data(value))


def sorted_json(value: Any, indent: int | None = None) -> str:
    """Write JSON with its members sorted, so that their order does not count as a change."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, indent=indent)


def _without_empty(texts: Texts) -> Texts:
    return {label: text for label, text in texts.items() if text}


def wording_of(entry: Entry) -> Texts:
    """Return the prose of an entry: every text that a reader gets."""
    texts = {Label.of("title"): normalized(entry.title)}
    if isinstance(entry, Refusal):
        texts |= _refusal_wording(entry)
    elif isinstance(entry, Topic):
        texts |= _topic_wording(entry)
    return _without_empty(texts)


def _refusal_wording(entry: Refusal) -> Texts:
    landed = "nothing" if entry.nothing_landed else normalized(entry.landed)
    texts = {
        Label.of("message"): replaceable_text(entry, "message"),
        Label.of("contains"): replaceable_text(entry, "contains"),
        Label.of("why"): normalized(entry.why),
        Label.of("fix"): bulleted(entry.fix),
        Label.of("procedure"): numbered(entry.procedure),
        Label.of("landed"): landed,
        Label("does not mean", "does_not_mean"): bulleted(entry.does_not_mean),
    }
    for name, description in entry.fields.items():
        texts[Label("field", "fields", name)] = normalized(description)
    for name, template in entry.headers.items():
        texts[Label("header", "headers", name.lower())] = template
    texts[Label.of("body")] = normalized(entry.body)
    return texts


def replaceable_text(owner: Entry | Example, key: str) -> str:
    """Write `message`, `contains` or `status`, which an example may have in place of its entry's."""
    value = getattr(owner, key, None)
    if key == "contains":
        return "\n".join(sorted(value or ()))
    # The message is exact, down to its spaces.
    return plain_text(value)


def _topic_wording(entry: Topic) -> Texts:
    introduction, _ = prose.split_sections(entry.body or "")
    texts = {Label.of("summary"): normalized(entry.summary), Label.of("body"): normalized(introduction)}
    for section in entry.sections:
        texts[Label("section", "body", section.id)] = f"{section.title}\n{normalized(section.text)}".strip()
    return texts


def facts_of(entry: Entry) -> Texts:
    """Return the keys of an entry that are not prose, such as its code and its tags."""
    values = {declared.name: declared.value_in(entry) for declared in declared_keys(type(entry))}
    facts: Texts = {}
    for key in dict.fromkeys([*_FACT_ORDER, *values]):
        if key not in values or key in _NOT_FACTS:
            continue
        if key == "lint":
            facts[Label("lint ignores", key)] = _unordered(entry.lint.ignore)
        elif key == "skip":
            facts[Label.of(key)] = normalized(entry.skip)
        elif key == "type" and key in entry.where.keys:
            # `type: null` is not the same as no key, which gives the default type.
            facts[Label.of(key)] = values[key] or "null"
        elif key == "given":
            facts[Label.of(key)] = ", ".join(entry.given)
        elif key in _UNORDERED_FACTS:
            facts[Label.of(key)] = _unordered(values[key])
        else:
            facts[Label.of(key)] = plain_text(values[key])
    return _without_empty(facts)


def _unordered(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))


def retirement_of(entry: Entry) -> str | None:
    """Write an entry's `retired` as a few sentences. None if the entry is not retired."""
    if not entry.retired:
        return None
    sentences = ["Retired."]
    if entry.retired.since:
        sentences.append(f"Since {entry.retired.since}.")
    if entry.retired.use:
        sentences.append(f"Use {entry.retired.use}.")
    return " ".join(sentences)


def parts_of(example: Example) -> Texts:
    """Return what an example does, key by key. Its title, its `skip` and the notes of its steps are left out."""
    parts: Texts = {Label.of("given"): ", ".join(example.given)}
    for key in REPLACED_BY_AN_EXAMPLE:
        parts[Label.of(key)] = replaceable_text(example, key)
    for phase in _PHASES:
        parts[Label.of(phase)] = _phase_text(getattr(example, phase))
    parts[Label.of("files")] = _files_text(example.files)
    parts[Label.of("executor")] = ", ".join(sorted(example.executor))
    parts[Label("other codes")] = ", ".join(sorted(example.other_codes))
    for key, value in written_values(example).items():
        if key not in _SPECIAL_EXAMPLE_KEYS:
            parts[Label.of(key)] = plain_text(value)
    return _without_empty(parts)


def parts_of_fixture(fixture: Fixture) -> Texts:
    """Return what a fixture does, key by key. The notes of its steps are left out."""
    parts = {
        Label.of("given"): ", ".join(fixture.given),
        Label.of("files"): _files_text(fixture.files),
        Label.of("setup"): _phase_text(fixture.setup),
    }
    return _without_empty(parts)


def as_one_text(parts: Texts) -> str:
    """Write all the parts of an example or a fixture, each after its label."""
    return "\n".join(f"{label.what}: {text}" for label, text in parts.items())


def notes_of(steps: Iterable[Step]) -> str:
    """Return the notes of some steps, one on each line."""
    return "\n".join(normalized(step.note) for step in steps if step.note)


def _files_text(files: Mapping[str, str]) -> str:
    return "\n".join(f"{name}:\n{text}" for name, text in sorted(files.items()))


def _phase_text(steps: tuple[Step, ...] | Step | None) -> str:
    if steps is None:
        return ""
    if isinstance(steps, Step):
        return _step_text(steps)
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
        data["run"] = " ".join(_quoted_if_needed(word) for word in words)
    if data.keys() == {"run"}:
        return plain_text(data["run"])
    return sorted_json(data)


def _quoted_if_needed(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    return repr(word)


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
