"""Makes a `Refused` from an entry and the values of one call."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from refusals.catalog import messages
from refusals.catalog.model import Refusal
from refusals.diagnostics import nearest
from refusals.refused import LABELS, Advice, Refused, for_header, inline, safe_header, with_advice


def refusal_from(entry: Refusal, values: Mapping[str, Any]) -> Refused:
    """Fill in an entry's text. Raises `TypeError` unless `values` are exactly its placeholders and fields."""
    placeholders = _placeholders(entry)
    legal_names = list(dict.fromkeys([*placeholders, *entry.fields]))
    _check_values(entry, legal_names, values)
    shown_values = {name: inline(values[name]) for name in placeholders}
    message = entry.title
    if entry.message:
        message = messages.fill(entry.message, shown_values)
    advice = Advice(
        id=entry.id,
        type=entry.type_uri,
        title=entry.title,
        status=entry.status,
        lines=tuple(_advice_lines(entry, shown_values)),
        protocol=entry.channel == "protocol",
    )
    fields = {name: values[name] for name in entry.fields}
    refused = with_advice(entry.code, message, fields, advice)
    for name, template in entry.headers.items():
        refused.headers[name] = _header_value(template, values)
    return refused


def _header_value(template: str, values: Mapping[str, Any]) -> str:
    texts = {name: for_header(values[name]) for name in messages.placeholders(template)}
    return safe_header(messages.fill(template.strip(), texts))


def _placeholders(entry: Refusal) -> list[str]:
    names: list[str] = []
    for template in (entry.message or "", entry.landed or "", *entry.procedure, *entry.headers.values()):
        names += messages.placeholders(template)
    return names


def _check_values(entry: Refusal, legal_names: list[str], values: Mapping[str, Any]) -> None:
    mistakes = []
    missing = [name for name in legal_names if name not in values]
    if missing:
        mistakes.append("needs a value for " + ", ".join(f'"{name}"' for name in missing))
    for name in values:
        if name not in legal_names:
            mistakes.append(_describe_unknown_name(name, missing))
    if mistakes:
        takes = ", ".join(legal_names) or "no values"
        raise TypeError(f"{entry.id} {' and '.join(mistakes)}. It takes: {takes}.")


def _describe_unknown_name(name: str, missing: list[str]) -> str:
    text = f'has no placeholder or field "{name}"'
    for suggestion in nearest(name, missing):
        text += f' (did you mean "{suggestion}"?)'
    return text


def _advice_lines(entry: Refusal, shown_values: Mapping[str, str]) -> Iterator[str]:
    yield from _labelled(LABELS["does_not_mean"], entry.does_not_mean)
    if entry.nothing_landed:
        yield f"{LABELS['landed']} nothing."
    elif entry.landed:
        yield f"{LABELS['landed']} {messages.fill(entry.landed, shown_values).strip()}"
    yield from _labelled(LABELS["fix"], entry.fix)
    if entry.procedure:
        yield LABELS["procedure"]
        for number, step in enumerate(entry.procedure, 1):
            yield _list_item(f"{number}. ", messages.fill(step, shown_values))
    if entry.unlocks:
        yield f"{LABELS['unlocks']} {', '.join(entry.unlocks)}"
    if entry.locks:
        yield f"{LABELS['locks']} {', '.join(entry.locks)}"
    if entry.retry in ("never", "later"):
        yield LABELS[entry.retry]


def _labelled(label: str, texts: Sequence[str]) -> Iterator[str]:
    """One text follows its label on the same line, and several make a list under it."""
    if len(texts) == 1:
        yield f"{label} {texts[0].strip()}"
    elif texts:
        yield label
        for text in texts:
            yield _list_item("- ", text)


def _list_item(marker: str, text: str) -> str:
    indent = " " * len(marker)
    return marker + text.strip().replace("\n", "\n" + indent)
