"""Compares the replies of two runs, ignoring what changes on every run: saved values, times, UUIDs and durations."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from refusals import binary_replies
from refusals.calls import Reply, all_replies
from refusals.diagnostics import Details
from refusals.json_values import to_json, to_text
from refusals.recordings import volatile
from refusals.recordings.hidden_values import count_hidden, hidden_like
from refusals.results import Result

_MASK = "\0"
# A shorter value, such as the id 1, is masked only as a whole word.
_SHORTEST_INSIDE_A_WORD = 8


def first_difference(recorded: Result, live: Result) -> Details:
    """Return the first part of a reply that differs, as a diagnostic shows it. It is empty if there is none."""
    recorded_count = len(_replies(recorded))
    live_count = len(_replies(live))
    if recorded_count != live_count:
        return ("recorded", f"{recorded_count} replies"), ("now", f"{live_count} replies")
    summaries = [reply.binary for reply in _replies(live) if reply.binary]
    for old, new in zip(_reply_parts(recorded), _reply_parts(live), strict=True):
        if new in summaries and isinstance(old, str) and binary_replies.is_stored_in_full(old):
            continue
        if same_but_for_volatile_values(old, new, recorded.saved, live.saved):
            continue
        old = hidden_like(old, new)
        new = hidden_like(new, old)
        if not same_but_for_volatile_values(old, new, recorded.saved, live.saved):
            return ("recorded", to_text(old)), ("now", to_text(new))
    return ()


def shows_a_secret(recorded: Result, live: Result) -> bool:
    """Tell whether a recording has a value at a place where the live result hides one."""
    pairs = list(zip(_reply_parts(recorded), _reply_parts(live), strict=False))
    pairs += [(value, live.saved.get(name)) for name, value in recorded.saved.items()]
    return any(old != new and count_hidden(hidden_like(old, new)) > count_hidden(old) for old, new in pairs)


def may_reveal_a_secret(result: Result, other_names: Collection[str] = ()) -> bool:
    """Tell whether a result hides a value, or notes that it gave one out. Saved `other_names` do not count."""
    saved = [value for name, value in result.saved.items() if name not in other_names]
    return result.reveals_secret or count_hidden([*_reply_parts(result), *saved]) > 0


def _replies(result: Result) -> list[Reply]:
    replies: list[Reply] = []
    for exchange in result.exchanges:
        replies += all_replies(exchange.reply)
    return replies


def _reply_parts(result: Result) -> Iterator[Any]:
    for reply in _replies(result):
        yield from (reply.text, reply.json, reply.headers, f"status {reply.status}")


def same_but_for_volatile_values(
    first: Any, second: Any, first_saved: Mapping[str, Any], second_saved: Mapping[str, Any]
) -> bool:
    """Tell whether JSON data from two runs is the same, apart from the values that change on every run."""
    if volatile.same_data(first, second):
        return True
    return volatile.same_data(*mask_saved_values([first, second], first_saved, second_saved))


def mask_saved_values(value: Any, first_saved: Mapping[str, Any], second_saved: Mapping[str, Any]) -> Any:
    """Return JSON data with the same mask in place of every value that two runs saved differently."""
    texts = set(_differing_texts(dict(first_saved), dict(second_saved)))
    if not texts:
        return value
    longest_first = sorted(texts, key=len, reverse=True)
    pattern = re.compile("|".join(_pattern_for(text) for text in longest_first))

    def mask(item: Any) -> Any:
        if isinstance(item, dict):
            return {mask(name): mask(inner) for name, inner in item.items()}
        if isinstance(item, list | tuple):
            return [mask(inner) for inner in item]
        if isinstance(item, str):
            return pattern.sub(_MASK, item)
        return _MASK if to_text(item) in texts else item

    return mask(value)


def _pattern_for(text: str) -> str:
    if len(text) >= _SHORTEST_INSIDE_A_WORD:
        return re.escape(text)
    letter_or_digit = r"[^\W_]"
    return f"(?<!{letter_or_digit}){re.escape(text)}(?!{letter_or_digit})"


def _differing_texts(first: Any, second: Any) -> Iterator[str]:
    """Yield the smallest parts in which two values differ, in each form that a reply may show them."""
    if first == second:
        return
    if isinstance(first, dict) and isinstance(second, dict):
        for name in first.keys() | second.keys():
            yield from _differing_texts(first.get(name), second.get(name))
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for first_item, second_item in zip(first, second, strict=True):
            yield from _differing_texts(first_item, second_item)
    else:
        yield from _forms_of(first)
        yield from _forms_of(second)


def _forms_of(value: Any) -> list[str]:
    if value is None:
        return []
    text = to_text(value)
    # An ETag is saved with its quotes, and often shown without them or with them escaped.
    forms = (text, text.strip('"'), to_json(text)[1:-1])
    return [form for form in forms if form]
