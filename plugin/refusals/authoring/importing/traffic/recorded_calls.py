"""Keeps the requests that went to the API, tells accepted from refused ones, and joins each job to its last reply."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qsl

import httpx
from msgspec import structs

from refusals.authoring.importing.traffic.steps import recorded_step
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll
from refusals.catalog.model import CatalogModel
from refusals.executors.http import as_reply
from refusals.formats.har import HarEntry, normal_origin
from refusals.judge.outcomes import apply_refused_if, with_crash_as_broken
from refusals.judge.replies import evaluate
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Problem, error
from refusals.util.urls import RequestLine, origin_of

_PAGE_ASSET = re.compile(r"\.(?:css|m?js|map|ico|png|jpe?g|gif|svg|webp|avif|woff2?|ttf|otf|webmanifest)$", re.I)
_BROWSER_PATHS = ("/.well-known/appspecific/", "/favicon.ico")
_NOT_MODIFIED = 304

# The other 5xx replies come from a crash or from a proxy.
_DELIBERATE_SERVER_ERRORS = (501, 503, 507)
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


class ApiTraffic(NamedTuple):
    """The requests to the API in the order in which they were sent, and the number sent to each other origin."""

    origin: str
    entries: list[HarEntry]
    other_origins: dict[str, int]


def choose_executor(catalog: CatalogModel) -> ExecutorConfig | None:
    """Return the `http` executor to write entries for, or None if there is no executor at all. Raises `Problem`."""
    settings = catalog.settings
    if not settings.executors:
        return None
    configs = [config for config in settings.executors.values() if config.is_http_api]
    if not configs:
        message = "a HAR file holds HTTP requests, and no executor uses http"
        fix = "add one to catalog.yml, with `uses: http` and either `app`, or `start` and `url`."
        raise Problem(error("unfit_step", settings.where.at("executors"), message, fix))
    return min(configs, key=lambda config: (config.external, config.name not in settings.executor))


def api_traffic(entries: Iterable[HarEntry], config: ExecutorConfig) -> ApiTraffic:
    """Keep the requests to the executor's `public_url` or `url`, or else to the origin that got the most."""
    kept = [entry for entry in entries if not _is_browser_work(entry)]
    counts = Counter(entry.origin for entry in kept)
    roots = [config.public_url or "", config.url or ""]
    named = [root for root in roots if normal_origin(root) in counts]
    if named:
        root = named[0]
        origin = normal_origin(root)
    else:
        root = roots[1]
        origin = max(counts, key=counts.__getitem__, default="")
    counts.pop(origin, None)
    base_path = root.removeprefix(origin_of(root)).rstrip("/") if origin_of(root) else ""
    own = _below(base_path, [entry for entry in kept if entry.origin == origin])
    # Some recorders write a request when its reply has ended. If a time cannot be read, the file's order stays.
    with contextlib.suppress(ValueError, TypeError):
        own = sorted(own, key=lambda entry: datetime.fromisoformat(entry.started))
    return ApiTraffic(origin, own, dict(counts.most_common()))


def _is_browser_work(entry: HarEntry) -> bool:
    """Tell whether a browser sent this by itself: for a page's image or script, for CORS, or to check its cache."""
    path = entry.target.partition("?")[0]
    if entry.method == "OPTIONS":
        return entry.header("access-control-request-method") is not None
    if entry.method != "GET":
        return False
    if entry.status == _NOT_MODIFIED or path.startswith(_BROWSER_PATHS):
        return True
    return bool(_PAGE_ASSET.search(path)) and "json" not in entry.reply_headers.get("content-type", "")


def _below(base_path: str, entries: list[HarEntry]) -> list[HarEntry]:
    """Take the path of the executor's `url` off each request, because the executor adds it again."""
    inside = [entry for entry in entries if entry.target.startswith(base_path + "/")]
    if not base_path or not inside:
        return entries
    return [structs.replace(entry, target=entry.target.removeprefix(base_path)) for entry in inside]


@dataclass(eq=False)
class RecordedCall:
    """A request that was accepted or refused. `index` is its place among the calls.

    For a job, `answer` is the request that read how it ended. For any other call, it is `entry` itself.
    """

    index: int
    entry: HarEntry
    answer: HarEntry
    is_refused: bool = False
    # The test that sent it, as far as the file shows.
    test: str = ""
    # Whether this is a copy, which an example sends as a part of `after` wherever it was recorded.
    is_borrowed: bool = False

    @cached_property
    def borrowed(self) -> "RecordedCall":
        """Its copy. One example may send a call twice: to prepare the wrong call, and to prepare the right one."""
        return self if self.is_borrowed else replace(self, is_borrowed=True)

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

    @cached_property
    def segments(self) -> list[str]:
        """The decoded parts of the path."""
        return _line_of(self.entry).route.split("/")[1:]

    @property
    def request(self) -> tuple[str, str, bytes | None]:
        """Its method, target and body."""
        return self.entry.method, self.entry.target, self.entry.body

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
    _mark_tests(calls)
    return calls


def _mark_tests(calls: Sequence[RecordedCall]) -> None:
    """Each page of the file is a test. With no pages, one starts wherever the first write is accepted again."""
    first = next((call.request for call in calls if call.is_write), None)
    starts = 0
    for call in calls:
        starts += call.is_write and call.request == first
        call.test = call.entry.page or str(max(starts, 1))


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
