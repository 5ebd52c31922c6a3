"""Turns calls, replies and files into coloured HTML, with marks on what a fix changed and what a refusal points at.

Each is first split into `CodeSpan`s, and only the last step writes HTML. Pygments is slow, so it reads only files.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import PurePosixPath
from typing import Any

from markupsafe import Markup
from msgspec import UNSET, Struct

from refusals.catalog.variables import VARIABLE
from refusals.model.diagnostics import visible
from refusals.render.code_blocks import CodeBlock, indented_json, readable
from refusals.util.word_diff import align

# The classes that assets/example.css colours.
_COMMAND_CLASS = "rf-c"
_COMMENT_CLASS = "rf-m"
_VARIABLE_CLASS = "rf-v"
_JSON_CLASSES = {"key": "rf-k", "literal": "rf-n"}

_FIRST_COMMENTS = re.compile(r"(?:(?:#|//) .*\n)+")
_FIRST_WORD = re.compile(r"[\w./-]+")
_JSON_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_JSON_TOKEN = re.compile(
    rf"""
    (?P<key>{_JSON_STRING})(?=:[ ])
    | {_JSON_STRING} | ".*  # Any other string, even one that was cut short, hides the numbers in it.
    | (?P<literal>-?\d[\d.eE+-]*|true|false|null)(?=,?$|,[ ]|[\]}}])
    """,
    re.MULTILINE | re.VERBOSE,
)
# In indented JSON: an object or a list of up to eight lines, with no other one open inside it.
_INNERMOST_CONTAINER = re.compile(r"(?P<open>[\[{])\n(?P<lines>(?:[^\n]{0,120}[^\[{\n]\n){1,8}?) *(?P<close>[\]}])")
_MAX_INLINE_LENGTH = 36

# The units in which two calls are compared: a backslash escape, a word, white space, or any other character.
_COMPARED_UNIT = re.compile(r"\\[^<>&]|[\w-]+(?:\.[\w-]+)*|\s+|.")
_LETTER_DIGIT_OR_OPERATOR = re.compile(r"[^\W_]|[<>&]")

# Each kind of Pygments token that has a colour, with its class in assets/example.css. The first that fits is used.
_TOKEN_CLASSES = {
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


class CodeSpan(Struct, frozen=True):
    """A piece of code in one colour. Plain text has no `css_class`."""

    text: str
    css_class: str | None = None


def call_html(block: CodeBlock, known_variables: Collection[str]) -> Markup:
    """Write a call as HTML. It is never shortened, because it is there to be copied."""
    return _html(_call_spans(block, known_variables))


def reply_html(block: CodeBlock) -> Markup:
    """Write a reply as HTML, shortened if it is long."""
    if block.data is UNSET:
        return _html([CodeSpan(readable(block.text))])
    head = CodeSpan(visible(block.text))
    body = _json_spans(readable(indented_json(block.data, 2)))
    return _html([head, *body])


def compared_calls_html(old: CodeBlock, new: CodeBlock, known_variables: Collection[str]) -> tuple[Markup, Markup]:
    """Write two calls as HTML, with what only one of them has in <del> or <ins>. White space does not count."""
    old_units = _split_into_units(_call_spans(old, known_variables))
    new_units = _split_into_units(_call_spans(new, known_variables))
    removed, added = _changed_positions(old_units, new_units)
    return _marked_html(old_units, removed, "del"), _marked_html(new_units, added, "ins")


def _call_spans(block: CodeBlock, known_variables: Collection[str]) -> list[CodeSpan]:
    text = visible(block.text)
    spans = []
    if comments := _FIRST_COMMENTS.match(text):
        spans.append(CodeSpan(comments[0], _COMMENT_CLASS))
        text = text[comments.end() :]
    first_word = _FIRST_WORD.match(text)
    if first_word:
        spans.append(CodeSpan(first_word[0], _COMMAND_CLASS))
        text = text[first_word.end() :]
    spans.append(CodeSpan(text))
    if block.data is not UNSET:
        spans += _json_spans(visible(indented_json(block.data, 2)))
    if not known_variables:
        return spans
    with_variables: list[CodeSpan] = []
    for span in spans:
        with_variables += _split_at_variables(span, known_variables)
    return with_variables


def _split_at_variables(span: CodeSpan, known_variables: Collection[str]) -> Iterator[CodeSpan]:
    # This passes over JSON keys, in which no variable is replaced.
    if span.css_class:
        yield span
        return
    position = 0
    for variable in VARIABLE.finditer(span.text):
        if variable[1] in known_variables:
            yield CodeSpan(span.text[position : variable.start()])
            yield CodeSpan(variable[0], _VARIABLE_CLASS)
            position = variable.end()
    yield CodeSpan(span.text[position:])


def _json_spans(indented: str) -> list[CodeSpan]:
    """Colour the keys, numbers, booleans and nulls. The JSON may have been cut short, so no parser can read it."""
    text = _INNERMOST_CONTAINER.sub(_inline_if_short, indented)
    spans = []
    position = 0
    for token in _JSON_TOKEN.finditer(text):
        if token.lastgroup:
            spans.append(CodeSpan(text[position : token.start()]))
            spans.append(CodeSpan(token[0], _JSON_CLASSES[token.lastgroup]))
            position = token.end()
    spans.append(CodeSpan(text[position:]))
    return spans


def _inline_if_short(container: re.Match[str]) -> str:
    lines = container["lines"].removesuffix("\n").split("\n")
    inside = " ".join(line.strip(" ") for line in lines)
    if len(escape(inside, quote=False)) > _MAX_INLINE_LENGTH:
        return container[0]
    return container["open"] + inside + container["close"]


def _split_into_units(spans: Sequence[CodeSpan]) -> list[CodeSpan]:
    """A coloured span is one unit, so that a mark never starts or ends inside it."""
    units = []
    for span in spans:
        if span.css_class:
            units.append(span)
        else:
            units.extend(map(CodeSpan, _COMPARED_UNIT.findall(span.text)))
    return units


def _changed_positions(old: list[CodeSpan], new: list[CodeSpan]) -> tuple[set[int], set[int]]:
    """Return the positions of the units that only `old` has, and of those that only `new` has."""
    old_positions = _non_blank_positions(old)
    new_positions = _non_blank_positions(new)
    old_words = [old[position] for position in old_positions]
    new_words = [new[position] for position in new_positions]
    parts = align(old_words, new_words)
    removed: set[int] = set()
    added: set[int] = set()
    for index, part in enumerate(parts):
        # Punctuation alone between two changes is not worth showing as unchanged.
        is_between = 0 < index < len(parts) - 1
        if not part.is_same or (is_between and all(map(_is_punctuation, old_words[part.old]))):
            removed.update(old_positions[part.old])
            added.update(new_positions[part.new])
    return removed, added


def _non_blank_positions(units: list[CodeSpan]) -> list[int]:
    return [position for position, unit in enumerate(units) if not unit.text.isspace()]


def _is_punctuation(unit: CodeSpan) -> bool:
    return not unit.css_class and not _LETTER_DIGIT_OR_OPERATOR.search(unit.text)


def _marked_html(units: list[CodeSpan], changed: set[int], tag: str) -> Markup:
    """Write the units as HTML, with each run of changed ones inside `tag`."""
    marked = set(changed)
    for position in changed:
        # One space between two changes joins them.
        if position + 2 in changed and units[position + 1].text == " ":
            marked.add(position + 1)
    pieces = list(map(_span_html, units))
    for position in marked:
        if position - 1 not in marked:
            pieces[position] = f"<{tag}>{pieces[position]}"
        if position + 1 not in marked:
            pieces[position] += f"</{tag}>"
    return Markup("".join(pieces))


def _html(spans: Sequence[CodeSpan]) -> Markup:
    return Markup("".join(map(_span_html, spans)))


def _span_html(span: CodeSpan) -> str:
    html = escape(span.text, quote=False)
    if span.css_class:
        return f'<span class="{span.css_class}">{html}</span>'
    return html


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
            lines[-1] += _span_html(CodeSpan(piece, css_class if piece.strip() else None))
    if not lines[-1]:
        lines.pop()
    html = ""
    for number, line in enumerate(lines, 1):
        tag = "mark" if number in marked else "span"
        html += f'<{tag} class="rf-line">{line}</{tag}>'
    return Markup(html)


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
    for prefix, css_class in _TOKEN_CLASSES.items():
        if str(kind).startswith(prefix):
            return css_class
    return None
