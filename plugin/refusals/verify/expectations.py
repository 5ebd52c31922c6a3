"""Whether a reply meets an `expect`, and whether two replies are the same but for saved values."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import UNSET

from refusals.calls import Expect, Reply, to_text
from refusals.diagnostics import Details
from refusals.verify.replies import evaluate


def unmet(expect: Expect, reply: Reply) -> Iterator[tuple[str, str, Details]]:
    """For each part that does not hold: its key, what is wrong, and expected beside actual."""
    if expect.status is not None and expect.status != reply.status:
        yield "status", "the status differs", beside(expect.status, reply.status)
    for text in expect.contains:
        # A variable may have made it empty, and then it would hold for any reply.
        if not text or text not in reply.text:
            yield "contains", "the reply lacks expected words", (("expected", text),)
    for text in expect.lacks:
        if text in reply.text:
            yield "lacks", "the reply holds words that it should not", (("found", text),)
    if expect.json is not UNSET:
        if reply.json is None and reply.text.strip() != "null":
            yield "json", "the reply has no JSON", (("expected", _dumped(expect.json)),)
        elif difference := _difference(expect.json, reply.json, "json"):
            path, expected, actual = difference
            yield (
                "json",
                f"{path} differs",
                beside(_dumped(expected), "(absent)" if actual is UNSET else _dumped(actual)),
            )
    if expect.that and not (value := evaluate(expect.that, reply)):
        yield "that", "an expression is not true", beside(expect.that, _dumped(value))


def beside(expected: Any, actual: Any) -> Details:
    return ("expected", to_text(expected)), ("actual", to_text(actual))


def _dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _difference(expected: Any, actual: Any, path: str) -> tuple[str, Any, Any] | None:
    if isinstance(expected, dict) and isinstance(actual, dict):
        parts = [(item, actual.get(key, UNSET), f"{path}.{key}") for key, item in expected.items()]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        parts = [(item, actual[index], f"{path}[{index}]") for index, item in enumerate(expected)]
    else:
        # In Python, True equals 1.
        same = expected == actual and isinstance(expected, bool) == isinstance(actual, bool)
        return None if same else (path, expected, actual)
    return next(filter(None, (_difference(*part) for part in parts)), None)


def same_answer(first: Reply, second: Reply) -> bool:
    def answer(reply: Reply) -> tuple[object, ...]:
        return reply.status, reply.text, json.dumps(reply.json, sort_keys=True)

    return answer(first) == answer(second)


def levelled(value: Any, first: Mapping[str, Any], second: Mapping[str, Any]) -> Any:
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
            yield from filter(None, (text, text.strip('"'), _dumped(text)[1:-1]))
