"""Writes text into Markdown so that it stays text, and reduces an author's Markdown to its words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from refusals.catalog import markdown_scanner as scanner
from refusals.model.diagnostics import visible

# The one mark that has a meaning in plain text, such as a title.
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

_EMPHASIS = re.compile(r"(?P<stars>\*\*?)(?P<words>[^\s*](?:[^*]*[^\s*])?)(?P=stars)")
_MARKS_IN_PROSE = re.compile(
    r"""
    \*\*
    | \{:?[ ]*\#[^}\n]*\}               # A heading's {#id}.
    | ^[ ]*(?:\#+|!!!|===)\S*[ ]        # The start of a heading, an admonition or a tab.
    | ^[ ]*/{3,}[ ]*[\w-]*[ ]*(?:\||$)  # The start or the end of a block of pymdownx.blocks.
    """,
    re.MULTILINE | re.VERBOSE,
)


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
    """Turn a Markdown heading into plain text: its words and its code, without links or emphasis."""
    # Each pass removes one level, such as the emphasis around a link.
    while True:
        simpler = scanner.replace_links(markdown, _words_of_link)
        simpler = scanner.remove(_EMPHASIS, simpler, keep="words")
        if simpler == markdown:
            return markdown
        markdown = simpler


def plain_text(markdown: str) -> str:
    """Remove most markup. The result is good enough for a list or a search index."""
    text = scanner.remove(_MARKS_IN_PROSE, scanner.replace_links(markdown, _words_of_link))
    return "".join([stretch.content for stretch in scanner.stretches(text)])


def _words_of_link(link: scanner.Link) -> str:
    if not (link.destination and link.words):
        return link.text
    # An image may stand inside a link.
    return scanner.replace_links(link.words, _words_of_link)
