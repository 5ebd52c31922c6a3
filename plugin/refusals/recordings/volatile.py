"""Recognises values that differ on every run of the same tool: timestamps, UUIDs and measured durations.

A number that someone chose, as in "wait 30 seconds" or "at most 500 ms", is part of the wording and is not one of them.
"""

import re
from typing import Any

from refusals.json_values import parse_json
from refusals.terminal_text import plain_text

_DAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?"
_ZONE = r"(?:Z| ?(?:UTC|GMT)| ?[+-]\d\d:?\d\d)?"
# The ways to write each kind of value.
_FORMS = {
    "uuid": (
        r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
        # Without dashes, only its version and variant tell it from a checksum.
        r"[0-9a-f]{12}[47][0-9a-f]{3}[89ab][0-9a-f]{15}",
    ),
    "timestamp": (
        # 2026-12-25T10:00:00Z, also as logs and file names write it.
        r"\d{4}[-/]\d\d[-/]\d\d[T_ ]\d\d[:_]\d\d(?:[:_]\d\d(?:[.,_]\d+)?)?" + _ZONE,
        r"\d{8}T\d{6}Z?",
        # Fri, 25 Dec 2026 10:00:00 GMT
        rf"(?:{_DAY}, )?\d\d?[ /-]{_MONTH}[ /-]\d{{4}}[ :]{_CLOCK}{_ZONE}",
        # Fri Dec 25 10:00:00 UTC 2026
        rf"(?:{_DAY} )?{_MONTH} +\d\d? {_CLOCK}(?: [A-Z]{{3,4}})?(?: \d{{4}})?{_ZONE}",
        # Seconds since 1970, or a finer unit, for the years 2020 to 2039.
        r"(?:1[6-9]|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?",
        _CLOCK + _ZONE,
    ),
    "duration": (
        r"(?<!\d\.)(?:\d+m ?)?\d+\.\d+ ?(?:s|secs?|seconds?)",
        r"\d+(?:\.\d+)? ?(?:ms|[\u00b5\u03bcu]s|ns|(?:milli|micro|nano)seconds?)",
        r"PT(?:\d+M)?\d+\.\d+S",
    ),
}
_ANY_FORM = "|".join(f"(?P<{kind}>{'|'.join(forms)})" for kind, forms in _FORMS.items())
# Compiled on first use, which a run with no differences never reaches.
_VOLATILE = rf"(?<![A-Za-z0-9])(?:{_ANY_FORM})(?![A-Za-z0-9])"
# The name of a JSON member or a header whose number was measured.
_MEASURED = re.compile(
    r"(?i:duration|elapsed|latency|^took|(?:processing|response|execution|run|query|up)[-_]?time)"
    # Such as `query_ms` or `timeMs`.
    r"|[_-][mun]s$|[a-z]Ms$"
)
_CHOSEN = re.compile(r"(?i)max|min|limit|allowed|timeout|ttl|interval")
# It ends at a quote or with the line.
_PATH_IN_OUR_FOLDERS = re.compile(r"""(?:\$\{(?:tmp|catalog)\}|~)[/\\][^"'\n]*""")
_ROUND_NUMBER = re.compile(r"(?:\d*[05]0|\d+\.[05])(?![\d.])")


def same_data(first: Any, second: Any) -> bool:
    """Tell whether two JSON values are the same but for timestamps, UUIDs and durations."""
    if isinstance(first, dict) and isinstance(second, dict):
        return _same_object(first, second)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same_data, first, second))
    if isinstance(first, str) and isinstance(second, str):
        return _same_text(first, second)
    if _is_number(first) and _is_number(second):
        return _same_text(str(first), str(second))
    return type(first) is type(second) and first == second


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _same_object(first: dict[str, Any], second: dict[str, Any]) -> bool:
    if first.keys() != second.keys():
        # The names themselves may be ids.
        return same_data([list(pair) for pair in first.items()], [list(pair) for pair in second.items()])
    for name, old in first.items():
        new = second[name]
        is_measured = _MEASURED.search(name) and not _CHOSEN.search(name)
        if not same_data(old, new) and not (is_measured and _are_measurements(old, new)):
            return False
    return True


def _are_measurements(first: Any, second: Any) -> bool:
    numbers = [parse_json(value) if isinstance(value, str) else value for value in (first, second)]
    return all(map(_is_number, numbers)) and not _are_both_round(str(first), str(second))


def _are_both_round(first: str, second: str) -> bool:
    """Two measurements are seldom both round, so a change from 500 ms to 750 ms is taken as a change of wording."""
    return bool(_ROUND_NUMBER.match(first) and _ROUND_NUMBER.match(second))


def _same_text(first: str, second: str) -> bool:
    if first == second:
        return True
    first = _with_forward_slashes(plain_text(first))
    second = _with_forward_slashes(plain_text(second))
    if with_kinds(first) != with_kinds(second):
        return _same_json_text(first, second)
    for old, new in zip(re.finditer(_VOLATILE, first), re.finditer(_VOLATILE, second), strict=False):
        if old["duration"] and old[0] != new[0] and _are_both_round(old[0], new[0]):
            return False
    return True


def _with_forward_slashes(text: str) -> str:
    """Write each path under ${tmp}, ${catalog} or ~ as on Linux, so that one recording serves Windows too."""
    return _PATH_IN_OUR_FOLDERS.sub(lambda path: re.sub(r"[/\\]+", "/", path[0]), text)


def with_kinds(text: str) -> str:
    """Return the text with a mark for its kind in place of each timestamp, UUID and duration."""
    return re.sub(_VOLATILE, _name_of_kind, text)


def _name_of_kind(found: re.Match[str]) -> str:
    return f"\0{found.lastgroup}\0"


def _same_json_text(first: str, second: str) -> bool:
    """In JSON a measured number is known by its member's name. The layout must be the same too."""
    old = parse_json(first)
    new = parse_json(second)
    if not isinstance(old, dict | list) or not same_data(old, new):
        return False
    return first.count("\n") == second.count("\n")
