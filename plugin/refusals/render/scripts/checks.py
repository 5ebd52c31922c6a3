"""Works out how each step ended in the verified run, so that a script can stop where the reader's run differs."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct

from refusals.formats.error_bodies import member_path
from refusals.judge.outcomes import refused_if_for
from refusals.model.calls import Expect
from refusals.redaction import NUMBERED_HIDDEN
from refusals.render.example_view import ExampleView
from refusals.render.steps import Purpose, StepView
from refusals.util.json_values import to_json

# With the phase in which each runs.
_OWN_CALLS = {
    Purpose.WRONG_CALL: "before",
    Purpose.FIX_STEP: "after",
    Purpose.RIGHT_CALL: "after",
    Purpose.CALL: "calls",
}
# A reply may write any other character as an escape, where a plain search would not find it.
_NEVER_ESCAPED = re.compile(r"[\w .,:-]+", re.ASCII)


class Check(Struct, frozen=True, kw_only=True):
    """What a step's reply must be, if the script is to go on."""

    # The HTTP status, exit code or JSON-RPC error code. None if the reply has none, or if any success will do.
    status: int | None = None
    # For a reply with no status: whether the tool raises an exception or sets `isError`.
    is_error: bool = False
    # Set where a recording does not say which it was, and the reply would count as a refusal either way.
    may_be_error: bool = False
    # Expressions over the reply.
    must_hold: tuple[str, ...] = ()
    must_not_hold: tuple[str, ...] = ()


def check_of(view: ExampleView, step_view: StepView) -> Check:
    """Return the check of a step's last reply."""
    if step_view.purpose in _OWN_CALLS:
        return _own_call_check(view, step_view)
    return _setup_check(view, step_view)


def _own_call_check(view: ExampleView, step_view: StepView) -> Check:
    status = _status(step_view)
    is_refused = step_view.purpose == Purpose.WRONG_CALL
    conditions = refused_if_for(step_view.step, _OWN_CALLS[step_view.purpose], view.example, view.config)
    if not conditions or not _is_success(status, step_view):
        return Check(status=status, is_error=is_refused)
    if not is_refused:
        return Check(status=status, must_not_hold=conditions)
    refused_if = " || ".join(conditions)
    flagged = step_view.reply.flagged if step_view.reply else None
    if flagged:
        return Check(is_error=True)
    return Check(status=status, must_hold=(refused_if,), may_be_error=status is None and flagged is None)


def _setup_check(view: ExampleView, step_view: StepView) -> Check:
    """Return the check of a setup step or a readback. Its `expect` says what the later steps rely on."""
    status = _status(step_view)
    conditions = tuple(_conditions(step_view.step.expect or Expect()))
    if _is_success(status, step_view):
        refused_if = refused_if_for(step_view.step, "setup", view.example, view.config)
        return Check(status=status, must_hold=conditions, must_not_hold=refused_if)
    return Check(status=status, must_hold=conditions)


def check_between_repeats(last: Check, step_view: StepView) -> Check | None:
    """Return the check of each send of a step with `repeat`. None if the sends are there to bring about an error."""
    if step_view.purpose == Purpose.WRONG_CALL or not _is_success(last.status, step_view):
        return None
    return Check(must_not_hold=last.must_not_hold)


def _status(step_view: StepView) -> int | None:
    if step_view.reply:
        return step_view.reply.status
    # No reply to a setup is kept.
    return step_view.step.expect.status if step_view.step.expect else None


def _is_success(status: int | None, step_view: StepView) -> bool:
    if status is None or status == 0:
        return True
    return step_view.step.run is None and 200 <= status < 300


def _conditions(expect: Expect) -> Iterator[str]:
    """Write an `expect` as expressions. Values that hold a variable or a secret are left out."""
    for text in expect.contains:
        if _NEVER_ESCAPED.fullmatch(text):
            yield f"contains(text, {_literal(text)})"
    for text in filter(_is_fixed, expect.lacks):
        yield f"!contains(text, {_literal(text)})"
    if expect.json is not UNSET:
        yield from _json_conditions("json", expect.json)
    if expect.that and not NUMBERED_HIDDEN.search(expect.that):
        yield expect.that


def _json_conditions(path: str, expected: Any) -> Iterator[str]:
    if isinstance(expected, dict):
        for name, item in expected.items():
            yield from _json_conditions(member_path(path, name), item)
    elif isinstance(expected, list):
        yield f"length({path}) == {_literal(len(expected))}"
        for index, item in enumerate(expected):
            yield from _json_conditions(f"{path}[{index}]", item)
    elif _is_fixed(to_json(expected)):
        yield f"{path} == {_literal(expected)}"


def _is_fixed(text: str) -> bool:
    return "${" not in text and not NUMBERED_HIDDEN.search(text)


def _literal(value: Any) -> str:
    return "`" + to_json(value).replace("`", r"\u0060") + "`"
