"""Listings as HTML: JSON in colour, variables, and what a fix changed. Pygments would take a fifth of a build."""

import json
import re
from collections.abc import Collection
from difflib import SequenceMatcher
from html import escape

import msgspec
from markupsafe import Markup
from msgspec import UNSET

from refusals.catalog.variables import VARIABLE
from refusals.diagnostics import visible
from refusals.publish.listings import Listing, readable

# In JSON that has a member a line: a key, and a value that is no string.
_MEMBER = re.compile(r'^( *)(?:("[^"\\\n]*(?:\\.[^"\\\n]*)*"): )?(?:(-?\d[\d.eE+-]*|true|false|null)(?=,?$))?', re.M)
_INNERMOST = re.compile(r"([\[{])\n((?:[^\n]{0,120}[^\[{\n]\n){1,8}?) *([\]}])")
_TAG = re.compile("<[^>]+>")
_FIRST_WORD = re.compile(r"[\w./-]+")
_TOKEN = re.compile(r"<span.*?</span>|&\w+;|\\[^<&]|[\w-]+(?:\.[\w-]+)*|\s+|.")
_ONE_LINE = 36
# Comparing takes quadratic time. Past this many tokens, all between the first and the last change is marked.
_COMPARED = 600


def _pretty(data: object) -> str:
    try:
        return msgspec.json.format(json.dumps(data, ensure_ascii=False), indent=2)
    except (UnicodeError, msgspec.DecodeError):
        return json.dumps(data, ensure_ascii=False, indent=2)


def _coloured(found: re.Match[str]) -> str:
    margin, key, value = found.groups()
    margin += f'<span class="rf-k">{key}</span>: ' if key else ""
    return f'{margin}<span class="rf-n">{value}</span>' if value else margin


def _gathered(found: re.Match[str]) -> str:
    """Puts a short object or list on one line."""
    inside = " ".join(line.strip(" ") for line in found[2].split("\n")[:-1])
    return found[1] + inside + found[3] if len(_TAG.sub("", inside)) <= _ONE_LINE else found[0]


def _json_html(text: str) -> str:
    return _INNERMOST.sub(_gathered, _MEMBER.sub(_coloured, escape(text, quote=False)))


def call_html(listing: Listing, known: Collection[str]) -> Markup:
    """`known` are the example's variables. A call is never shortened: it is there to be copied."""
    html = escape(visible(listing.text), quote=False)
    if word := _FIRST_WORD.match(html):
        html = f'<span class="rf-c">{word[0]}</span>{html[word.end() :]}'
    if listing.data is not UNSET:
        html += _json_html(visible(_pretty(listing.data)))
    if known:
        # The first alternative passes over keys, in which nothing is replaced.
        html = re.sub(
            rf"<span.*?</span>|{VARIABLE.pattern}",
            lambda found: f'<span class="rf-v">{found[0]}</span>' if found[1] in known else found[0],
            html,
        )
    return Markup(html)


def reply_html(listing: Listing) -> Markup:
    if listing.data is UNSET:
        return Markup(escape(readable(listing.text), quote=False))
    return Markup(escape(visible(listing.text), quote=False) + _json_html(readable(_pretty(listing.data))))


def with_changes(old_html: str, new_html: str) -> tuple[Markup, Markup]:
    """Two calls, with what only one of them has in <del> and <ins>. Layout does not count."""
    old, new = _TOKEN.findall(old_html), _TOKEN.findall(new_html)
    start, end, most = 0, 0, min(len(old), len(new))
    while start < most and old[start] == new[start]:
        start += 1
    while end < most - start and old[-1 - end] == new[-1 - end]:
        end += 1
    places = [[index for index in range(start, len(side) - end) if not side[index].isspace()] for side in (old, new)]
    first, second = [old[index] for index in places[0]], [new[index] for index in places[1]]
    removed, added = set(places[0]), set(places[1])
    if 2 < len(first) + len(second) <= _COMPARED and first and second:
        for left, right, size in SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks():
            # Punctuation alone between two changes is no likeness.
            if any(character.isalnum() for text in first[left : left + size] for character in text):
                removed -= set(places[0][left : left + size])
                added -= set(places[1][right : right + size])
    return _wrapped(old, removed, "del"), _wrapped(new, added, "ins")


def _wrapped(tokens: list[str], marked: set[int], tag: str) -> Markup:
    marked |= {index + 1 for index in marked if index + 2 in marked and tokens[index + 1] == " "}
    for index in marked:
        opening, closing = f"<{tag}>" * (index - 1 not in marked), f"</{tag}>" * (index + 1 not in marked)
        tokens[index] = opening + tokens[index] + closing
    return Markup("".join(tokens))
