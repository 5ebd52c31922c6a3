"""The criteria. Each says true or false of one reply, or None where the example cannot show it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import Refusal
from refusals.catalog.operations import asks_for, operation_of
from refusals.formats.error_bodies import read_error_body
from refusals.judge.crashes import shows_a_trace
from refusals.judge.replies import codes_of, message_of, top_level_member
from refusals.model.calls import Reply, Step, all_replies
from refusals.refused import LABELS
from refusals.review.audit.correction import Correction, Input
from refusals.review.audit.reply_words import (
    has_difference,
    has_name,
    has_value,
    without_sdk_prefix,
    without_value,
    words_of,
)
from refusals.review.lint.reply_rules import find_leak
from refusals.util.json_values import is_number, members, parse_json
from refusals.util.urls import RequestLine

_CODE_IN_TEXT = re.compile(
    # [not_found], error[E0425], ENOENT:, NOT_FOUND:, and the line that our runtime writes.
    r"\A(?:\w+:? ?)?\[(?:[A-Za-z]+[_.-][\w.-]+|[A-Z]+\d+)\]"
    r"|\A(?:\w+:? )?(?:E(?!RROR|XCEPTION)[A-Z]{3,}|[A-Z]+[_\d][A-Z_\d]+):"
    rf"|^{LABELS['code']} \S+$",
    re.MULTILINE,
)
# What a member or a line is called when it holds advice.
_ADVICE_LABEL = r"(?:fix|hint|help|tip|procedure|remediation|suggestion)s?"
_ADVICE_LINE = re.compile(rf"^[ =|]*{_ADVICE_LABEL}:\s+\S", re.IGNORECASE | re.MULTILINE)
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,18}(?:\.\d{1,18})?(?!\w)")
_PATH = re.compile(r"/[\w{}<>:./%~-]*[\w}>]")
# An id or a time, which differs in every reply.
_VARYING = re.compile(r"(?<![\w:.-])(?=[A-Za-z:.-]*\d)[\dA-Fa-fTZ:.-]{12,}")
_NAMES_SHOWN = 3
_METHOD_NOT_ALLOWED = 405
# A run keeps these for us. A recording has only those that its entry lists.
HELPFUL_HEADERS = ("allow", "retry-after", "www-authenticate")


class Received(Struct, frozen=True, kw_only=True):
    """The reply to one wrong call, with all that is needed to grade it."""

    entry: Refusal
    config: ExecutorConfig
    reply: Reply
    correction: Correction
    # The ids of the other entries that have such a reply.
    same_as: tuple[str, ...] = ()


def flagged(received: Received) -> bool | None:
    """The reply is marked as an error. A job is accepted before it fails, so its end cannot be."""
    reply = received.reply
    if reply.first_reply:
        return None
    if reply.is_graphql and top_level_member(reply, "errors"):
        return True
    if reply.status is None:
        return reply.outcome != "ok" and reply.flagged
    if reply.stdout is not None:
        return reply.status != 0
    return reply.status != 0 and not 200 <= reply.status < 300


def coded(received: Received) -> bool:
    """The reply has a code: where the executor says, or else in one of the usual places."""
    reply = received.reply
    codes = codes_of(reply, received.config)
    if codes is not None:
        return bool(codes)
    text = without_sdk_prefix(reply.text)
    return bool(read_error_body(reply.json).code or read_error_body(text).code or _CODE_IN_TEXT.search(text))


def names_input(received: Received) -> bool | None:
    """The reply names an argument that the right call changes, or repeats its wrong value."""
    correction = received.correction
    changed = (*correction.removed, *correction.added)
    text = words_of(received.reply)
    if correction.changes_tool and has_value(text, operation_of(correction.wrong) or ""):
        return True
    names = {name for item in changed for name in item.names}
    if any(has_name(text, name) for name in names):
        return True
    if received.reply.status == _METHOD_NOT_ALLOWED and changed:
        return True
    if "www-authenticate" in received.reply.headers and "Authorization" in names:
        return True
    for wrong in correction.removed:
        if has_value(text, wrong.text):
            return True
        if any(has_difference(text, wrong.text, right.text) for right in correction.added):
            return True
    if any(wrong.is_unknown for wrong in correction.removed):
        return None
    return None if all(item.is_document for item in changed) else False


def way_forward(received: Received) -> bool | None:
    """The reply holds the right value, names another operation that the fix uses, or carries advice."""
    correction = received.correction
    new_inputs = correction.new_inputs
    if not new_inputs and not correction.other_steps:
        return None
    text = words_of(received.reply)
    if _carries_advice(received.reply, text) or any(_leads_to(added, text, received) for added in new_inputs):
        return True
    if correction.other_steps:
        return any(_names_operation(text, step, correction.wrong) for step in correction.other_steps)
    return None if all(item.is_document for item in new_inputs) else False


def _carries_advice(reply: Reply, text: str) -> bool:
    has_member = any(value and re.fullmatch(_ADVICE_LABEL, name) for name, value in members(reply.json))
    return has_member or "retry-after" in reply.headers or _ADVICE_LINE.search(text) is not None


def _leads_to(right: Input, text: str, received: Received) -> bool:
    """Tell whether the text has the right value, or else its missing name, its type, or a limit that it keeps to."""
    correction = received.correction
    sent = [item.text for item in correction.sent]
    if right.text not in sent and has_value(text, right.text, besides=sent):
        return True
    if has_name(text, correction.new_name(right) or ""):
        return True
    if correction.has_new_type(right) and any(has_name(text, name) for name in right.types):
        return True
    message = without_sdk_prefix(message_of(received.reply, received.config) or "")
    for wrong in correction.replaced_by(right):
        if has_difference(text, right.text, wrong.text):
            return True
        if parse_json(message) is None and _has_limit(message, wrong.text, right.text):
            return True
    return False


def _has_limit(message: str, wrong_text: str, right_text: str) -> bool:
    """Tell whether a number in the message lies between the wrong number and the right one."""
    wrong, right = parse_json(wrong_text), parse_json(right_text)
    if not (is_number(wrong) and is_number(right)):
        return False
    numbers = map(float, _NUMBER.findall(message))
    return any(number != wrong and min(wrong, right) <= number <= max(wrong, right) for number in numbers)


def _names_operation(text: str, step: Step, wrong: Step) -> bool:
    operation = operation_of(step) or ""
    if step.kind != "request":
        return has_value(text, operation)
    request = RequestLine.parse(operation)
    if request.route == RequestLine.parse(wrong.request or "").route:
        return has_value(text, request.method)
    paths = [RequestLine("", f"http:{path}").route if path.startswith("//") else path for path in _PATH.findall(text)]
    return any(asks_for(f"{request.method} {path}", operation) for path in paths)


def distinct(received: Received) -> bool:
    """No other entry has this reply."""
    return not received.same_as


def fingerprint(received: Received) -> tuple[object, ...]:
    """Return what two replies share if a caller cannot tell their causes apart. A repeated value tells it nothing."""
    reply = received.reply
    text = words_of(reply)
    for value in sorted({sent.text for sent in received.correction.sent}, key=len, reverse=True):
        text = without_value(text, value)
    codes = frozenset(codes_of(reply, received.config) or [read_error_body(reply.json).code])
    return received.config.name, reply.status, codes, _VARYING.sub("…", text)


def no_internals(received: Received) -> bool:
    """The reply has no stack trace, SQL or private path."""
    return _leak_in(received) is None


def _leak_in(received: Received) -> str | None:
    text = "\n".join(map(words_of, all_replies(received.reply)))
    for sent in received.correction.sent:
        # A path is no secret from the caller who has sent it.
        if find_leak(sent.text) and not shows_a_trace(sent.text):
            text = text.replace(sent.text, "…")
    return find_leak(text)


def _flag_it(received: Received) -> str:
    reply = received.reply
    mark = "an exception"
    if reply.stdout is not None:
        mark = "an exit code other than 0"
    elif reply.is_graphql:
        mark = "a member of `errors`"
    elif reply.channel:
        mark = "a 4xx status" if reply.channel == "http" else "`isError: true`"
    return f"mark it as an error, with {mark}. A caller takes this reply for a success."


def _add_a_code(received: Received) -> str:
    advice = "add a code that stays the same when the wording changes."
    if codes_of(received.reply, received.config) is None:
        advice += " If it has one, set `code_at` or `code_regex`."
    return advice


def _name_the_input(received: Received) -> str:
    names = _names_of([*received.correction.removed, *received.correction.added])
    return f"name {_listed(names)}, or repeat the wrong value." if names else "repeat the value that was wrong."


def _show_the_way(received: Received) -> str:
    correction = received.correction
    ways = []
    missing = [name for item in correction.new_inputs if (name := correction.new_name(item))]
    replaced = _names_of(item for item in correction.new_inputs if not correction.new_name(item))
    if missing:
        ways.append(f"name {_listed(missing)}")
    if replaced:
        ways.append(f"give a valid value for {_listed(replaced)}")
    elif correction.new_inputs and not missing:
        ways.append("give a value that would work")
    operations = [name for step in correction.other_steps if (name := operation_of(step))]
    if operations:
        ways.append(f"point to {_listed(operations)}")
    return ", or ".join([*ways, "add a `hint`."])


def _tell_apart(received: Received) -> str:
    return f"say which cause it is. The same reply is given for {_listed(received.same_as, 'and')}."


def _hide_internals(received: Received) -> str:
    return f"it shows {_leak_in(received)}. Keep that to your logs."


def _names_of(inputs: Iterable[Input]) -> list[str]:
    return [item.names[-1] for item in inputs if item.names]


def _listed(names: Iterable[str], conjunction: str = "or") -> str:
    quoted = [f"`{name}`" for name in dict.fromkeys(names)]
    if len(quoted) > _NAMES_SHOWN:
        quoted[_NAMES_SHOWN:] = [f"{len(quoted) - _NAMES_SHOWN:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


class Criterion(NamedTuple):
    """`advice` says what to add to a reply that fails it. Of two refusals that fail as many, `harm` orders them."""

    grade: Callable[[Received], bool | None]
    advice: Callable[[Received], str]
    harm: int


CRITERIA = {
    "flagged": Criterion(flagged, _flag_it, harm=6),
    "coded": Criterion(coded, _add_a_code, harm=1),
    "names_input": Criterion(names_input, _name_the_input, harm=4),
    "way_forward": Criterion(way_forward, _show_the_way, harm=3),
    "distinct": Criterion(distinct, _tell_apart, harm=2),
    "no_internals": Criterion(no_internals, _hide_internals, harm=5),
}
