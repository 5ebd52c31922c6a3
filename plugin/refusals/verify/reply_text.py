"""The forms in which a person reads a reply's text: without colour codes, CRLF line ends or JSON's escapes."""

from collections.abc import Iterator

from refusals.calls import Reply
from refusals.json_values import parse_json, strings_in, to_json
from refusals.terminal_text import plain_text


def readable_forms(reply: Reply) -> Iterator[str]:
    """Yield the reply's text as it came, and then each other form that it can be read in."""
    yield reply.text
    plain = plain_text(reply.text)
    if plain != reply.text:
        yield plain
    if "\\" not in plain:
        return
    for part in (plain, plain_text(reply.stdout or ""), plain_text(reply.stderr or "")):
        # A tool may write one JSON document, or one on each line.
        for document in dict.fromkeys([part, *part.split("\n")]):
            yield from _unescaped(document)


def _unescaped(text: str) -> Iterator[str]:
    data = parse_json(text) if "\\" in text else None
    if data is None:
        return
    # This form is for a quote that spans a member's name and its value.
    yield to_json(data)
    yield to_json(data, separators=(",", ":"))
    for value in strings_in(data):
        yield plain_text(value)


def says(reply: Reply, words: str) -> bool:
    """Tell whether the reply's text contains the words, in any of its readable forms."""
    return any(words in form for form in readable_forms(reply))
