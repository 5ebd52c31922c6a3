"""Reads a reply of the type text/event-stream, which may stay open for ever."""

import re
from collections.abc import Iterator

from msgspec import structs

from refusals.model.calls import Reply
from refusals.util.json_values import parse_json

# How long a stream has to end by itself, once it has sent all that its step asks for.
SECONDS_TO_END = 2
# Only so many of the first events are judged one by one, because each time all the earlier ones are read again.
MOST_EVENTS_JUDGED = 200

_END_OF_BLOCK = re.compile(r"(?>\r\n|\r|\n){2}")
_DATA = re.compile(r"(?<![^\r\n])data(?:: ?([^\r\n]*))?(?![^\r\n])")


def is_event_stream(reply: Reply) -> bool:
    """Tell whether a reply is a successful stream of events."""
    return reply.outcome == "ok" and reply.headers.get("content-type", "").lower().startswith("text/event-stream")


def event_ends(text: str) -> Iterator[int]:
    """Yield the position after each whole event. A block with no data, such as a comment, is no event."""
    return (end for end, _ in _events(text))


def up_to(reply: Reply, end: int) -> Reply:
    """Return the start of a stream that is still open."""
    return with_graphql_result(structs.replace(reply, text=reply.text[:end], json=None, stays_open=True))


def with_graphql_result(reply: Reply) -> Reply:
    """Give a GraphQL subscription's reply the JSON of its first event that has errors, or else of its first event."""
    if not reply.is_graphql:
        return reply
    results = [result for _, data in _events(reply.text) if isinstance(result := parse_json(data), dict)]
    failed = [result for result in results if result.get("errors")]
    return structs.replace(reply, json=next(iter(failed or results), None))


def _events(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for ending in _END_OF_BLOCK.finditer(text):
        lines = _DATA.findall(text[start : ending.start()].removeprefix("\ufeff"))
        start = ending.end()
        if lines:
            yield start, "\n".join(lines)
