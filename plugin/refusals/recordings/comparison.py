"""Compares the replies of two runs, ignoring the values that each run saved differently."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from refusals.json_values import to_text


def mask_saved_values(value: Any, first: Mapping[str, Any], second: Mapping[str, Any]) -> Any:
    """`value` with one mark in place of whatever two runs saved differently, so that the runs can be compared."""
    texts = {text for name in first.keys() | second.keys() for text in _differing(first.get(name), second.get(name))}
    if not texts:
        return value
    edge = "(?<![^\\W_]){}(?![^\\W_])"
    pattern = re.compile(
        "|".join((edge if len(text) < 8 else "{}").format(re.escape(text)) for text in sorted(texts, key=len)[::-1])
    )

    def level(item: Any) -> Any:
        if isinstance(item, dict):
            return {level(key): level(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [level(inner) for inner in item]
        return pattern.sub("\0", item) if isinstance(item, str) else "\0" if to_text(item) in texts else item

    return level(value)


def _differing(first: Any, second: Any) -> Iterator[str]:
    if first == second:
        return
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first.keys() | second.keys():
            yield from _differing(first.get(key), second.get(key))
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for pair in zip(first, second, strict=True):
            yield from _differing(*pair)
    else:
        for text in (to_text(value) for value in (first, second) if value not in (None, "")):
            # An ETag is saved with its quotes, and often shown without them or with them escaped.
            yield from filter(None, (text, text.strip('"'), json.dumps(text, ensure_ascii=False)[1:-1]))
