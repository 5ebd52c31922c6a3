"""Removes what an author writes in Markdown for no reader: HTML comments, and link definitions that no link uses.

The second is Markdown's usual comment, as in `[//]: # (Ask Ann first)`.
"""

import re

from refusals.catalog import prose

_COMMENT_START = re.compile(r"(?<!\\)<!--")
_COMMENT_END = "-->"
_DEFINITION = re.compile(
    r"""
    ^ (?: [ \t>] | [-*+][ ] )*  # indentation, and the marks of quotes and list items
    \[ (?!\^) (?P<label> [^\[\]\n]* ) \]:  # but not the footnote [^label]:
    [ \t]* (?: \n[ \t]* )? (?: \#(?=[("']) | \S+ )
    (?: [ \t]* (?: \n[ \t]* )? [("'] .* [)"'] )?  # the title
    [ \t]* $ \n?
    """,
    re.VERBOSE | re.MULTILINE,
)


def may_have_comments(text: str) -> bool:
    """A quick test, which spares most files the search."""
    return "<!--" in text or "]:" in text


def without_comments(text: str, same_page: str = "") -> str:
    """Return the text without its comments. `same_page` is other Markdown, whose links may use its definitions."""
    text = _without_html_comments(text)
    if "]:" not in text:
        return text
    page = f"{text}\n\n{_without_html_comments(same_page)}"
    uses = _DEFINITION.sub("", page).lower()
    for definition in reversed(list(_DEFINITION.finditer(prose.masked(text)))):
        label = text[definition.start("label") : definition.end("label")].lower()
        # `[label](address)` needs no definition.
        if not re.search(rf"\[{re.escape(label)}\](?!\()", uses):
            text = text[: definition.start()] + text[definition.end() :]
    return text


def _without_html_comments(text: str) -> str:
    if "<!--" not in text:
        return text
    masked = prose.masked(text)
    position = 0
    while opening := _COMMENT_START.search(masked, position):
        closing = text.find(_COMMENT_END, opening.start() + len("<!"))
        if closing < 0:
            break
        position, end = _with_its_space(text, opening.start(), closing + len(_COMMENT_END))
        comment = text[position:end]
        text = text[:position] + text[end:]
        masked = masked[:position] + masked[end:]
        # What looked like the start of code was inside the comment.
        if "`" in comment or "~~~" in comment:
            masked = prose.masked(text)
    return text


def _with_its_space(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a comment's span, so that it leaves no double space, and no empty line inside a paragraph."""
    line_start = text.rfind("\n", 0, start) + 1
    before = text[line_start:start]
    after = text[end:].partition("\n")[0]
    if not before.strip() and not after.strip():
        return line_start, end + len(after) + 1
    if not before.strip():
        return start, end + len(after) - len(after.lstrip(" "))
    if not after[:1].isalnum():
        return line_start + len(before.rstrip(" ")), end
    return start, end
