"""Whether a reply meets an `expect`, and whether two replies are the same but for saved values."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from refusals.calls import Expect, Reply
from refusals.diagnostics import Details
from refusals.json_values import to_text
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
