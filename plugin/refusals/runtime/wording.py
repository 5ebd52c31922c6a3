"""Makes a `Refused` from an entry and the values of one call."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from refusals.catalog import messages
from refusals.catalog.model import Refusal
from refusals.diagnostics import nearest
from refusals.refused import Advice, Refused, advised, inline

_RETRY = {"never": "Do not send this call again.", "later": "Send the same call again later."}


def refusal_from(entry: Refusal, values: Mapping[str, Any]) -> Refused:
    """Raises `TypeError` unless `values` are exactly the entry's placeholders and fields."""
    templates = (entry.message or "", entry.landed or "", *entry.procedure)
    placeholders = [name for template in templates for name in messages.placeholders(template)]
    _check(entry, list(dict.fromkeys([*placeholders, *entry.fields])), values)
    words = {name: inline(values[name]) for name in placeholders}
    message = messages.fill(entry.message, words) if entry.message else entry.title
    lines = tuple(_advice(entry, words))
    advice = Advice(entry.id, entry.type_uri, entry.title, entry.status, lines, entry.channel == "protocol")
    return advised(entry.code, message, {name: values[name] for name in entry.fields}, advice)


def _check(entry: Refusal, legal: list[str], values: Mapping[str, Any]) -> None:
    missing = [name for name in legal if name not in values]
    faults = ["needs a value for " + ", ".join(f'"{name}"' for name in missing)] if missing else []
    for name in values:
        if name not in legal:
            hint = "".join(f' (did you mean "{match}"?)' for match in nearest(name, missing))
            faults.append(f'has no placeholder or field "{name}"{hint}')
    if faults:
        raise TypeError(f"{entry.id} {' and '.join(faults)}. It takes: {', '.join(legal) or 'no values'}.")


def _advice(entry: Refusal, words: Mapping[str, str]) -> Iterator[str]:
    yield from _labelled("This does not mean", entry.does_not_mean)
    if entry.landed:
        yield f"Landed: {'nothing.' if entry.nothing_landed else messages.fill(entry.landed, words).strip()}"
    yield from _labelled("Fix", entry.fix)
    if entry.procedure:
        yield "Procedure:"
        for number, step in enumerate(entry.procedure, 1):
            yield _item(f"{number}. ", messages.fill(step, words))
    if entry.unlocks:
        yield f"Use now: {', '.join(entry.unlocks)}"
    if entry.locks:
        yield f"Do not use now: {', '.join(entry.locks)}"
    if entry.retry in _RETRY:
        yield _RETRY[entry.retry]


def _labelled(label: str, texts: Sequence[str]) -> list[str]:
    if len(texts) > 1:
        return [f"{label}:", *(_item("- ", text) for text in texts)]
    return [f"{label}: {text.strip()}" for text in texts]


def _item(marker: str, text: str) -> str:
    return marker + text.strip().replace("\n", "\n" + " " * len(marker))
