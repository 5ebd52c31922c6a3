"""Keeps our HTML away from a site's Markdown renderer, and finds the headings of the page that results."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_PLACEHOLDER_PREFIX = "refusalsx7f3agap"
_PLACEHOLDER = re.compile(rf"<p>{_PLACEHOLDER_PREFIX}(?P<alone>\d+)</p>|{_PLACEHOLDER_PREFIX}(?P<inline>\d+)")
# Headings come from the site's Markdown extensions and from templates that a user may override, so only the finished
# HTML has them all.
_HEADING = re.compile(r'<h(?P<level>[123])[^>]*? id="(?P<id>[^"]+)"[^>]*>(?P<title>.*?)</h(?P=level)>')
_PERMALINK_OR_TAG = re.compile(r'<a class="headerlink".*?</a>|<[^>]+>')


class Heading(NamedTuple):
    """One heading of a page. `title` is HTML without tags."""

    title: str
    id: str
    level: int


def markdown_of(parts: Sequence[str]) -> str:
    """Return the prose of `Renderer.parts`, with a placeholder for each part of our HTML."""
    blocks = list(parts)
    blocks[::2] = [f"{_PLACEHOLDER_PREFIX}{number}" for number in range(len(parts[::2]))]
    return "\n\n".join(blocks)


def filled(html: str, html_parts: Sequence[str]) -> str:
    """Put the parts of our HTML into the rendered prose."""
    return _PLACEHOLDER.sub(lambda found: html_parts[int(found["alone"] or found["inline"])], html)


def headings_in(html: str) -> list[Heading]:
    """Return the headings for a table of contents."""
    headings = []
    for heading in _HEADING.finditer(html):
        title = _PERMALINK_OR_TAG.sub("", heading["title"])
        headings.append(Heading(title, heading["id"], int(heading["level"])))
    return headings
