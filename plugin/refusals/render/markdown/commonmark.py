"""Writes text into Markdown so that it stays text, and turns a site's Markdown into plain CommonMark.

This uses patterns and not markdown-it-py: each change is a small edit of the source, which a parser cannot write back,
and `refusals guide` would have to wait for the import.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache

from refusals.catalog import prose
from refusals.model.diagnostics import visible
from refusals.render.markdown.scan import ContainerStart, container_start
from refusals.render.markdown.slash_blocks import SlashBlock, split_at_blocks

CODE_SPAN = re.compile(r"(?<!`)`(?P<code>[^`\n]+)`(?!`)")

_NEEDS_BACKSLASH = re.compile(
    r"""
    (?=[\\`*\[\]~<&_#>+=-])             # This look-ahead only makes it quick.
    (?: [\\`*\[\]~]
      | <(?=\S)                         # A tag.
      | &(?=\#?\w+;)                    # An entity.
      | (?<![^\W_])_ | _(?![^\W_])      # An underscore that is not inside a word.
      | \#(?=\#*$)                      # The end of a heading.
      | ^[#>+=-]                        # The start of a heading, a quotation or a list.
    )
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(?P<number>\d+)(?P<punctuation>[.)])(?= |$)")
_BACKTICKS = re.compile("`+")
_START_OF_FURTHER_LINE = re.compile(r"\n(?=[^\n])")

_MARKUP_IN_HEADING = re.compile(
    r"""
    (?P<code_span>`[^`]+`)
    | !?\[(?P<link_text>[^\]]+)\]\([^)]*\)
    | (?P<stars>\*\*?)(?P<emphasized>[^\s*](?:[^*]*[^\s*])?)(?P=stars)
    """,
    re.VERBOSE,
)
_ANY_MARKUP = re.compile(
    r"""
    \\(?P<escaped>[!-/:-@\[-`{-~])
    | !?\[(?P<link_text>[^\]\n]*)\]\([^)\n]*\)
    | `+(?P<code>[^`\n]+)`+
    | \*\*
    | \{:?[ ]*\#[^}\n]*\}                 # A heading's {#id}.
    | ^[ ]*(?:\#+|!!!|===|```)\S*[ ]      # The start of a heading, an admonition, a tab or a fence.
    | ^[ ]*/{3,}[ ]*[\w-]*[ ]*(?:\||$)    # The start or the end of a block of pymdownx.blocks.
    """,
    re.MULTILINE | re.VERBOSE,
)

_FENCE_WITH_TITLE = re.compile(r'(?P<indent> *)(?P<fence>(?:```+|~~~+) ?[\w+-]*) .*?\btitle="(?P<title>[^"]+)"')
# Such as `{ .button }` after a link, or `{#id}` at the end of a line.
_ATTRIBUTE_LIST = re.compile(r"(?:(?<=\))|(?<=\S) +(?=\{[^}\n]*\}$))\{:? *(?:[.#][\w-]|\w+=)[^}\n]*\}", re.MULTILINE)
_CONTAINER_MARKER = re.compile(r"!!!|\?\?\?|===")
_MAX_CONTAINER_DEPTH = 8


def one_line(text: str) -> str:
    """Join the lines with spaces, and spell out control characters."""
    lines = map(str.strip, text.split("\n"))
    return visible(" ".join([line for line in lines if line]))


def escape_text(text: str) -> str:
    """Write plain text as one line of Markdown that reads as it was written."""
    return _escape(one_line(text))


def _escape(line: str) -> str:
    line = _NEEDS_BACKSLASH.sub(r"\\\g<0>", line)
    return _LIST_NUMBER.sub(r"\g<number>\\\g<punctuation>", line)


@lru_cache(maxsize=256)
def escape_outside_code(text: str) -> str:
    """Write plain text as `escaped` does, except that `code` stays code."""
    markdown = ""
    # `split` puts the inside of each code span at an odd position.
    for position, part in enumerate(CODE_SPAN.split(one_line(text))):
        if position % 2:
            markdown += f"`{part}`"
        else:
            markdown += _escape(part)
    return markdown


def code(text: str) -> str:
    """Write any text as a code span."""
    text = one_line(text)
    if "`" not in text:
        return f"`{text}`"
    backticks = "`" * (_most_backticks_in_a_row(text) + 1)
    return f"{backticks} {text} {backticks}"


def fenced(text: str, language: str = "text") -> str:
    """Write any text as a fenced block of code."""
    fence = "`" * max(3, _most_backticks_in_a_row(text) + 1)
    return "\n".join([fence + language, text.removesuffix("\n"), fence])


def _most_backticks_in_a_row(text: str) -> int:
    if "`" not in text:
        return 0
    return max(map(len, _BACKTICKS.findall(text)))


def markdown_list(items: Sequence[str], *, ordered: bool = False) -> str:
    """Write a list that CommonMark and Python-Markdown read alike. A single item gets no bullet."""
    if len(items) == 1 and not ordered:
        return items[0]
    has_long_items = any("\n" in item for item in items)
    written = []
    for number, item in enumerate(items, 1):
        marker = f"{number}." if ordered else "-"
        if has_long_items:
            # Python-Markdown needs an indent of four, and CommonMark needs it to match the first line.
            marker = marker.ljust(3)
            item = _START_OF_FURTHER_LINE.sub("\n    ", item)
        written.append(f"{marker} {item}")
    separator = "\n\n" if has_long_items else "\n"
    return separator.join(written)


def heading_words(markdown: str) -> str:
    """Turn a Markdown heading into text for `sentence`: its words and its code, without links or emphasis."""
    # Each pass removes one level, such as the emphasis around a link.
    while True:
        simpler = _MARKUP_IN_HEADING.sub(_words_of_heading_markup, markdown)
        if simpler == markdown:
            return markdown
        markdown = simpler


def _words_of_heading_markup(found: re.Match[str]) -> str:
    return found["code_span"] or found["link_text"] or found["emphasized"]


def plain_text(markdown: str) -> str:
    """Remove most markup. The result is good enough for a list or a search index."""
    return _ANY_MARKUP.sub(lambda found: found["link_text"] or found["code"] or found["escaped"] or "", markdown)


def to_commonmark(text: str) -> str:
    """Replace MkDocs' extensions with CommonMark.

    An admonition becomes a quotation, a tab gets a bold label, a fence's title becomes a line above it, and attribute
    lists are removed. The blocks of `pymdownx.blocks` are treated like admonitions and tabs.
    """
    text = prose.with_spaced_headings(text)
    if 'title="' in text:
        text = "".join(_move_fence_titles(text))
    if "{" in text:
        text = prose.outside_code(text, lambda part: _ATTRIBUTE_LIST.sub("", part))
    return _flatten(text, _MAX_CONTAINER_DEPTH)


def _flatten(text: str, depth_left: int) -> str:
    """Rewrite the admonitions, tabs and blocks. Each kind may stand inside any other."""
    if depth_left and "///" in text:
        text = _flatten_slash_blocks(text, depth_left)
    if depth_left and _CONTAINER_MARKER.search(text):
        text = _flatten_containers(text, depth_left)
    return text


def _flatten_slash_blocks(text: str, depth_left: int) -> str:
    written = ""
    follows_block = False
    for part in split_at_blocks(text):
        if isinstance(part, SlashBlock):
            # A block may start in the middle of a paragraph.
            if written and not written.endswith("\n\n") and not follows_block:
                written += part.prefix.rstrip() + "\n"
            start = ContainerStart(part.prefix, part.kind, part.title)
            written += _container_as_commonmark(start, _flatten(part.body, depth_left - 1))
        elif part.strip() or not follows_block:
            written += part
        follows_block = isinstance(part, SlashBlock)
    return written.rstrip("\n")


def _move_fence_titles(text: str) -> Iterator[str]:
    was_in_fence = False
    for line, in_fence in prose.lines(text):
        opens_fence = in_fence and not was_in_fence
        was_in_fence = in_fence
        titled = _FENCE_WITH_TITLE.match(line) if opens_fence else None
        if titled:
            yield f"{titled['indent']}{escape_text(titled['title'])}:\n\n"
            yield f"{titled['indent']}{titled['fence']}\n"
        else:
            yield line


def _flatten_containers(text: str, depth_left: int) -> str:
    """Rewrite each admonition and tab, and those inside it."""
    remaining: deque[tuple[str, bool]] = deque(prose.lines(text))
    written = []
    while remaining:
        line, in_fence = remaining.popleft()
        start = None
        if not in_fence:
            start = container_start(line.rstrip())
        if start is None:
            written.append(line)
            continue
        body = _take_container_body(remaining, start)
        written.append(_container_as_commonmark(start, _flatten(body, depth_left - 1)))
    return "".join(written).rstrip("\n")


def _take_container_body(remaining: deque[tuple[str, bool]], start: ContainerStart) -> str:
    """Remove the container's lines from `remaining`, and return them without their indent."""
    indent_or_blank = re.compile(rf"{start.indent}(?:    |\t)|[ \t]*(?=\n)")
    body = []
    while remaining:
        line, _ = remaining[0]
        indent = indent_or_blank.match(line)
        if indent is None:
            break
        body.append(line[indent.end() :])
        remaining.popleft()
    return "".join(body).strip("\n")


def _container_as_commonmark(start: ContainerStart, body: str) -> str:
    prefix = start.indent
    if start.kind:
        prefix += "> "
    text = body
    label = _container_label(start)
    if label:
        text = f"**{label}**\n\n{body}"
    written = []
    for line in text.rstrip("\n").split("\n"):
        if line:
            written.append(prefix + line)
        else:
            written.append(prefix.rstrip())
    empty_line = start.indent.rstrip()
    return "\n".join([*written, empty_line]) + "\n"


def _container_label(start: ContainerStart) -> str:
    kind = (start.kind or "").capitalize()
    if kind and start.title and start.title != kind:
        return f"{kind}: {start.title}"
    return start.title or kind
