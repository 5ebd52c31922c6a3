"""Compares the replies of two runs, apart from what varies and from values that are saved or hidden.

A recording may be older than a rule of redaction, and a run of a few examples knows fewer secrets than one of them all.
So where one reply has `[redacted]` or a variable's name, the other may have any value.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import structs

from refusals.catalog.variables import BUILT_IN, PORT
from refusals.judge.varying import WORD, Place, differences_in_data, reply_data, unexplained
from refusals.model import binary_replies
from refusals.model.calls import Reply, all_replies
from refusals.model.diagnostics import Details
from refusals.model.results import Exchange, Result
from refusals.util.json_values import to_json, to_text

_MASK = "\0"
# A shorter value, such as the id 1, is masked only as a whole word.
_SHORTEST_INSIDE_A_WORD = 8
_FLAGS: dict[bool | None, str] = {True: "marked as an error", False: "returned as a success"}

_HIDDEN_VALUE = re.compile(rf"\[redacted\]|\$\{{(?!(?:{'|'.join(BUILT_IN)}|{PORT.pattern}|base_url)\}})[\w.-]+\}}")
_BETWEEN_WORDS = re.compile(r'([\s"]+)')


class Difference(NamedTuple):
    """What a diagnostic shows of a changed reply. `exchange` is the live one, or None if the steps are others."""

    exchange: Exchange | None
    details: Details


def first_difference(recorded: Result, live: Result) -> Difference | None:
    """Return the first reply that has changed, if there is one."""
    if len(recorded.exchanges) != len(live.exchanges):
        counts = [f"{len(result.exchanges)} replies" for result in (recorded, live)]
        return Difference(None, (("recorded", counts[0]), ("now", counts[1])))
    for old, new in zip(recorded.exchanges, live.exchanges, strict=True):
        places = changed_places(old, new, recorded.saved, live.saved)
        if places:
            return Difference(new, _details(old.reply, new.reply, places))
        # An older recording has no flag, which is no change.
        if {old.reply.flagged, new.reply.flagged} == {True, False}:
            return Difference(new, (("recorded", _FLAGS[old.reply.flagged]), ("now", _FLAGS[new.reply.flagged])))
    return None


def _details(old: Reply, new: Reply, places: set[Place]) -> Details:
    parts = {place.partition("/")[0] for place in places}
    if "first_reply" in parts and old.first_reply and new.first_reply:
        inner = {place.removeprefix("first_reply/") for place in places if place.startswith("first_reply/")}
        return _details(old.first_reply, new.first_reply, inner)
    shown: tuple[Any, Any] = (old.text, new.text)
    if parts == {"first_reply"}:
        shown = (f"{len(all_replies(old))} replies", f"{len(all_replies(new))} replies")
    elif parts == {"status"}:
        shown = (f"status {old.status}", f"status {new.status}")
    elif parts <= {"headers", "status"}:
        shown = (old.headers, new.headers)
    elif "text" not in parts and reply_data(new)["text"] == new.text:
        # The JSON is not the text, as with MCP's structured content.
        shown = (old.json, new.json)
    recorded, now = _hidden_alike(*shown)
    return ("recorded", to_text(recorded)), ("now", to_text(now))


def changed_places(
    old: Exchange, new: Exchange, old_saved: Mapping[str, Any], new_saved: Mapping[str, Any]
) -> set[Place]:
    """Return the places at which the replies to one step differ, and which neither run knows to vary."""
    if new.reply.binary and binary_replies.is_stored_in_full(old.reply.text):
        old = structs.replace(old, reply=structs.replace(old.reply, text=new.reply.text))
    varying = (*(old.varies or ()), *(new.varies or ()))
    old_data, new_data = reply_data(old.reply), reply_data(new.reply)
    if not differences_in_data(old_data, new_data):
        return set()
    return changes_in_data(*_hidden_alike(old_data, new_data), varying, old_saved, new_saved)


def _hidden_alike(first: Any, second: Any) -> tuple[Any, Any]:
    first = hidden_like(first, second)
    return first, hidden_like(second, first)


def changes_in_data(
    first: Any,
    second: Any,
    varying: Collection[Place],
    first_saved: Mapping[str, Any],
    second_saved: Mapping[str, Any],
) -> set[Place]:
    """Return the places at which JSON data from two runs differs, apart from saved values and what is `varying`."""
    changes: set[Place] = set()
    masked = [_mask_saved_values(data, first_saved, second_saved) for data in (first, second)]
    for one, other in ((first, second), masked):
        # Words are counted in the first of two lines, and `varying` may have been found from either.
        for pair in ((one, other), (other, one)):
            changes = unexplained(differences_in_data(*pair), varying)
            if not changes:
                return changes
    return changes


def shows_a_secret(recorded: Result, live: Result) -> bool:
    """Tell whether a recording has a value at a place where the live result hides one."""
    pairs = list(zip(_reply_parts(recorded), _reply_parts(live), strict=False))
    pairs += [(value, live.saved.get(name)) for name, value in recorded.saved.items()]
    return any(old != new and _count_hidden(hidden_like(old, new)) > _count_hidden(old) for old, new in pairs)


def may_reveal_a_secret(result: Result, other_names: Collection[str] = ()) -> bool:
    """Tell whether a result hides a value, or notes that it gave one out. Saved `other_names` do not count."""
    saved = [value for name, value in result.saved.items() if name not in other_names]
    return result.reveals_secret or _count_hidden([*_reply_parts(result), *saved]) > 0


def _reply_parts(result: Result) -> Iterator[Any]:
    for exchange in result.exchanges:
        for reply in all_replies(exchange.reply):
            yield from (reply.text, reply.json, reply.headers)


def _mask_saved_values(value: Any, first_saved: Mapping[str, Any], second_saved: Mapping[str, Any]) -> Any:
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


def hidden_like(value: Any, model: Any) -> Any:
    """Return JSON data with `model`'s names in place of the values that `model` hides."""
    if value == model:
        return value
    if isinstance(value, dict) and isinstance(model, dict) and len(value) == len(model):
        if value.keys() == model.keys():
            return {name: hidden_like(item, model[name]) for name, item in value.items()}
        return dict(hidden_like(list(map(list, value.items())), list(map(list, model.items()))))
    if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
        return list(map(hidden_like, value, model))
    if not isinstance(model, str) or not _HIDDEN_VALUE.search(model):
        return value
    if isinstance(value, str):
        value = _text_hidden_like(value, model, _BETWEEN_WORDS.split)
        # Smaller words find a value that stands next to one that varies, as in a URL's query.
        return _text_hidden_like(value, model, WORD.findall)
    if type(value) is int and _hides(model, str(value)):
        return model
    return value


def _count_hidden(value: Any) -> int:
    """Count the hidden values in JSON data."""
    return len(_HIDDEN_VALUE.findall(to_text(value)))


def _text_hidden_like(text: str, model: str, split: Callable[[str], list[str]]) -> str:
    words = split(text)
    model_words = split(model)
    if len(words) != len(model_words):
        return text
    for index, model_word in enumerate(model_words):
        if _hides(model_word, words[index]):
            words[index] = model_word
    return "".join(words)


def _hides(model_word: str, word: str) -> bool:
    """Tell whether `word` is `model_word` with a value in place of each name."""
    if _count_hidden(model_word) == 0 or _count_hidden(word) > _count_hidden(model_word):
        return False
    first, *others = _HIDDEN_VALUE.split(model_word)
    if not word.startswith(first):
        return False
    position = len(first)
    for piece in others[:-1]:
        position = word.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    rest = word[position:]
    return rest.endswith(others[-1]) and rest != others[-1]
