"""Writes an example's file as HTML: coloured by its type, a numbered line at a time, with some lines marked."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from html import escape
from pathlib import PurePosixPath
from typing import Any

from markupsafe import Markup

# Each kind of Pygments token that has a colour, with its class in assets/example.css. The first that fits is used.
_CLASSES = {
    "Token.Comment.Preproc": "rf-v",
    "Token.Comment": "rf-m",
    "Token.Keyword.Constant": "rf-n",
    "Token.Keyword": "rf-v",
    "Token.Operator.Word": "rf-v",
    "Token.Literal.Number": "rf-n",
    "Token.Literal.String": "rf-s",
    "Token.Name.Tag": "rf-k",
    "Token.Name.Attribute": "rf-k",
    "Token.Name.Builtin": "rf-k",
    "Token.Name.Class": "rf-k",
    "Token.Name.Function": "rf-k",
    "Token.Generic.Heading": "rf-c",
    "Token.Generic.Subheading": "rf-c",
}
# What may come before a file's name: not the rest of another path, but the example's own folder.
_BEFORE_NAME = r"(?:(?<![\w./\\-])(?:\.[/\\])?|\$\{tmp\}[/\\](?:\.[/\\])?)"
# `a.c:3:5`, `a.ts(3,5)`, `"a.py", line 3`, `a.sh: line 3`, `a.tf line 3` and `a.php on line 3`.
_LINE_AFTER_NAME = r"""(?::|\(|["'`]?[,:]? (?:on |at )?line )(\d{1,9})\b"""


def pointed_lines(name: str, reply_text: str) -> frozenset[int]:
    """Return the numbers of the lines of a file that a reply points at."""
    path = PurePosixPath(name)
    if path.name not in reply_text:
        return frozenset()
    any_separator = r"[/\\]".join(map(re.escape, path.parts))
    return frozenset(map(int, re.findall(_BEFORE_NAME + any_separator + _LINE_AFTER_NAME, reply_text)))


# An executor's files are on every page.
@lru_cache(maxsize=256)
def file_html(name: str, text: str, marked: frozenset[int]) -> Markup:
    """Write a file with an element for each line. The style sheet draws the numbers, so they are never copied."""
    lines = [""]
    for css_class, token in _tokens(name, text):
        for position, piece in enumerate(token.split("\n")):
            if position:
                lines[-1] += "\n"
                lines.append("")
            lines[-1] += _span(css_class, piece)
    if not lines[-1]:
        lines.pop()
    html = ""
    for number, line in enumerate(lines, 1):
        tag = "mark" if number in marked else "span"
        html += f'<{tag} class="rf-line">{line}</{tag}>'
    return Markup(html)


def _span(css_class: str | None, text: str) -> str:
    html = escape(text, quote=False)
    if css_class and text.strip():
        return f'<span class="{css_class}">{html}</span>'
    return html


def _tokens(name: str, text: str) -> Iterator[tuple[str | None, str]]:
    path = PurePosixPath(name)
    # Finding a lexer takes milliseconds, so all files with one suffix share the search.
    lexer = _lexer_for(f"file{path.suffix}" if path.suffix else path.name)
    tokens = []
    if lexer is not None:
        tokens = [(_class_of(kind), token) for _, kind, token in lexer.get_tokens_unprocessed(text)]
    # Some lexers drop or change characters, and what is copied must be the file.
    if "".join(token for _, token in tokens) == text:
        yield from tokens
    else:
        yield None, text


@cache
def _lexer_for(file_name: str) -> Any:
    # Most catalogs show no file, and so never wait for this import.
    from pygments.lexers import find_lexer_class_for_filename

    lexer_class = find_lexer_class_for_filename(file_name)
    if lexer_class is None:
        return None
    return lexer_class()


@cache
def _class_of(kind: object) -> str | None:
    for prefix, css_class in _CLASSES.items():
        if str(kind).startswith(prefix):
            return css_class
    return None
