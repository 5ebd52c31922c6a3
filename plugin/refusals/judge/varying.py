"""Finds the places at which two replies differ. Those at which two runs of one example differ are what varies.

A place is a path, such as `json/tasks/0/id`. Text is a list of lines, and `2:5` is the part of a line that has two
words before it and five after it. A word is divided in the same way, at its slashes. Recordings store places, so their
form must not change.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

from refusals.model.calls import Reply
from refusals.util.json_values import is_number, parse_json
from refusals.util.terminal_text import plain_text
from refusals.util.word_diff import align, shared_ends

Place = str

_LENGTH = "(length)"
# Stands for the index of an item, in a list whose length differs.
_ANY_ITEM = "*"
_PART = re.compile(r"(\d{1,9}):(\d{1,9})")

_DAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?[ /-]{_MONTH}[ /-]\d{{2,4}}|{_MONTH} +\d\d?(?:,? \d{{4}})?"
_CLOCK = r"\d\d?[:_]\d\d[:_]\d\d(?:[.,]\d+)?(?: ?[AP]M)?"
_ZONE = r"(?: ?(?:UTC|GMT)| [A-Z]{1,3}T\b)?(?: ?[+-]\d\d:?\d\d)?"
# Two seconds change only its last digits, so the rest must belong to the same word.
_DATE_TIME = rf"{_DAY}(?:(?:{_DATE})(?:[T_: ]|, | at ))?{_CLOCK}{_ZONE}(?: \d{{4}}\b)?"
# All that a random id may hold is inside a word. Any other sign is a word of its own. A word has the spaces before it.
WORD = re.compile(rf"\s*(?:(?:{_DATE_TIME}|[\w+/\0-]|\.(?=\w)|\[redacted\]|\$\{{[\w.-]+\}})+|\S)|\s+")

# A quick call takes the same 0 ms twice, so two runs cannot show that such a number varies.
_ELAPSED_TIME = re.compile(
    r"(?:took|(?:time|total)?elapsed(?:time)?|latency|(?:processing|response|execution|query|search)time)"
    r"(?:in)?(?:[mun]?s|millis|secs?|(?:milli)?seconds)?"
    r"|(?:time|duration|query)(?:in)?(?:[mun]s|millis)"
)
_NUMBER = re.compile(r"\s*\d+(?:\.\d+)?(?:e-\d+)?(?:[mun\u00b5\u03bc]?s)?")
# It ends at a quote or with the line.
_PATH_IN_OUR_FOLDERS = re.compile(r"""(?:\$\{(?:tmp|catalog)\}|~)[/\\][^"'\n]*""")


def differences(first: Reply, second: Reply, *, headers: bool = False) -> set[Place]:
    """Return the places at which two replies differ. A number that is named for elapsed time is never one."""
    places = differences_in_data(reply_data(first, headers=headers), reply_data(second, headers=headers))
    if first.outcome != second.outcome:
        places.add("outcome")
    return places


def reply_data(reply: Reply, *, headers: bool = True) -> dict[str, Any]:
    """Return the parts of a reply that are compared, as JSON data."""
    written = parse_json(reply.text)
    is_only_json = isinstance(written, dict | list) and written == reply.json
    return {
        "text": "" if is_only_json else reply.text,
        # The digits of a number count only in the text, because older recordings have them nowhere else.
        "json": written if is_only_json else json.loads(json.dumps(reply.json)),
        "indented": is_only_json and "\n" in reply.text.strip(),
        "headers": reply.headers if headers else {},
        "status": reply.status,
        "first_reply": reply.first_reply and reply_data(reply.first_reply, headers=headers),
    }


def differences_in_data(first: Any, second: Any) -> set[Place]:
    """Return the places at which two JSON values differ."""
    return {place.removeprefix("/") for place in _in_values(first, second, "")}


def unexplained(places: Collection[Place], varying: Collection[Place]) -> set[Place]:
    """Return the places that are neither one of the `varying` ones, nor inside one."""
    varying = set(varying)
    # For each line or word, its parts that vary.
    parts = defaultdict(list)
    for place in varying:
        parent, _, step = place.rpartition("/")
        if part := _PART.fullmatch(step):
            parts[parent].append((int(part[1]), int(part[2])))

    def is_inside(parent: Place, step: str) -> bool:
        part = _PART.fullmatch(step)
        return bool(part and any(int(part[1]) >= before and int(part[2]) >= after for before, after in parts[parent]))

    def varies(place: Place, *, at_any_index: bool) -> bool:
        path = ""
        for step in place.split("/"):
            if is_inside(path, step):
                return True
            is_any_item = at_any_index and step.isdigit() and f"{path}/{_LENGTH}" in varying
            path = f"{path}/{_ANY_ITEM if is_any_item else step}".removeprefix("/")
            if path in varying:
                return True
        return False

    return {place for place in places if not (varies(place, at_any_index=False) or varies(place, at_any_index=True))}


def _in_values(first: Any, second: Any, place: Place) -> Iterator[Place]:
    if isinstance(first, dict) and isinstance(second, dict):
        yield from _in_objects(first, second, place)
    elif isinstance(first, list) and isinstance(second, list):
        yield from _in_lists(first, second, place)
    elif isinstance(first, _Line) and isinstance(second, _Line):
        yield from _in_lines(first, second, place)
    elif isinstance(first, str) and isinstance(second, str):
        yield from _in_texts(first, second, place)
    elif is_number(first) and is_number(second):
        if repr(first) != repr(second):
            yield f"{place}/(number)"
    elif first is not second:
        yield place


def _in_objects(first: dict[str, Any], second: dict[str, Any], place: Place) -> Iterator[Place]:
    for name in first.keys() & second.keys():
        if not _is_elapsed_time(name, first[name], second[name]):
            step = name.replace("~", "~0").replace("/", "~1")
            yield from _in_values(first[name], second[name], f"{place}/{step}")
    # The names themselves may be ids, so the other members are paired in their order.
    only_first = [{"name": name, "value": value} for name, value in first.items() if name not in second]
    only_second = [{"name": name, "value": value} for name, value in second.items() if name not in first]
    yield from _in_lists(only_first, only_second, f"{place}/(members)")


def _is_elapsed_time(name: str, *values: Any) -> bool:
    if not all(isinstance(value, str | int | float) and _NUMBER.fullmatch(str(value)) for value in values):
        return False
    letters = re.sub(r"^x-|[\W_]", "", name.lower())
    return _ELAPSED_TIME.fullmatch(letters) is not None


def _in_lists(first: Sequence[Any], second: Sequence[Any], place: Place) -> Iterator[Place]:
    if len(first) == len(second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from _in_values(*pair, f"{place}/{index}")
        return
    yield f"{place}/{_LENGTH}"
    # The extra items are taken to stand together, wherever that leaves the fewest differences in the others.
    count = min(len(first), len(second))
    item = f"{place}/{_ANY_ITEM}"
    from_start = [set(_in_values(first[index], second[index], item)) for index in range(count)]
    from_end = [set(_in_values(first[index], second[index], item)) for index in range(-count, 0)]
    extra_costs = [_cost(start) - _cost(end) for start, end in zip(from_start, from_end, strict=True)]
    totals = list(accumulate(extra_costs, initial=0))
    gap = totals.index(min(totals))
    for places in (*from_start[:gap], *from_end[gap:]):
        yield from places


def _cost(places: set[Place]) -> int:
    """Say how unlike two items are. A whole line that differs is one place, and counts for more than one word."""
    return sum(10 if place.endswith("/0:0") else 1 for place in places)


class _Line(str):
    """One line of a text."""


def _in_texts(first: str, second: str, place: Place) -> Iterator[Place]:
    if first == second:
        return
    first_data = parse_json(first)
    second_data = parse_json(second)
    if isinstance(first_data, dict | list) and isinstance(second_data, dict | list):
        yield from _in_values(first_data, second_data, place)
    else:
        yield from _in_lists(_lines(first), _lines(second), place)


def _lines(text: str) -> list[_Line]:
    """Split a text as Linux would have it, with no colours, so that one recording serves Windows too."""
    text = _PATH_IN_OUR_FOLDERS.sub(lambda path: re.sub(r"[/\\]+", "/", path[0]), plain_text(text))
    return [_Line(line) for line in text.split("\n")]


def _in_lines(first: str, second: str, place: Place) -> Iterator[Place]:
    if first == second:
        return
    first_words = WORD.findall(first)
    second_words = WORD.findall(second)
    if len(first_words) != len(second_words):
        for part in align(first_words, second_words):
            if not part.is_same:
                yield f"{place}/{part.old.start}:{len(first_words) - part.old.stop}"
        return
    measured = elapsed_times(first_words) & elapsed_times(second_words)
    for index, (old, new) in enumerate(zip(first_words, second_words, strict=True)):
        if old != new and index not in measured:
            # An id in a path varies, and the rest of the path does not.
            before, after = shared_ends(_segments(old), _segments(new))
            yield f"{place}/{index}:{len(first_words) - index - 1}/{before}:{after}"


def elapsed_times(words: Sequence[str]) -> set[int]:
    """Return the index of each word that is a number named for elapsed time, as in `took 3ms` or `elapsed=0.2`."""
    indexes = set()
    name = ""
    for index, word in enumerate(words):
        if _is_elapsed_time(name, word):
            indexes.add(index)
        if word.strip() not in ('"', "'", ":", "="):
            name = word
    return indexes


def _segments(word: str) -> list[str]:
    return re.findall(rf"/*(?:{_DATE_TIME}|[^/])+", word.strip())
