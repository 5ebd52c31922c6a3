"""Checks a reply against an `expect`."""

from typing import Any, NamedTuple

from msgspec import UNSET

from refusals.judge.replies import evaluate, says
from refusals.model.calls import Expect, Reply
from refusals.model.diagnostics import Details, Location, Problem, error
from refusals.util.json_values import to_json, to_text


class Mismatch(NamedTuple):
    """One key of an `expect` that is not true of a reply."""

    key: str
    problem: str
    details: Details


def check_expectation(
    expect: Expect | None, reply: Reply, *, where: Location | None = None, name: str = "`expect`"
) -> None:
    """Raise `Problem` unless the reply meets the expectation. The diagnostic points at the false key, or at `where`."""
    if expect is None:
        return
    mismatch = first_mismatch(expect, reply)
    if mismatch is not None:
        message = f"{name} does not hold: {mismatch.problem}"
        fix = "correct the call, the tool or the expectation."
        raise Problem(error("expect_failed", where or expect.where.at(mismatch.key), message, fix, mismatch.details))


def first_mismatch(expect: Expect, reply: Reply) -> Mismatch | None:
    """Return the first key of `expect` that is not true of the reply, or None if all are."""
    if expect.status is not None and expect.status != reply.status:
        return Mismatch("status", "the status differs", expected_and_actual(expect.status, reply.status))
    for text in expect.contains:
        # A variable may have made it empty, and then any reply would contain it.
        if not text or not says(reply, text):
            return Mismatch("contains", "the reply lacks expected text", (("expected", text),))
    for text in expect.lacks:
        if says(reply, text):
            return Mismatch("lacks", "the reply contains text that it should not", (("found", text),))
    if expect.json is not UNSET:
        if reply.json is None and reply.text.strip() != "null":
            return Mismatch("json", "the reply has no JSON", (("expected", to_json(expect.json)),))
        mismatch = _json_mismatch(expect.json, reply.json, "json")
        if mismatch is not None:
            return mismatch
    if expect.that:
        value = evaluate(expect.that, reply)
        if not value:
            return Mismatch("that", "an expression is not true", expected_and_actual(expect.that, to_json(value)))
    return None


def _json_mismatch(expected: Any, actual: Any, path: str) -> Mismatch | None:
    """An object may have more members than are expected. A list must have the same length and order."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        parts = [(item, actual.get(name, UNSET), f"{path}.{name}") for name, item in expected.items()]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        parts = [(item, actual[index], f"{path}[{index}]") for index, item in enumerate(expected)]
    # In Python, True equals 1.
    elif expected == actual and isinstance(expected, bool) == isinstance(actual, bool):
        return None
    else:
        shown = "(absent)" if actual is UNSET else to_json(actual)
        return Mismatch("json", f"{path} differs", expected_and_actual(to_json(expected), shown))
    for expected_part, actual_part, part_path in parts:
        mismatch = _json_mismatch(expected_part, actual_part, part_path)
        if mismatch is not None:
            return mismatch
    return None


def expected_and_actual(expected: Any, actual: Any) -> Details:
    """Return the two details with which a diagnostic shows a difference."""
    return ("expected", to_text(expected)), ("actual", to_text(actual))
