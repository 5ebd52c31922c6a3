"""Groups the refused calls that got the same error, and pairs each with a right call of its operation."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.catalog import graphql_documents, variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Example
from refusals.catalog.operations import only_reads
from refusals.formats.error_bodies import read_error_body
from refusals.judge.replies import codes_of, message_of
from refusals.model.calls import Call, Reply, Step
from refusals.model.keys import as_data
from refusals.util.json_values import to_json
from refusals.util.urls import RequestLine

# How many calls away another one may be, and still have to do with it. This keeps a large file quick.
REACH = 2000

_MAX_CALLS_COMPARED = 20
# Each try starts the server again.
_MAX_CORRECTIONS_TRIED = 3
_MAX_WORKING_CALLS_TRIED = 2
_MAX_LENGTH_COMPARED = 1000
_NOT_FOUND = 404
_VARYING_PART = re.compile(r"""\b[^\W\d]*\d\w*|`[^`]*`|“[^”]*”""")


class Pair(NamedTuple):
    """A refused call and its right call, if there is one.

    That is `after`: the correction that follows it, or else a borrowed call of the same operation. Or it is in
    `catalog_keys`, which has `after` and what that needs from an example of the catalog.
    """

    before: RecordedCall
    after: RecordedCall | None
    catalog_keys: dict[str, Any] | None = None

    @property
    def calls(self) -> list[RecordedCall]:
        """Its recorded calls."""
        return [self.before, self.after] if self.after else [self.before]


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


class Pairing:
    """Finds the right calls for the refused calls of one file."""

    def __init__(self, calls: Sequence[RecordedCall], catalog: CatalogModel, config: ExecutorConfig) -> None:
        self._calls = calls
        self._catalog = catalog
        self._config = config
        accepted = [call for call in calls if not call.is_refused]
        self._put_paths = {tuple(call.segments) for call in accepted if call.entry.method == "PUT"}
        self._accepted_paths = {tuple(call.segments) for call in accepted}
        self._is_id = cache(self._search_for_id)

    def best_pairs(self, group: Sequence[RecordedCall]) -> list[Pair]:
        """Return the pairs to try for a group: the quickest corrections, and then working calls."""
        refused = group[:_MAX_CALLS_COMPARED]
        corrected = [(call, after) for call in refused if (after := self._correction(call))]
        corrected.sort(key=lambda pair: pair[1].index - pair[0].index)
        pairs = [Pair(*pair) for pair in corrected[:_MAX_CORRECTIONS_TRIED]]
        borrowed = (Pair(call, working.borrowed) for call in refused for working in self._working_calls(call))
        pairs += islice(borrowed, _MAX_WORKING_CALLS_TRIED)
        documented = (Pair(call, None, keys) for call in refused for keys in self._working_examples(call))
        pairs += islice(documented, _MAX_WORKING_CALLS_TRIED)
        return pairs or [Pair(group[0], None)]

    def _correction(self, refused: RecordedCall) -> RecordedCall | None:
        for call in self._calls[refused.index + 1 : refused.index + REACH]:
            if call.test == refused.test and self._works_for(refused, call):
                return call
        return None

    def _working_calls(self, refused: RecordedCall) -> list[RecordedCall]:
        """Return accepted calls of the operation, the most alike first, but the very same request last."""
        nearby = self._calls[max(0, refused.index - REACH) : refused.index + REACH]
        nearby = sorted(nearby, key=lambda call: abs(call.index - refused.index))
        working = islice((call for call in nearby if self._works_for(refused, call)), _MAX_CALLS_COMPARED)
        by_text = {_compared_text(call): call for call in reversed(list(working))}
        wrong = _compared_text(refused)
        texts = sorted(by_text, key=lambda text: (text == wrong, -SequenceMatcher(None, wrong, text).ratio()))
        return [by_text[text] for text in texts]

    def _working_examples(self, refused: RecordedCall) -> Iterator[dict[str, Any]]:
        """Yield the keys of a right call from the catalog: alone, and with the steps up to it."""
        for entry in self._catalog.entries.values():
            for example in entry.examples:
                if not example.skip and self._config.name in example.executor:
                    yield from self._right_calls_in(example, refused)

    def _right_calls_in(self, example: Example, refused: RecordedCall) -> Iterator[dict[str, Any]]:
        is_disposable = self._config.disposable
        steps = [*example.setup, *example.after, *example.calls]
        for count, step in enumerate(steps, 1):
            if not _is_step_for(refused, step):
                continue
            saved = {name for name in variables.references(as_data(step)) if not name.startswith("env.")}
            if saved <= set(self._config.saves) and (is_disposable or only_reads(step)):
                yield {"after": [as_data(step)]}
            needed = steps[:count]
            is_allowed = is_disposable or (not example.given and all(map(only_reads, needed)))
            if is_allowed and (count > 1 or example.given) and all(earlier.is_http for earlier in needed):
                yield {"given": list(example.given), "files": example.files, "after": as_data(needed)}

    def _works_for(self, refused: RecordedCall, call: RecordedCall) -> bool:
        """Tell whether the call was accepted, and is of the same operation."""
        if call.is_refused or call.entry.method != refused.entry.method or len(call.segments) != len(refused.segments):
            return False
        for position, (wrong, right) in enumerate(zip(refused.segments, call.segments, strict=True)):
            if wrong != right and not self._are_ids(refused, call, position):
                return False
        return _selectors(call.step) == _selectors(refused.step)

    def _are_ids(self, refused: RecordedCall, accepted: RecordedCall, position: int) -> bool:
        """Tell whether both have an id here. `/users/7` is like `/users/8`, and unlike `/users/search`."""
        wrong = refused.segments[position]
        wrong_path = tuple(refused.segments[: position + 1])
        if tuple(accepted.segments[: position + 1]) in self._put_paths:
            # The client named the thing. The wrong one is a name too if it holds other things, or the reply quotes it.
            if wrong_path in self._put_paths and position + 1 < len(refused.segments):
                return True
            is_quoted = re.search(rb'[>"]' + re.escape(wrong.encode()) + rb'[<"]', refused.answer.reply_body)
            if is_quoted and (refused.answer.status == _NOT_FOUND or refused.entry.body == accepted.entry.body):
                return True
        if not position or not self._is_id(accepted.segments[position], accepted):
            return False
        return wrong_path not in self._accepted_paths or self._is_id(wrong, refused)

    def _search_for_id(self, segment: str, call: RecordedCall) -> bool:
        """An id has a digit, or is a value that was written: the `movies` of `{"uid": "movies"}`."""
        if re.search(r"\d", segment):
            return not re.fullmatch(r"v\d+", segment)
        as_value = re.compile(rb":\s*" + re.escape(to_json(segment).encode()))
        for earlier in self._calls[max(0, call.index - REACH) : call.index + 1]:
            if earlier.is_write and (
                as_value.search(earlier.entry.body or b"") or as_value.search(earlier.answer.reply_body)
            ):
                return True
        return False


def _fixed_words(reply: Reply, config: ExecutorConfig) -> str:
    message = message_of(reply, config) if config.message_at else read_error_body(reply.json).message
    return _VARYING_PART.sub("", message or reply.text)


def _compared_text(call: RecordedCall) -> bytes:
    return (call.entry.target.encode() + (call.entry.body or b""))[:_MAX_LENGTH_COMPARED]


def _is_step_for(refused: RecordedCall, step: Step) -> bool:
    line = RequestLine.parse(step.request or "")
    right = line.route.split("/")[1:]
    if (
        not step.request
        or line.is_absolute
        or line.method != refused.entry.method
        or len(right) != len(refused.segments)
    ):
        return False
    for position, (one, other) in enumerate(zip(refused.segments, right, strict=True)):
        if one != other and not (position and ("${" in other or other.isdigit())):
            return False
    return _selectors(step) == _selectors(refused.step)


def _selectors(step: Step) -> set[str]:
    """Return what names the operation where many share a path: `?acl`, an RPC's method, or GraphQL's root fields."""
    found = {part for part in RequestLine.parse(step.request or "").query.split("&") if part and "=" not in part}
    for name, value in (*step.query.items(), *(step.form or {}).items(), *step.headers.items()):
        if name == "Action" or name.lower() in ("soapaction", "x-amz-target"):
            found.add(str(value))
    body = step.json if isinstance(step.json, dict) else {}
    if "jsonrpc" in body:
        found.add(str(body.get("method")))
    if isinstance(body.get("query"), str) and "{" in body["query"]:
        found.update(field.name for field in graphql_documents.root_fields(Call(graphql=body["query"])))
    return found
