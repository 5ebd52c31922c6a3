"""Finds the few words of a message that say which refusal it is, for a draft's title and name. All of it is a guess."""

import re
from http import HTTPStatus

from refusals.authoring.drafts.message_templates import QUOTES, STOP_WORD, without_generic_prefix, without_usage
from refusals.authoring.drafts.naming import name_for_code, plain_words
from refusals.catalog import messages

_MIN_WORDS = 3
_MAX_WORDS_IN_TITLE = 12
_MAX_WORDS_IN_NAME = 7
_STATUS_PHRASES = [plain_words(text) for status in HTTPStatus for text in (status.phrase, status.name)]

# These words before a colon or a line break say only that something failed, or where.
_LABEL = re.compile(r"(?i)^error\b|\berrors?$|\b(?:tool|errors? for) \S+$")
_PROGRAM = re.compile(r"(?i)\A[\w .-]+: (?=error: )")
_END_OF_LABEL = re.compile(r": +|:?\n\s*")
_END_OF_SENTENCE = re.compile(r"[.!?](?:\s|$)| [(\[]")
_END_OF_CLAUSE = re.compile(r"([:;,] +| - |:?\n\s*)")
_NOT_IN_NAME = ("a", "an", "the", "is", "are", "was", "were", "been", "has", "have")


def headline(template: str) -> str:
    """Return the first clause that is this refusal's own, as a title. It is empty if the message only echoes values."""
    text = _without_labels(without_generic_prefix(_PROGRAM.sub("", without_usage(template))))
    parts = _END_OF_CLAUSE.split(_END_OF_SENTENCE.split(text)[0])
    words: list[str] = []
    length = 0
    for separator, clause in zip(["", *parts[1::2]], parts[::2], strict=True):
        own_words = _own_words(clause)
        if words and own_words:
            words[-1] += "," if separator.startswith(",") else ":"
        words += own_words
        length += len(clause.split())
        if words and length >= _MIN_WORDS:
            break
    title = " ".join(_shortened(words, _MAX_WORDS_IN_TITLE)).rstrip(":,")
    # A first word such as `sortBy` or `max_size` is a name, and keeps its case.
    if title[:1].islower() and words[0].rstrip(":,").isalpha() and words[0].islower():
        return title[0].upper() + title[1:]
    return title


def name_for_headline(title: str) -> str:
    """Return `coupon_expired` for `The coupon has expired`. It may be empty."""
    words = [word for word in plain_words(title) if word not in _NOT_IN_NAME]
    return name_for_code("_".join(_shortened(words, _MAX_WORDS_IN_NAME)))


def is_status_phrase(text: str) -> bool:
    """Tell whether the text is only the name of an HTTP status, such as `404 Not Found` or `BAD_REQUEST`."""
    return [word for word in plain_words(text) if not word.isdigit()] in _STATUS_PHRASES


def _without_labels(text: str) -> str:
    """Remove labels such as `Conflict: `, `ENOENT: ` or `Validation error: `, as long as other words follow."""
    while end := _END_OF_LABEL.search(text):
        label = text[: end.start()]
        rest = text[end.end() :]
        is_label = label.isupper() or is_status_phrase(label) or _LABEL.search(label)
        if not is_label or _END_OF_SENTENCE.search(label) or len(_own_words(rest)) < 2:
            break
        text = rest
    return text


def _own_words(clause: str) -> list[str]:
    """Return the words without quotation marks, paths and links.

    A placeholder goes too, but its name stands in where the sentence needs a noun: at the start, or after a stop word.
    """
    words: list[str] = []
    has_literal = False
    written = clause.split()
    for index, word in enumerate(written):
        names = messages.placeholders(word)
        if names and index < len(written) - 1 and (not words or STOP_WORD.fullmatch(words[-1])):
            words.append(names[-1])
        elif not names and "/" not in word[:-1] and any(map(str.isalnum, word)):
            words.append(word if word.count('"') > 2 else word.strip(QUOTES))
            has_literal = has_literal or any(map(str.isalpha, word))
    if not has_literal:
        return []
    return words


def _shortened(words: list[str], limit: int) -> list[str]:
    words = words[:limit]
    while len(words) > 1 and STOP_WORD.fullmatch(words[-1]):
        words.pop()
    return words
