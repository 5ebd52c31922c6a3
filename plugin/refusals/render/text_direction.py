"""Lets a list or a table in a right-to-left script have its markers and its columns on the right.

The style sheet does this for paragraphs. For these elements it takes an attribute.
"""

import re

# Hebrew, Arabic and the other right-to-left scripts.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_BLOCK_START = re.compile(r"<(?:ul|ol|dl|table|blockquote)(?=[ >])(?![^>]* dir=)")


def with_directions(html: str) -> str:
    """Make each list, table and quotation take the direction of its own first letter."""
    if not _RIGHT_TO_LEFT.search(html):
        return html
    return _BLOCK_START.sub(r'\g<0> dir="auto"', html)
