"""Listings as HTML: JSON in colour, variables, and what a fix changed. Pygments would take a fifth of a build."""

import json
import re
from collections.abc import Collection
from difflib import SequenceMatcher, unified_diff
from html import escape

from markupsafe import Markup
from msgspec import UNSET

from refusals.catalog.variables import VARIABLE
from refusals.diagnostics import visible
from refusals.publish.listings import Listing, readable

# A class of the style sheet, or none, and the text.
Token = tuple[str, str]

_JSON = re.compile(
    r'(?P<k>"(?:[^"\\\n]|\\.)*"(?=:))|(?P<s>"(?:[^"\\\n]|\\.)*"?)|(?P<n>-?\d[\d.eE+-]*|true|false|null)|\s+|.'
)
_WORDS = re.compile(r"\$\{[^}\n]*\}|[\w.-]+|\s+|.")
_INNERMOST = re.compile(r"([\[{])\n((?:[^\n]{0,60}[^\[{\n]\n){1,8}?) *([\]}])")
_ONE_LINE = 36
# Comparing takes quadratic time. Past this many tokens or lines, all between the first and last change is marked.
_COMPARED = 600


def _pretty(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2)


def _gathered(text: str) -> str:
    """Puts short objects and lists on one line."""

    def gather(found: re.Match[str]) -> str:
        inside = " ".join(line.strip(" ") for line in found[2].split("\n")[:-1])
        return found[1] + inside + found[3] if len(inside) <= _ONE_LINE else found[0]

    return _INNERMOST.sub(gather, text)


def _json_tokens(text: str) -> list[Token]:
    return [(found.lastgroup or "", found[0]) for found in _JSON.finditer(_gathered(text))]


def call_tokens(listing: Listing) -> list[Token]:
    """A call is never shortened: it is there to be copied."""
    tokens = [("", word) for word in _WORDS.findall(visible(listing.text))]
    if tokens and (listing.language != "sh" or tokens[0][1][0].isalpha()):
        tokens[0] = ("c", tokens[0][1])
    return tokens if listing.data is UNSET else tokens + _json_tokens(visible(_pretty(listing.data)))


def reply_html(listing: Listing) -> Markup:
    if listing.data is UNSET:
        return Markup(escape(readable(listing.text), quote=False))
    return as_html([("", visible(listing.text)), *_json_tokens(readable(_pretty(listing.data)))])


def changes(old: list[Token], new: list[Token]) -> tuple[set[int], set[int]]:
    """The positions of the tokens that only one side has. Layout does not count."""
    places = [[index for index, (_, text) in enumerate(side) if not text.isspace()] for side in (old, new)]
    first, second = ([side[index][1] for index in kept] for side, kept in zip((old, new), places, strict=True))
    start, end, most = 0, 0, min(len(first), len(second))
    while start < most and first[start] == second[start]:
        start += 1
    while end < most - start and first[-1 - end] == second[-1 - end]:
        end += 1
    first, second = first[start : len(first) - end], second[start : len(second) - end]
    removed, added = set(places[0][start : start + len(first)]), set(places[1][start : start + len(second)])
    if 2 < len(first) + len(second) <= _COMPARED and first and second:
        for left, right, size in SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks():
            # Punctuation alone between two changes is no likeness.
            if any(character.isalnum() for text in first[left : left + size] for character in text):
                removed -= set(places[0][start + left : start + left + size])
                added -= set(places[1][start + right : start + right + size])
    return removed, added


def as_html(tokens: list[Token], known: Collection[str] = (), marked: Collection[int] = (), tag: str = "") -> Markup:
    """`known` are the example's variables. The `marked` tokens are wrapped in `tag`."""

    def variable(found: re.Match[str]) -> str:
        return f'<span class="rf-v">{found[0]}</span>' if found[1] in known else found[0]

    out, inside = [], False
    for index, (kind, text) in enumerate(tokens):
        wanted = index in marked or (inside and text == " " and index + 1 in marked)
        if wanted != inside:
            out.append(f"<{tag}>" if wanted else f"</{tag}>")
            inside = wanted
        text = escape(text, quote=False)
        if known and "${" in text:
            text = VARIABLE.sub(variable, text)
        out.append(f'<span class="rf-{kind}">{text}</span>' if kind else text)
    return Markup("".join(out) + f"</{tag}>" * inside)


def file_diff(old: str, new: str) -> list[tuple[str, str]]:
    """Each line with its sign: `-`, `+`, a space, or `@` for lines left out. Empty if a diff would say nothing."""
    sides = [visible(text.replace("\r\n", "\n")).removesuffix("\n").split("\n") for text in (old, new)]
    if max(map(len, sides)) > _COMPARED * 4:
        return []
    lines = list(unified_diff(sides[0], sides[1], lineterm=""))[3:]
    return [(line[0], "" if line[0] == "@" else line[1:]) for line in lines]
