"""Writes other people's text as Markdown that stays text, whichever extensions and plugins a site has.

It uses CommonMark's backslash escapes, and only where some extension could act, so that a draft is easy to edit.
`catalog.escapes` adapts them to each output.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

from refusals.catalog.prose import without_comments
from refusals.render.markdown.commonmark import fenced

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_MARKUP = re.compile(
    r"""
      [\\`*\[~^$]
    | \](?=\()                      # The middle of a link.
    | (?<![^\W_])_ | _(?![^\W_])    # An underscore that is not inside a word.
    | <(?!\s) | &(?=\#|\w+;)        # A tag, or an entity.
    | (?<![ ])\{ | \{(?!\w+\})      # An attribute list or a macro, but not a {placeholder} after a word.
    | (?<=\{)[-+=>%\#]              # CriticMarkup and macros, which do not see the backslash before the brace.
    | (?P<twice>[-+=])(?=(?P=twice))  # A dash or a snippet, ++keys++ and ==marks==.
    | :(?=[\w+-]+:)                 # An emoji.
    """,
    re.VERBOSE,
)
# Matches up to the character that would start a block: a heading, a list, a quotation, a table or an admonition.
_BLOCK_START = re.compile(
    r"""
    ^[ \t]*
    (?: (?=[-+\#>=:!?/|{])
      | \d+ (?=[.)](?:\s|$))
      | (?:[A-Za-z]|[ivxlcdm]+|[IVXLCDM]+) (?=[.)][ \t])  # FancyLists counts in letters too.
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_CODE_SPAN = re.compile(r"(?<![`\\])`([^`\s](?:[^`\n]*[^`\s\\])?)(?<!\\)`(?!`)")
# Snippets, CriticMarkup and macros act inside code too. The start is InlineHilite's choice of a language.
# After "&#", Python-Markdown loses its place, and may take a tag in later code for HTML.
_ACTIVE_IN_CODE = re.compile(r"8<-|\{[-+=~>%#{]|&#|\A(?:#!|:::)")
_BLANK_LINES = re.compile(r"\n\s*\n")
_LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_WEB_ADDRESS = re.compile("https?://|mailto:")


def escape_plain_text(text: str) -> str:
    """Return Markdown that reads as `text`. Only `code` in backticks and simple lists keep their meaning."""
    blocks: list[str] = []
    for paragraph in _BLANK_LINES.split(text.strip()):
        lines = [_plain_line(line.rstrip()) for line in paragraph.strip().split("\n")]
        blocks.append(_paragraph(lines, blocks))
    return "\n\n".join(blocks)


def escape_markdown(markdown: str) -> str:
    """Return Markdown that keeps only emphasis, code, simple lists and links to the web. The rest becomes text."""
    # Only Markdown should pay for these imports.
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    blocks: list[str] = []
    for block in _blocks(SyntaxTreeNode(parser.parse(without_comments(markdown)))):
        blocks.append(block if isinstance(block, str) else _paragraph(block, blocks))
    return "\n\n".join(filter(None, blocks))


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _plain_line(line: str) -> str:
    written = ""
    # `split` puts the inside of each code span at an odd position.
    for position, part in enumerate(_CODE_SPAN.split(line)):
        if position % 2 == 0:
            written += _escape(part)
        elif _ACTIVE_IN_CODE.search(part):
            written += _escape(f"`{part}`")
        else:
            written += f"`{part}`"
    return written


def _paragraph(lines: list[str], earlier_blocks: list[str]) -> str:
    """Join lines whose words are escaped, so that none starts a block. A list stays one if its numbers would."""
    # Two lists in a row would become one, with other numbers.
    follows_list = bool(earlier_blocks) and earlier_blocks[-1].startswith(("- ", "1. "))
    for markers in (["- "] * len(lines), [f"{number}. " for number in range(1, len(lines) + 1)]):
        if not follows_list and all(map(str.startswith, lines, markers)):
            items = [line.removeprefix(marker).lstrip() for line, marker in zip(lines, markers, strict=True)]
            return "\n".join(marker + _no_block(item) for marker, item in zip(markers, items, strict=True))
    return _no_block("\n".join(lines))


def _no_block(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", text)


def _blocks(parent: "SyntaxTreeNode") -> Iterator[str | list[str]]:
    """Yield fenced code as text, and each paragraph as its lines. Nothing is nested: there, a fence may be no code."""
    for node in parent.children:
        if node.type == "inline":
            yield _lines(_inline(node))
        elif node.type in ("fence", "code_block"):
            yield _code_block(node.content, node.info)
        elif node.type in ("bullet_list", "ordered_list"):
            yield from _list(node)
        elif node.type == "table":
            rows = [row for part in node.children for row in part.children]
            yield ["- " + " | ".join(" ".join(_lines(_inline(cell))) for cell in row.children) for row in rows]
        else:
            yield from _blocks(node)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _list(node: "SyntaxTreeNode") -> Iterator[str | list[str]]:
    """Each item's first paragraph is one line of the list. Whatever else it holds interrupts the list."""
    lines: list[str] = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        blocks = list(_blocks(item))
        words = blocks.pop(0) if blocks and isinstance(blocks[0], list) else []
        marker = "-" if node.type == "bullet_list" else f"{number}."
        lines.append(" ".join([marker, *words]))
        if blocks:
            yield lines
            yield from blocks
            lines = []
    if lines:
        yield lines


def _code_block(code: str, language: str) -> str:
    from pygments.lexers import find_lexer_class_by_name

    if _ACTIVE_IN_CODE.search("\n" + code):
        return "\n\n".join(_no_block(_escape(part.strip())) for part in _BLANK_LINES.split(code.strip()))
    try:
        find_lexer_class_by_name(language)
    except ValueError:
        # A site may run a block of another kind, such as a diagram.
        language = "text"
    return fenced(code, language)


def _inline(parent: "SyntaxTreeNode") -> str:
    written = ""
    for node in parent.children:
        if node.type == "text":
            written += _escape(_LINE_BREAK_TAG.sub("\n", node.content.replace("\r", " ")))
        elif node.type in ("softbreak", "hardbreak"):
            written += "\n"
        elif node.type == "code_inline":
            code = f"`{node.content.strip()}`"
            written += _escape(code) if written.endswith(("`", "\\")) else _plain_line(code)
        elif node.type in ("em", "strong"):
            stars = "*" * len(node.markup)
            written += stars + _inline(node) + stars
        elif node.type in ("link", "image"):
            # After an exclamation mark, a link would be an image.
            written = re.sub("!$", r"\\!", written) + _link(node)
        else:
            written += _inline(node)
    return written


def _link(node: "SyntaxTreeNode") -> str:
    """An image would be fetched from another server, and a relative link led somewhere on another site."""
    words = _inline(node)
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    if node.markup == "autolink":
        return words
    if node.type == "link" and _WEB_ADDRESS.match(address) and words.strip() and not {"[", "]"} & set(words):
        written = f"[{words}]({quote(address, safe='%/:?#=&@+,;')})"
    else:
        written = f"{words} ({_escape(address)})"
    if node.attrs.get("title"):
        written += f" ({_escape(str(node.attrs['title']))})"
    return written
