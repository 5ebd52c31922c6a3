"""Makes a `Refused` from an entry and the values of one call."""

from collections.abc import Mapping
from typing import Any

from refusals.catalog import messages
from refusals.catalog.wire import WireForm, advice_lines
from refusals.model.diagnostics import nearest
from refusals.refused import LABELS, Advice, Refused, escaped, for_header, safe_header, short_text, with_advice


def refusal_from(form: WireForm, values: Mapping[str, Any]) -> Refused:
    """Fill in an entry's text. Raises `TypeError` unless `values` are its placeholders and fields."""
    _check_values(form, values)
    texts = {name: short_text(value) for name, value in values.items()}

    def shown_in(template: str) -> dict[str, str]:
        marks = form.escapes.get(template, {})
        return {name: escaped(text, marks.get(name, "")) for name, text in texts.items()}

    advice = Advice(
        id=form.id,
        type=form.type,
        title=form.title,
        status=form.status,
        protocol=form.is_protocol_error,
        pointer=form.pointer,
        does_not_mean=form.does_not_mean,
        landed=form.landed and messages.fill(form.landed, shown_in(form.landed)).strip(),
        fix=tuple(messages.fill_given(text, shown_in(text)).strip() for text in form.fix),
        procedure=tuple(messages.fill(step, shown_in(step)).strip() for step in form.procedure),
        unlocks=form.unlocks,
        locks=form.locks,
        retry=form.retry,
    )
    lines = list(advice_lines(advice))
    if form.shows_code:
        lines.insert(0, f"{LABELS['code']} {form.code}")
    advice = advice._replace(lines=tuple(lines))
    fields = {name: values[name] for name in form.fields}
    refused = with_advice(form.code, messages.fill(form.message, shown_in(form.message)), fields, advice)
    for name, template in form.headers.items():
        refused.headers[name] = _header_value(template, values, form.escapes.get(template, {}))
    return refused


def _header_value(template: str, values: Mapping[str, Any], marks: Mapping[str, str]) -> str:
    texts = {name: for_header(values[name], marks.get(name, "")) for name in messages.placeholders(template)}
    return safe_header(messages.fill(template, texts))


def _check_values(form: WireForm, values: Mapping[str, Any]) -> None:
    required = form.required_values
    legal_names = required + form.optional_values
    mistakes = []
    missing = [name for name in required if name not in values]
    if missing:
        mistakes.append("needs a value for " + ", ".join(f'"{name}"' for name in missing))
    not_given = [name for name in legal_names if name not in values]
    for name in values:
        if name not in legal_names:
            mistakes.append(_describe_unknown_name(name, not_given))
    if mistakes:
        takes = ", ".join(legal_names) or "no values"
        raise TypeError(f"{form.id} {' and '.join(mistakes)}. It takes: {takes}.")


def _describe_unknown_name(name: str, not_given: list[str]) -> str:
    text = f'has no placeholder or field "{name}"'
    for suggestion in nearest(name, not_given):
        text += f' (did you mean "{suggestion}"?)'
    return text
