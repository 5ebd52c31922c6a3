"""Converts an author's Markdown for each of its readers: Python-Markdown, and agents, who get plain CommonMark.

HTML becomes text in both. Each change is a small edit of the source, so the rest stays as it was written.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from refusals.catalog import markdown_scanner as scanner
from refusals.catalog import prose
from refusals.catalog.markdown_scanner import Kind, Stretch
from refusals.render.markdown.commonmark import escape_text

_HTML_START = re.compile(
    r"""
    (?P<allowed>
        <(?:https?://|mailto:)[^\s<>]+>                                    # An autolink.
        | <[\w.+-]+@[\w-]+\.[\w.-]+>                                       # An e-mail address.
        | <br[ ]?/?>
        | \](?:\(|:[ ]*)<[^<>\n]*>                                         # A link's destination.
        | <(?P<tag>kbd|sub|sup|b|i|em|strong|code|mark|var)>[^<]*</(?P=tag)>  # Harmless tags around plain text.
        | \\\\                                                             # It does not escape the next character.
    )
    | \\?<(?=[A-Za-z/!?])
    """,
    re.VERBOSE,
)

# Python-Markdown would show the backslash before these, or would without some extension.
_UNKNOWN_TO_PYTHON_MARKDOWN = "<&~^=:$/?%|"
# Only extensions give these a meaning inside a line.
_PLAIN_IN_COMMONMARK = "{}$^%?/:+=-"
_BEFORE_BLOCK = re.compile(r"[\s>]*(?:(?:[-+*]|\d+[.)])\s+)*")
_BLOCK_START = re.compile(r"[-+*](?:\s|$)|[-=:|\\ \t]+$", re.MULTILINE)

_FENCE_WITH_TITLE = re.compile(r'(?P<indent> *)(?P<fence>(?:```+|~~~+) ?[\w+-]*) .*?\btitle="(?P<title>[^"]+)"')
# Such as `{ .button }` after a link, or `{#id}` at the end of a line.
_ATTRIBUTE_LIST = re.compile(r"(?:(?<=\))|(?<=\S) +(?=\{[^}\n]*\}$))\{:? *(?:[.#][\w-]|\w+=)[^}\n]*\}", re.MULTILINE)
_CONTAINER_MARKER = re.compile(r"!!!|\?\?\?|===")
_MAX_CONTAINER_DEPTH = 8
_ADMONITION_OR_TAB = re.compile(
    r"(?P<indent> *)"
    r"(?:(?:!!!|\?\?\?\+?) +(?P<kind>[\w-]+)[\w -]*?|===[!+]*)"
    r'(?: +"(?P<title>.*)")? *$'
)
# A line of `pymdownx.blocks`, whose blocks run from `/// note | Title` to `///`.
_SLASH_MARKER = re.compile(
    r"""
    (?P<prefix> [ >]* )                 # Indentation, and the marks of quotations.
    (?P<slashes> /{3,} ) [ ]*
    (?: (?P<name> [\w-]+ ) [ ]* (?: \| [ ]* (?P<argument> .*? ) )? )?  # A closing line has no name.
    """,
    re.VERBOSE,
)
_OPTION = re.compile(r" {4,}\S")
_TYPE_OPTION = re.compile(r""" {4}type: *["']?(?P<type>[\w-]+)""")
# Their argument is a selector or a position, and a reader sees only their body.
_WITHOUT_A_LABEL = re.compile(r"html|define|(?:.*-)?caption")


class _Container(NamedTuple):
    """An admonition, a tab or a block. `prefix` starts each of its lines, and is not part of `body`.

    A tab has a `title` and no `kind`. A caption, a definition list or an HTML element has neither.
    """

    prefix: str
    kind: str | None
    title: str | None
    body: str


def for_python_markdown(text: str, destination_of: Callable[[str], str]) -> str:
    """Return Markdown for a page, with no HTML. `destination_of` says where each link is to lead."""

    def rewrite(escape: re.Match[str]) -> str:
        character = escape["character"]
        return f"&#{ord(character)};" if character in _UNKNOWN_TO_PYTHON_MARKDOWN else escape[0]

    text = _without_html(scanner.replace_escapes(text, rewrite), bracket="&lt;")
    return scanner.rewrite_links(text, destination_of)


def for_agents(text: str, destination_of: Callable[[str], str]) -> str:
    """Return CommonMark with no HTML. `destination_of` says where each link is to lead."""
    text = to_commonmark(_without_html(text, bracket="\\<"))
    return _without_needless_escapes(scanner.rewrite_links(text, destination_of))


def _without_html(text: str, bracket: str) -> str:
    """Make a bare <id> or a <script> text, by putting `bracket` in the place of its `<`."""

    def escape_tags(part: str) -> str:
        return _HTML_START.sub(lambda found: found["allowed"] or bracket, part)

    return scanner.outside_code(text, escape_tags)


def _without_needless_escapes(text: str) -> str:
    """Keep only the escapes that CommonMark needs, because an agent reads the Markdown as it is."""
    if "\\" not in text:
        return text
    # A single one of these has nothing to pair with.
    harmless = _PLAIN_IN_COMMONMARK + "".join(mark for mark in "*_~`" if text.count(mark) == 1)
    if "](" not in text and "]:" not in text:
        harmless += "["

    def rewrite(escape: re.Match[str]) -> str:
        return escape[0] if _is_needed(escape, harmless) else escape["character"]

    return scanner.replace_escapes(text, rewrite)


def _is_needed(escape: re.Match[str], harmless: str) -> bool:
    character = escape["character"]
    text = escape.string
    following = text[escape.end() : escape.end() + 1]
    if character == "\\":
        return not (following.isalnum() or following == " ")
    if character == "!":
        return following in ("[", "")
    if character not in harmless:
        return True
    line_start = text.rfind("\n", 0, escape.start()) + 1
    starts_line = _BEFORE_BLOCK.fullmatch(text, line_start, escape.start())
    return bool(starts_line and _BLOCK_START.match(text, escape.start("character")))


def to_commonmark(text: str) -> str:
    """Replace MkDocs' extensions with CommonMark.

    An admonition becomes a quotation, a tab gets a bold label, a fence's title becomes a line above it, and attribute
    lists are removed. The blocks of `pymdownx.blocks` are treated like admonitions and tabs.
    """
    text = prose.with_spaced_headings(text)
    if 'title="' in text:
        text = "".join(_move_fence_titles(text))
    if "{" in text:
        text = scanner.outside_code(text, lambda part: _ATTRIBUTE_LIST.sub("", part))
    return _flatten(text, _MAX_CONTAINER_DEPTH)


def _move_fence_titles(text: str) -> Iterator[str]:
    for kind, line in scanner.lines(text):
        titled = _FENCE_WITH_TITLE.match(line) if kind is Kind.FENCE else None
        if titled:
            yield f"{titled['indent']}{escape_text(titled['title'])}:\n\n"
            yield f"{titled['indent']}{titled['fence']}\n"
        else:
            yield line


def _flatten(text: str, depth_left: int) -> str:
    """Rewrite the admonitions, tabs and blocks. Each kind may stand inside any other."""
    if depth_left and "///" in text:
        text = _flatten_slash_blocks(text, depth_left)
    if depth_left and _CONTAINER_MARKER.search(text):
        text = _flatten_admonitions_and_tabs(text, depth_left)
    return text


def _flatten_admonitions_and_tabs(text: str, depth_left: int) -> str:
    remaining = deque(scanner.lines(text))
    written = []
    while remaining:
        line = remaining.popleft()
        start = _ADMONITION_OR_TAB.match(line.text.rstrip())
        if line.is_fenced or start is None or not (start["kind"] or start["title"]):
            written.append(line.text)
            continue
        body = _take_indented_body(remaining, start["indent"])
        container = _Container(start["indent"], start["kind"], start["title"], body)
        written.append(_container_as_commonmark(container, depth_left))
    return "".join(written).rstrip("\n")


def _take_indented_body(remaining: deque[Stretch], prefix: str) -> str:
    """Remove a container's lines from `remaining`, and return them without their indent."""
    indent_or_blank = re.compile(rf"{prefix}(?:    |\t)|[ \t]*(?=\n)")
    body = []
    while remaining and (indent := indent_or_blank.match(remaining[0].text)):
        body.append(remaining.popleft().text[indent.end() :])
    return "".join(body).strip("\n")


def _flatten_slash_blocks(text: str, depth_left: int) -> str:
    written = ""
    follows_block = False
    for part in _split_at_slash_blocks(text):
        if isinstance(part, _Container):
            # A block may start in the middle of a paragraph.
            if written and not written.endswith("\n\n") and not follows_block:
                written += part.prefix.rstrip() + "\n"
            written += _container_as_commonmark(part, depth_left)
        elif part.strip() or not follows_block:
            written += part
        follows_block = isinstance(part, _Container)
    return written.rstrip("\n")


def _split_at_slash_blocks(text: str) -> Iterator[str | _Container]:
    """Yield the outermost blocks, and each line outside them. A block that is never closed counts as text."""
    lines = list(scanner.lines(text))
    markers = {}
    for number, line in enumerate(lines):
        # In code, /// starts a comment.
        if line.kind is Kind.PROSE and (marker := _SLASH_MARKER.fullmatch(line.text.rstrip())):
            markers[number] = marker
    ends = _closing_lines(markers)
    number = 0
    while number < len(lines):
        if number in ends:
            inside = [line.text for line in lines[number + 1 : ends[number]]]
            yield _read_slash_block(markers[number], inside)
            number = ends[number]
        else:
            yield lines[number].text
        number += 1


def _closing_lines(markers: dict[int, re.Match[str]]) -> dict[int, int]:
    """Map the number of each opening line to that of its closing line, which has as many slashes."""
    open_by_slashes: dict[str, list[int]] = {}
    ends = {}
    for number, marker in markers.items():
        still_open = open_by_slashes.setdefault(marker["slashes"], [])
        if marker["name"]:
            still_open.append(number)
        elif still_open:
            ends[still_open.pop()] = number
    return ends


def _read_slash_block(opening: re.Match[str], lines: Sequence[str]) -> _Container:
    prefix = opening["prefix"]
    lines = [_without_prefix(line, prefix) for line in lines]
    name = opening["name"].lower()
    kind = name
    # The options are indented YAML, directly under the opening line.
    while lines and _OPTION.match(lines[0]):
        type_option = _TYPE_OPTION.match(lines.pop(0))
        if type_option:
            kind = type_option["type"]
    body = "".join(lines).strip("\n")
    title = opening["argument"]
    if _WITHOUT_A_LABEL.fullmatch(name):
        return _Container(prefix, None, None, body)
    if name == "tab":
        return _Container(prefix, None, title, body)
    if kind == "admonition":
        kind = "note"
    return _Container(prefix, kind, title, body)


def _without_prefix(line: str, prefix: str) -> str:
    # An empty line lacks the prefix's last spaces.
    if line.rstrip() == prefix.rstrip():
        return "\n"
    return line.removeprefix(prefix)


def _container_as_commonmark(container: _Container, depth_left: int) -> str:
    prefix = container.prefix
    if container.kind:
        prefix += "> "
    text = _flatten(container.body, depth_left - 1)
    label = _container_label(container)
    if label:
        text = f"**{label}**\n\n{text}"
    written = [prefix + line if line else prefix.rstrip() for line in text.rstrip("\n").split("\n")]
    empty_line = container.prefix.rstrip()
    return "\n".join([*written, empty_line]) + "\n"


def _container_label(container: _Container) -> str:
    kind = (container.kind or "").capitalize()
    if kind and container.title and container.title != kind:
        return f"{kind}: {container.title}"
    return container.title or kind
