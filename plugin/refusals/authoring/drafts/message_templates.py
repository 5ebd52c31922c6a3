"""Makes a message template from a real message, merges two templates, and reads the literal words out of one."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, zip_longest
from typing import NamedTuple

from refusals.catalog import messages
from refusals.judge.crashes import SDK_PREFIX
from refusals.judge.varying import WORD, elapsed_times
from refusals.redaction import Redactor, places
from refusals.redaction.search import Search, Source
from refusals.util.word_diff import align

# The placeholder for a value that has no better name.
UNNAMED = "value"
# The placeholder for the name of an argument, and not for its value.
ARGUMENT_NAME = "argument"

STOP_WORD = re.compile(r"(?i)an?|and|are|as|at|be|by|for|has|i[fnst]|not?|o[fnr]|the|this|to|with")
_OPENING_QUOTES = "\"'`\u2018\u201c"
QUOTES = _OPENING_QUOTES + "\u2019\u201d"
# What an SDK or a convention puts before every refusal.
_GENERIC_PREFIX = re.compile(rf"(?i)^(?:(?:{SDK_PREFIX}|error|fatal):(?: +|$))+")
# A command's usage text: all that follows the error, or else the indented lines and the pointer to the help before it.
_USAGE = re.compile(r"(?i)\nusage: (?s:.*)|\Ausage: .*(?:\n(?:[ \t].*|.*--help.*|(?=\n)))*")
_VARIABLE = re.compile(r"\$\{(?:env\.)?(?P<name>.*)\}")
_LINE_BREAK_OR_LINK = re.compile(r"\n|https?://\S*")

_MAX_WORDS = 400
_WORD_WITH_LEADING_SPACE = re.compile(r"\s*\S+")
_WORD_OR_PLACEHOLDER = re.compile(rf"\s*\{{+\w+\}}+|{WORD.pattern}")
_PLACEHOLDER = re.compile(r"\{\w+\}")
_UNNAMED_PLACEHOLDER = re.compile(rf"{UNNAMED}\d*")
# Spaces and punctuation, up to a word or the brace of a placeholder. The second is for text that is read backwards.
_LEADING_PUNCTUATION = re.compile(r"[^\w{]*")
_TRAILING_PUNCTUATION = re.compile(r"[^\w}]*")


class NamedValue(NamedTuple):
    """Text that may be repeated in a message, and the name of the placeholder that would replace it."""

    name: str
    text: str
    # Whether the tool may use the same word in its sentence. It then counts only in quotes or after the last colon.
    may_be_a_word: bool = False


class _Span(NamedTuple):
    """A part of a message that becomes a placeholder."""

    start: int
    end: int
    name: str


def make_template(message: str, values: Iterable[NamedValue], redactor: Redactor) -> str:
    """Put a placeholder in the message wherever something varies.

    That is each of `values`, elapsed times, and all that `redactor` would hide. Of two values with the same text, the
    first gives the name. What else varies, only a second run can show.
    """
    spans = []
    for name, text, may_be_a_word in values:
        for found in _occurrences(text, message, may_be_a_word=may_be_a_word or name == ARGUMENT_NAME):
            spans.append(_Span(found.start(), found.end(), name))
    words = WORD.findall(message)
    ends = list(accumulate(map(len, words)))
    for index in elapsed_times(words):
        spans.append(_Span(ends[index] - len(words[index].lstrip()), ends[index], "time"))
    spans.extend(_redacted_spans(message, redactor))
    return _replace_spans(message, _join_overlapping(spans))


def template_without_secrets(template: str, redactor: Redactor) -> str:
    """Put a placeholder in a template wherever it has a secret."""
    literals, names = messages.split(template)
    new_literals = []
    new_names: list[str] = []
    for literal, name in zip_longest(literals, names):
        position = 0
        for span in _join_overlapping(list(_redacted_spans(literal, redactor))):
            new_literals.append(literal[position : span.start])
            new_names.append(unused_placeholder(span.name, [*names, *new_names]))
            position = span.end
        new_literals.append(literal[position:])
        if name is not None:
            new_names.append(name)
    return join_template(new_literals, new_names)


def _occurrences(value: str, message: str, *, may_be_a_word: bool) -> list[re.Match[str]]:
    """Find where the message repeats a value, and does not just happen to use the same word."""
    if not any(map(str.isalnum, value)) or value not in message:
        return []
    whole_word = rf"(?<![\w-])(?<!\w[.']){re.escape(value)}(?![\w-]|[.']\w)"
    matches = list(re.finditer(whole_word, message))
    if not value.isalpha():
        return matches
    quoted = [match for match in matches if message.endswith(tuple(_OPENING_QUOTES), 0, match.start())]
    if quoted:
        return quoted
    after_last_colon = [match for match in matches if _ends_message_after_colon(match)]
    if after_last_colon:
        return after_last_colon
    if may_be_a_word or STOP_WORD.fullmatch(value):
        return []
    return matches


def _ends_message_after_colon(match: re.Match[str]) -> bool:
    return match.end() == len(match.string) and match.string[: match.start()].endswith(": ")


def _spans_matching(pattern: str | re.Pattern[str], message: str, name: str) -> Iterator[_Span]:
    for found in re.finditer(pattern, message):
        yield _Span(found.start(), found.end(), name)


def _redacted_spans(message: str, redactor: Redactor) -> Iterator[_Span]:
    for text, replacement in redactor.replacements_in(message).items():
        yield from _spans_matching(re.escape(text), message, _name_for_replacement(replacement))
    for credential in places.find(Search.text, message, Source.REFUSAL):
        yield from _spans_matching(re.escape(credential.secret), message, UNNAMED)
    for port, replacement in redactor.ports.items():
        yield from _spans_matching(rf"(?<![\w.]){port}(?!\w)", message, _name_for_replacement(replacement))
    for rule in redactor.rules:
        yield from _spans_matching(rule, message, UNNAMED)


def _name_for_replacement(replacement: str) -> str:
    """Text that is redacted as `${env.TOKEN}` gets the placeholder `{token}`."""
    variable = _VARIABLE.fullmatch(replacement)
    if variable is None:
        return UNNAMED
    return variable["name"].lower()


def _join_overlapping(spans: list[_Span]) -> list[_Span]:
    """Join spans that overlap or touch. The one that starts first, or else the longest, gives the name."""
    joined: list[_Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if joined and span.start <= joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        elif span.end > span.start:
            joined.append(span)
    return joined


def _replace_spans(message: str, spans: list[_Span]) -> str:
    """Write the template. Spans with the same text get the same placeholder."""
    literals = []
    names = []
    names_by_text: dict[str, str] = {}
    position = 0
    for start, end, preferred_name in spans:
        # {{name}} is a literal, so braces round a value become part of its placeholder.
        if start > position and message[start - 1] == "{" and message.startswith("}", end):
            start -= 1
            end += 1
        text = message[start:end]
        if text not in names_by_text:
            names_by_text[text] = unused_placeholder(preferred_name, names_by_text.values())
        literals.append(message[position:start])
        names.append(names_by_text[text])
        position = end
    literals.append(message[position:])
    return join_template(literals, names)


def unused_placeholder(preferred: str, taken: Collection[str]) -> str:
    """Return a legal name for a placeholder that is not in `taken`: such as `id`, or else `id2`."""
    base = re.sub(r"\W+", "_", preferred, flags=re.ASCII).strip("_")
    if not base[:1].isalpha():
        base = UNNAMED
    name = base
    number = 1
    while name in taken:
        number += 1
        name = f"{base}{number}"
    return name


def join_template(literals: Sequence[str], names: Sequence[str]) -> str:
    """Write a template from its literal pieces and the placeholders between them. It undoes `messages.split`."""
    template = messages.escape(literals[0])
    for name, literal in zip(names, literals[1:], strict=True):
        template += "{" + name + "}" + messages.escape(literal)
    return template


def fits(template: str, message: str) -> bool:
    """Tell whether the message matches the template. One that is too ambiguous to try does not."""
    try:
        return messages.matches(template, message)
    except messages.TooAmbiguous:
        return False


def with_an_empty_value(template: str) -> Iterator[str]:
    """Yield the template without each placeholder in turn. A call may send an empty value, and none fits that."""
    for name in messages.placeholders(template):
        yield template.replace("{" + name + "}", "")


def describes(template: str, message: str) -> bool:
    """Tell whether the message fits the template, or would if a placeholder could be empty."""
    return any(fits(form, message) for form in (template, *with_an_empty_value(template)))


def has_literal_words(template: str) -> bool:
    """Tell whether the template has a letter or a digit outside its placeholders."""
    literals, _ = messages.split(template)
    return any(map(str.isalnum, "".join(literals)))


def without_generic_prefix(template: str) -> str:
    """Remove a prefix such as `Error executing tool read: ` or `fatal: `."""
    return _GENERIC_PREFIX.sub("", template)


def without_usage(template: str) -> str:
    """Remove a command's usage text, which all its refusals share, unless there are no other words."""
    rest = _USAGE.sub("", template).strip()
    return rest if has_literal_words(rest) else template


def literal_lines(template: str) -> list[str]:
    """Return the runs of literal words, each within one line. A link is left out, because it may name a version."""
    literals, _ = messages.split(template)
    lines = []
    for index, literal in enumerate(literals):
        # The quotation marks round a placeholder go with it.
        if index > 0:
            literal = literal.lstrip(QUOTES)
        if index < len(literals) - 1:
            literal = literal.rstrip(QUOTES)
        for line in _LINE_BREAK_OR_LINK.split(literal):
            trimmed = line.strip(" \t:;,(").lstrip(".)] ")
            if any(map(str.isalpha, trimmed)):
                lines.append(trimmed)
    return lines


def key_phrase(template: str) -> str:
    """Return the first literal words after a generic prefix. It is empty if the message only echoes values."""
    return next(iter(literal_lines(without_generic_prefix(template))), "")


class _AlignedText(NamedTuple):
    """The text that each of the two templates has at the same place."""

    first: str
    second: str

    @property
    def differs(self) -> bool:
        return self.first != self.second

    @property
    def is_one_sided(self) -> bool:
        return not self.first or not self.second


def similarity(first: str, second: str) -> float:
    """Return how alike the words of two templates are, from 0 to 1. The names of placeholders do not count."""
    return SequenceMatcher(None, _comparable_words(first), _comparable_words(second), autojunk=False).ratio()


def merge_templates(first: str, second: str) -> str:
    """Return the first template, with a placeholder wherever the words of the second differ."""
    taken = messages.placeholders(first)
    merged = ""
    for aligned in _join_differences(_align(first, second)):
        if not aligned.differs:
            merged += aligned.first
            continue
        prefix, middle, suffix = _split_off_shared_punctuation(aligned)
        if not _is_placeholder_used_once(middle, first):
            name = _name_for_difference(aligned, first, taken)
            taken.append(name)
            middle = "{" + name + "}"
        merged += prefix + middle + suffix
    return _renumber_unnamed(merged)


def _name_for_difference(aligned: _AlignedText, first: str, taken: Collection[str]) -> str:
    """Where one template has an argument's placeholder and no words, the merged one keeps that name."""
    for text in aligned:
        names = messages.placeholders(text)
        if len(names) == 1 and not has_literal_words(text):
            placeholder = "{" + names[0] + "}"
            is_only_here = first.count(placeholder) == aligned.first.count(placeholder) == 1
            return names[0] if is_only_here else unused_placeholder(names[0], taken)
    return unused_placeholder(UNNAMED, taken)


def _comparable_words(template: str) -> list[str]:
    literals, _ = messages.split(without_generic_prefix(template))
    return _WORD_WITH_LEADING_SPACE.findall("{}".join(literals))[:_MAX_WORDS]


def _align(first: str, second: str) -> Iterator[_AlignedText]:
    """Yield each word that both templates have, and each run of words in which they differ."""
    first_words = _WORD_OR_PLACEHOLDER.findall(first)[:_MAX_WORDS]
    second_words = _WORD_OR_PLACEHOLDER.findall(second)[:_MAX_WORDS]
    for part in align(first_words, second_words):
        words = first_words[part.old]
        if part.is_same:
            for word in words:
                yield _AlignedText(word, word)
        else:
            yield _AlignedText("".join(words), "".join(second_words[part.new]))


def _join_differences(pieces: Iterator[_AlignedText]) -> list[_AlignedText]:
    joined: list[_AlignedText] = []
    for piece in pieces:
        if joined and _need_one_placeholder(joined[-1], piece):
            previous = joined.pop()
            piece = _AlignedText(previous.first + piece.first, previous.second + piece.second)
        joined.append(piece)
    return joined


def _need_one_placeholder(previous: _AlignedText, piece: _AlignedText) -> bool:
    # A placeholder is never empty, so words that only one template has take a neighbour with them.
    if previous.is_one_sided or piece.is_one_sided:
        return True
    return previous.differs and piece.differs


def _split_off_shared_punctuation(aligned: _AlignedText) -> tuple[str, str, str]:
    """Split the first text into the punctuation that both start with, the middle, and that which both end with.

    At least one character of each text is left for the middle.
    """
    first, second = aligned
    prefix = _shared_start(first[:-1], second[:-1], _LEADING_PUNCTUATION)
    reserved = len(prefix) + 1
    suffix = _shared_start(first[reserved:][::-1], second[reserved:][::-1], _TRAILING_PUNCTUATION)[::-1]
    return prefix, first[len(prefix) : len(first) - len(suffix)], suffix


def _shared_start(first: str, second: str, allowed: re.Pattern[str]) -> str:
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    found = allowed.match(first[:length])
    assert found, "the pattern also matches empty text"
    return found[0]


def _is_placeholder_used_once(text: str, template: str) -> bool:
    """Such a placeholder fits any words already. One that is repeated must have the same value each time."""
    if not _PLACEHOLDER.fullmatch(text) or not messages.placeholders(text):
        return False
    return template.count(text) <= 1


def _renumber_unnamed(template: str) -> str:
    """Number the placeholders `{value}`, `{value2}` and so on from left to right."""
    literals, names = messages.split(template)
    new_names: dict[str, str] = {}
    for name in names:
        if _UNNAMED_PLACEHOLDER.fullmatch(name) and name not in new_names:
            new_names[name] = unused_placeholder(UNNAMED, new_names.values())
    return join_template(literals, [new_names.get(name, name) for name in names])
