"""Groups the refused calls that got the same error, and pairs each with the next accepted call of its operation."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.catalog.executor_config import ExecutorConfig
from refusals.formats.error_bodies import read_error_body
from refusals.judge.replies import codes_of, message_of
from refusals.model.calls import Reply
from refusals.util.json_values import to_json

# How many calls away another one may be, and still have to do with it. This keeps a large file quick.
REACH = 2000

_MAX_CALLS_COMPARED = 20
_VARYING_PART = re.compile(r"""\b[^\W\d]*\d\w*|`[^`]*`|“[^”]*”""")


class Pair(NamedTuple):
    """A refused call, and the accepted one that follows it, if there is one."""

    before: RecordedCall
    after: RecordedCall | None


def group_refused(calls: Sequence[RecordedCall], config: ExecutorConfig) -> list[list[RecordedCall]]:
    """Group the refused calls by their code. Those with none are grouped by their status and words."""
    groups: dict[object, list[RecordedCall]] = {}
    for call in calls:
        if call.is_refused:
            reply = call.reply
            key = codes_in(reply, config) or (reply.status, _fixed_words(reply, config))
            groups.setdefault(key, []).append(call)
    return list(groups.values())


def codes_in(reply: Reply, config: ExecutorConfig) -> frozenset[str]:
    """Return the codes that the executor reads in a reply. If it reads none, return the one that the JSON suggests."""
    codes = codes_of(reply, config)
    if codes is None:
        codes = {read_error_body(reply.json).code}
    return frozenset(codes - {""})


def best_pairs(group: Sequence[RecordedCall], calls: Sequence[RecordedCall]) -> list[Pair]:
    """Pair the first calls of a group. The sooner a call was corrected, the earlier it comes in the result."""
    pairs = [Pair(call, _next_accepted(call, calls)) for call in group[:_MAX_CALLS_COMPARED]]
    return sorted(pairs, key=lambda pair: pair.after.index - pair.before.index if pair.after else len(calls))


def _fixed_words(reply: Reply, config: ExecutorConfig) -> str:
    message = message_of(reply, config) if config.message_at else read_error_body(reply.json).message
    return _VARYING_PART.sub("", message or reply.text)


def _next_accepted(refused: RecordedCall, calls: Sequence[RecordedCall]) -> RecordedCall | None:
    for call in calls[refused.index + 1 : refused.index + REACH]:
        if not call.is_refused and call.entry.method == refused.entry.method and _same_route(refused, call, calls):
            return call
    return None


def _same_route(refused: RecordedCall, accepted: RecordedCall, calls: Sequence[RecordedCall]) -> bool:
    """Tell whether the paths differ in ids at most. `/users/7` is like `/users/8`, and unlike `/users/search`."""
    wrong = refused.segments
    right = accepted.segments
    if len(wrong) != len(right) or wrong[:1] != right[:1]:
        return False
    return all(one == other or _is_id(other, accepted, calls) for one, other in zip(wrong, right, strict=True))


def _is_id(segment: str, call: RecordedCall, calls: Sequence[RecordedCall]) -> bool:
    """An id has a digit, or is a value that was written: the `movies` of `{"uid": "movies"}`."""
    if re.search(r"\d", segment):
        return not re.fullmatch(r"v\d+", segment)
    as_value = re.compile(rb":\s*" + re.escape(to_json(segment).encode()))
    for earlier in calls[max(0, call.index - REACH) : call.index + 1]:
        if earlier.is_write and (
            as_value.search(earlier.entry.body or b"") or as_value.search(earlier.answer.reply_body)
        ):
            return True
    return False
