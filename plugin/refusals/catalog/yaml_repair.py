"""Reads YAML as people write it: finds the line that was meant where one does not parse, or where a # cuts it short.

Both are guesses, so they only word a diagnostic. A line that does not parse is always an error.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refusals.catalog.yaml_nodes import Node, YamlSyntaxError, compose
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.util.yaml_io import quoted

_MOST_REPAIRS = 20
_LONGEST_LINE = 2000
# How many lines above a line are searched for the indentation that it should have.
_NEARBY_LINES = 30

_MARKDOWN_FENCE = re.compile("^```")
_CONFLICT_MARKER = re.compile("^(<{7}|={7}|>{7})")
_SPECIAL_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000]")
_NO_SPACE_AFTER_COLON = re.compile(r"[\w-]+:[^\s/]")
# Causes that the parser's own words would not name.
_HIDDEN_CAUSES = {
    re.compile(r"^ *\t"): "a tab is used for indentation",
    _MARKDOWN_FENCE: "this is a Markdown fence, which is no part of the file",
    _CONFLICT_MARKER: "this is the marker of a merge conflict",
    re.compile(f"(^ *|:){_SPECIAL_SPACE.pattern}"): (
        "a no-break or other special space stands where a plain one is needed"
    ),
}
_KEY = r"""(?:[\w$./-]+|"[^"]*"|'[^']*')"""
# The indentation, the dashes and the key.
_BEFORE_VALUE = re.compile(rf"\s*(?:- +)*(?:{_KEY}: +)?")
_KEY_IN_BRACES = re.compile(rf"\s*{_KEY}:(?: +|(?=[,}}]))")
_QUOTED_TEXT = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")
# As in the Markdown link [Read](topic.a), which is no list.
_TEXT_AFTER_BRACKET = re.compile(r"\][^\s,\]}]")
_NEEDS_QUOTES = re.compile(r"[{}\[\],?]|: | #|^[#!%@`|>\"']|^[*&](?![\w-]+$)")
_ENDS_A_SENTENCE = re.compile(r"[.!?…\u3002\uff01\uff1f][\"')*_\u201d]*$")
_HASH_ON_A_WORD = re.compile(r"#[^\s#]")


class _Repair(NamedTuple):
    """The number of the line that is wrong, and what it should be. `new_line` is None if we cannot tell."""

    number: int
    new_line: str | None


def parse(text: str, file: str) -> tuple[Node | None, list[Finding]]:
    """Return the document, or None if it cannot be read, and the findings.

    A line that can be repaired is reported, and then read in its repaired form.
    """
    lines = text.split("\n")
    findings: list[Finding] = []
    for _ in range(_MOST_REPAIRS):
        try:
            node, duplicates = compose("\n".join(lines), file)
        except Problem as problem:
            return None, [*findings, *problem.findings]
        except YamlSyntaxError as failure:
            repair = _find_repair(lines, failure)
            findings.append(_syntax_finding(failure, repair, lines[repair.number - 1], Location(file, text)))
            if repair.new_line is None:
                break
            lines[repair.number - 1] = repair.new_line
        else:
            return node, findings + duplicates
    return None, findings


def _syntax_finding(failure: YamlSyntaxError, repair: _Repair, old_line: str, file: Location) -> Finding:
    if repair.number == failure.line:
        where = Location(file.file, file.text, repair.number, failure.column, width=1)
    else:
        where = Location(file.file, file.text, repair.number)
    reason = _hidden_cause(old_line) or failure.reason
    message = f"this is not the YAML that it looks like: {reason}"
    return error("yaml_syntax", where, message, _fix_for(old_line, repair.new_line))


def _hidden_cause(line: str) -> str | None:
    for pattern, cause in _HIDDEN_CAUSES.items():
        if pattern.search(line):
            return cause
    return None


def _fix_for(old_line: str, new_line: str | None) -> str:
    if new_line is None:
        return "check the indentation, brackets and quotes here, and put text with : # { or , in quotes."
    if new_line.strip() == old_line.strip():
        spaces = len(new_line) - len(new_line.lstrip())
        return f"indent it by {spaces} spaces, and write the line as:\n{new_line}"
    return f"write the line as:\n{new_line}"


def _find_repair(lines: list[str], failure: YamlSyntaxError) -> _Repair:
    """Find the line that is wrong, and a form of it with which parsing gets further."""
    error_line = min(failure.line, len(lines))
    while error_line > 1 and not lines[error_line - 1].strip():
        error_line -= 1
    context_line = min(failure.context_line or error_line, error_line)
    previous_line = max(error_line - 1, 1)
    suspects = list(dict.fromkeys([error_line, context_line, previous_line]))
    for number in suspects:
        if _MARKDOWN_FENCE.match(lines[number - 1]) or _CONFLICT_MARKER.match(lines[number - 1]):
            return _Repair(number, None)
    for number in suspects:
        new_line = _first_working_candidate(lines, number - 1, error_line)
        if new_line is not None:
            return _Repair(number, new_line)
    if failure.unclosed:
        return _Repair(context_line, None)
    return _Repair(error_line, None)


def _first_working_candidate(lines: list[str], index: int, error_line: int) -> str | None:
    if len(lines[index]) > _LONGEST_LINE:
        return None
    for candidate in dict.fromkeys(_candidates(lines, index)):
        repaired = [*lines[:index], candidate, *lines[index + 1 :]]
        if candidate != lines[index] and _parses_past(repaired, error_line):
            return candidate
    return None


def _parses_past(lines: list[str], number: int) -> bool:
    try:
        compose("\n".join(lines), "")
    except YamlSyntaxError as failure:
        # A bracket or quote that is left open on the repaired line only moves the error down.
        return failure.line > number and _parses(lines[:number])
    except Problem:
        return False
    return True


def _parses(lines: list[str]) -> bool:
    try:
        compose("\n".join(lines), "")
    except (YamlSyntaxError, Problem):
        return False
    return True


def _candidates(lines: list[str], index: int) -> Iterator[str]:
    """Yield the lines that the author may have meant, the most likely first."""
    line = _SPECIAL_SPACE.sub(" ", lines[index]).rstrip()
    content = line.lstrip()
    indent = line.removesuffix(content)
    for spaces in dict.fromkeys([indent.replace("\t", "  "), indent.replace("\t", "    ")]):
        yield spaces + content
        yield from _quoted_forms(spaces + content)
    if _NO_SPACE_AFTER_COLON.match(content):
        yield indent + content.replace(":", ": ", 1)
    # On a tie, the indentation of the keys just above comes first.
    for width in sorted(_indents_above(lines, index), key=lambda width: abs(width - len(indent))):
        yield " " * width + content


def _indents_above(lines: list[str], index: int) -> list[int]:
    """Return the columns at which the keys and the dashes of the lines above start, the nearest line first."""
    widths = []
    for line in reversed(lines[max(0, index - _NEARBY_LINES) : index]):
        if line.strip():
            widths.append(len(line) - len(line.lstrip(" -")))
            widths.append(len(line) - len(line.lstrip(" ")))
    return list(dict.fromkeys(widths))


class _Rewritten(NamedTuple):
    """A value with the quotes that it needs, and where it ends in the original text."""

    text: str
    end: int


def _quoted_forms(line: str) -> Iterator[str]:
    """Yield the line with its value quoted in each way that may be meant, the most likely first."""
    value = _BEFORE_VALUE.sub("", line, count=1)
    prefix = line.removesuffix(value)
    if not prefix.strip() or not value or _starts_block_text(value):
        return
    if _looks_like_collection(value):
        try:
            collection = _rewrite_value(value, 0, closer="")
        except (ValueError, RecursionError):
            return
        rest = value[collection.end :]
        if not rest.strip() or rest.lstrip().startswith("#"):
            yield prefix + collection.text + rest
            return
    first = value[0]
    if first in "\"'":
        if value.count(first) == 1:
            yield line + first
        elif value.endswith(first):
            yield prefix + quoted(value[1:-1])
    yield prefix + quoted(value)


def _starts_block_text(value: str) -> bool:
    """Tell whether the value is a header such as `|`, `>-` or `|2+`."""
    return value[0] in "|>" and len(value) <= 3


def _looks_like_collection(value: str) -> bool:
    if value.startswith("{"):
        return bool(_KEY_IN_BRACES.match(value, 1))
    return value.startswith("[") and not _TEXT_AFTER_BRACKET.search(value)


def _rewrite_value(text: str, start: int, closer: str) -> _Rewritten:
    """Rewrite the value at `start`, inside a collection that `closer` ends. May raise `ValueError`."""
    rest = text[start:].lstrip()
    start = len(text) - len(rest)
    if rest.startswith("["):
        return _rewrite_collection(text, start, "]")
    if rest.startswith("{"):
        is_empty = rest[1:].lstrip().startswith("}")
        if is_empty or _KEY_IN_BRACES.match(rest, 1):
            return _rewrite_collection(text, start, "}")
    return _rewrite_scalar(text, start, closer)


def _rewrite_collection(text: str, start: int, closer: str) -> _Rewritten:
    """Rewrite a list or a mapping, and close it if the text ends first."""
    items = []
    position = _skip_separators(text, start + 1)
    while position < len(text) and text[position] != closer:
        item = _rewrite_pair(text, position) if closer == "}" else _rewrite_value(text, position, closer)
        if item.end == position:
            raise ValueError("a bracket closes nothing")
        items.append(item.text)
        position = _skip_separators(text, item.end)
    return _Rewritten(text[start] + ", ".join(items) + closer, min(position + 1, len(text)))


def _skip_separators(text: str, position: int) -> int:
    return len(text) - len(text[position:].lstrip(" ,"))


def _rewrite_pair(text: str, start: int) -> _Rewritten:
    key = _KEY_IN_BRACES.match(text, start)
    if key is None:
        raise ValueError("a key is missing")
    value = _rewrite_value(text, key.end(), "}")
    return _Rewritten(f"{key[0].strip()} {value.text}", value.end)


def _rewrite_scalar(text: str, start: int, closer: str) -> _Rewritten:
    in_quotes = _QUOTED_TEXT.match(text, start)
    if in_quotes:
        next_character = text[in_quotes.end() :].lstrip()[:1]
        if next_character in (",", closer, ""):
            return _Rewritten(in_quotes[0], in_quotes.end())
    end = _end_of_scalar(text, start, closer)
    value = text[start:end].strip()
    if _NEEDS_QUOTES.search(value):
        value = quoted(value)
    return _Rewritten(value, end)


def _end_of_scalar(text: str, start: int, closer: str) -> int:
    """Brackets that open and close inside the value, as in ${id}, are part of it."""
    depth = 0
    for position in range(start, len(text)):
        character = text[position]
        if character in "[{":
            depth += 1
        elif character in "]}":
            if depth == 0:
                return position
            depth -= 1
        # In a mapping, a comma ends the value only if a key follows it.
        elif character == "," and depth == 0 and (closer == "]" or _KEY_IN_BRACES.match(text, position + 1)):
            return position
    return len(text)


def check_sentences(node: Node, file: Location) -> Iterator[Finding]:
    """Check the value of a key that holds prose: a text, or a list or mapping of texts."""
    if isinstance(node.value, list):
        for item in node.value:
            yield from check_sentences(item, file)
    elif isinstance(node.value, dict):
        for _, item in node.value.values():
            yield from check_sentences(item, file)
    elif node.comment and _is_cut_short(node.value, node.comment):
        where = Location(file.file, file.text, node.line, node.column)
        message = f'an unquoted # starts a comment, so this text loses "{node.comment}"'
        whole = quoted(f"{node.value} {node.comment}".replace("\n", " "))
        fix = f"if that is a comment, put it on the line above. Otherwise write the text as:\n{whole}"
        yield warning("yaml_syntax", where, message, fix)


def _is_cut_short(text: str, comment: str) -> bool:
    if _ENDS_A_SENTENCE.search(text):
        return False
    has_several_words = " " in text
    comment_ends_sentence = bool(_ENDS_A_SENTENCE.search(comment))
    # As in "Ask in #billing".
    if _HASH_ON_A_WORD.match(comment):
        return has_several_words or comment_ends_sentence
    # As in "Press the # key."
    starts_new_sentence = comment.lstrip("# ")[:1].isupper()
    return has_several_words and comment_ends_sentence and not starts_new_sentence
