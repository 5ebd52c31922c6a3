"""The forms in which a person reads a reply's text: without colour codes, CRLF, wrapping or JSON's escapes."""

from collections.abc import Iterator
from itertools import pairwise

from refusals.model.calls import Reply
from refusals.util.json_values import parse_json, strings_in, to_json
from refusals.util.terminal_text import plain_text

# Rich and Typer draw a box around an error.
_BOX_AND_SPACE = " \t\u2502\u2503\u2551"
# A line that ends sooner was not ended for want of room.
_NARROWEST_WRAP = 40


def readable_forms(reply: Reply) -> Iterator[str]:
    """Yield the reply's text as it came, and then each other form that it can be read in."""
    yield reply.text
    plain = plain_text(reply.text)
    if plain != reply.text:
        yield plain
    yield from unwrapped_forms(plain)
    if "\\" not in plain:
        return
    for part in (plain, plain_text(reply.stdout or ""), plain_text(reply.stderr or "")):
        # A tool may write one JSON document, or one on each line.
        for document in dict.fromkeys([part, *part.split("\n")]):
            yield from _unescaped(document)


def unwrapped_forms(text: str) -> Iterator[str]:
    """Yield the text with the lines joined that a tool has wrapped to a terminal's width, if there are any."""
    lines = [line.strip(_BOX_AND_SPACE) for line in text.split("\n")]
    # A line may have been broken after a hyphen, or the hyphen may end its word.
    for after_hyphen in ("", " ") if "-\n" in "\n".join(lines) else (" ",):
        pieces = lines[:1]
        for previous, line in pairwise(lines):
            next_word = line.partition(" ")[0]
            if not previous or not line or len(previous) + len(next_word) < _NARROWEST_WRAP:
                pieces.append("\n")
            else:
                pieces.append(after_hyphen if previous.endswith("-") else " ")
            pieces.append(line)
        unwrapped = "".join(pieces)
        if unwrapped.count("\n") < text.count("\n"):
            yield unwrapped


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
