"""Tells the accepted requests from the refused ones, as the executor would, and joins each job to its last reply."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl

import httpx
from msgspec import structs

from refusals.authoring.importing.traffic.steps import recorded_step
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll
from refusals.executors.http import as_reply
from refusals.formats.har import HarEntry
from refusals.judge.outcomes import apply_refused_if, with_crash_as_broken
from refusals.judge.replies import evaluate
from refusals.model.calls import Reply, Step
from refusals.util.urls import RequestLine

# The other 5xx replies come from a crash or from a proxy.
_DELIBERATE_SERVER_ERRORS = (501, 503, 507)
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(eq=False)
class RecordedCall:
    """A request that was accepted or refused. `index` is its place among the calls.

    For a job, `answer` is the request that read how it ended. For any other call, it is `entry` itself.
    """

    index: int
    entry: HarEntry
    answer: HarEntry
    is_refused: bool = False

    @cached_property
    def step(self) -> Step:
        """The request as a step, with its recorded values."""
        return recorded_step(self.entry)

    @property
    def reply(self) -> Reply:
        """The call's reply. It is not kept, because parsed JSON takes many times the memory of its text."""
        reply = _reply_of(self.answer)
        if self.answer is self.entry:
            return reply
        return structs.replace(reply, first_reply=_reply_of(self.entry))

    @property
    def segments(self) -> list[str]:
        """The decoded parts of the path."""
        return _line_of(self.entry).route.split("/")[1:]

    @property
    def is_write(self) -> bool:
        """Whether it was accepted, and may have changed the server's state."""
        return not self.is_refused and self.entry.method not in _READING_METHODS

    def sends(self, text: str) -> bool:
        """Tell whether the text is anywhere in the request."""
        entry = self.entry
        if text in entry.target or text.encode(errors="replace") in (entry.body or b""):
            return True
        return any(text in value for value in entry.headers.values())


def recorded_calls(entries: Sequence[HarEntry], config: ExecutorConfig) -> list[RecordedCall]:
    """Return the calls. Crashes are left out, and so are the requests that only ask how a job is going."""
    positions: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for position, entry in enumerate(entries):
        positions[entry.method, _line_of(entry).route].append(position)
    polling: set[int] = set()
    calls: list[RecordedCall] = []
    for position, entry in enumerate(entries):
        if position in polling:
            continue
        call = RecordedCall(len(calls), entry, entry)
        line = _polling_request(config.poll, entry) if config.poll else None
        if config.poll and line:
            later = [other for other in positions[line.method, line.route] if other > position]
            asking = [other for other in later if set(line.parameters) <= set(_line_of(entries[other]).parameters)]
            # A reply that is no success is about the asking, and so is a call of its own.
            answered = [other for other in asking if entries[other].status < 300]
            polling.update(answered)
            call.answer = _last_answer(config.poll, [entries[other] for other in answered]) or entry
        outcome = _outcome(call, config)
        if outcome != "broken":
            call.is_refused = outcome == "refused"
            calls.append(call)
    return calls


def _line_of(entry: HarEntry) -> RequestLine:
    return RequestLine(entry.method, entry.target)


def _reply_of(entry: HarEntry) -> Reply:
    # With no headers, the body is read as UTF-8, which is what the reader has made of it.
    reply = as_reply(httpx.Response(entry.status), entry.reply_body)
    return structs.replace(reply, headers=entry.reply_headers)


def _polling_request(poll: Poll, entry: HarEntry) -> RequestLine | None:
    """Return the request with which the executor would ask for the job, or None if the entry starts no job."""
    reply = _reply_of(entry)
    if not evaluate(poll.when, reply):
        return None
    saved = {name: evaluate(expression, reply) for name, expression in poll.save.items()}
    with contextlib.suppress(LookupError):
        call = variables.fill_call(poll.step, saved.__getitem__)
        line = RequestLine.parse(call.request or "")
        if call.query:
            return RequestLine(line.method, f"{line.address}?{httpx.QueryParams(call.query)}&{line.query}")
        return line
    return None


def _last_answer(poll: Poll, answers: Sequence[HarEntry]) -> HarEntry | None:
    for answer in answers:
        if poll.step.until is None or evaluate(poll.step.until, _reply_of(answer)):
            return answer
    return None


def _outcome(call: RecordedCall, config: ExecutorConfig) -> str:
    status = call.answer.status
    if status < 300 and not config.refused_if:
        return "ok"
    if 300 <= status < 400:
        return "refused" if _sends_away_to_return(call.answer) else "ok"
    reply = apply_refused_if(call.reply, config.refused_if)
    if status in _DELIBERATE_SERVER_ERRORS:
        reply = structs.replace(reply, outcome="refused")
    return with_crash_as_broken(reply).outcome


def _sends_away_to_return(entry: HarEntry) -> bool:
    """Tell whether a redirect names the requested address as the one to come back to, as `/login?next=/files` does."""
    location = RequestLine("GET", entry.reply_headers.get("location", ""))
    route = _line_of(entry).route
    if location.route == route:
        return False
    addresses = [value for _, value in parse_qsl(location.query) if "/" in value]
    return any(RequestLine("GET", address).route == route for address in addresses)
