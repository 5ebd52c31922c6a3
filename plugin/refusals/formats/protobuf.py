"""Reads error codes from the enums of a Protocol Buffers file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refusals.formats.code_lists import CodeList, CodeRow, InputFile, without_empty
from refusals.formats.guesses import heading_named, is_about_errors, names_errors, no_such_field, not_a_list
from refusals.model.diagnostics import Finding, Location, warning

_NUMBER_FIELD = "number"
_SYNTAX_LINE = re.compile(r"""(?m)^(?:syntax *= *["']proto[23]|edition *= *["']\d{4})["'] *;""")
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[\w.-]+|\S""", re.DOTALL
)
_COMMENT_MARKS = re.compile(r"(?m)\A/[/*]+<? ?|\*/\Z|^[ \t]*\*(?!/) ?")
_BLOCK = re.compile(r"(?P<keyword>enum|message) (?P<name>\w+) \{")
_VALUE = re.compile(r"(?P<name>\w+) = (?P<number>-?(?:0[xX][0-9a-fA-F]{1,16}|\d{1,20}))(?P<options> \[.*)? ;")
_NOT_A_VALUE = re.compile(r"option |reserved |[;}]")
_STATUS_OPTION = re.compile(r"(?i)(?:code|status)[ )]*= (?P<status>[45]\d\d)\b")
_STATUS_COMMENT = re.compile(r"HTTP[^\d\n]{1,20}(?P<status>[45]\d\d)\b")
_MEANS_NO_ERROR = re.compile(r"(?i)(?:\w*_)?(?:unspecified|unset|ok|success|none|no_error) = 0 ")
_NAME_OF_CODES = re.compile(r"(?:Code|Reason)s?$")


class _Statement(NamedTuple):
    """The tokens up to a `;`, `{` or `}`, joined by spaces, and the comments above and after them."""

    text: str
    line: int
    comments: list[str]


# The values of each enum, by a name such as `Reply.Reason`.
_Enums = dict[str, list[_Statement]]


def recognises(file: InputFile) -> bool:
    """Tell whether the suffix, or else a `syntax` line, says that this is a Protocol Buffers file."""
    return file.suffix == ".proto" or (not file.is_json_or_yaml and _SYNTAX_LINE.search(file.text) is not None)


def read(file: InputFile) -> CodeList:
    """Return a code for each value of the enums that list errors. Raises `Problem`."""
    enums = _enums(file.text)
    if not enums:
        raise not_a_list(file.start, "it has no enum with values")
    chosen = _chosen_enums(file, enums)
    by_number = (file.code_at or "").rpartition(".")[2] == _NUMBER_FIELD
    part = "numbers" if by_number else "names"
    codes = CodeList(code_source=f"the {part} in {', '.join(chosen)}")
    codes.unused_headings = [name for name in enums if name not in chosen]
    for name in chosen:
        for value in enums[name]:
            where = Location(file.shown, file.text, value.line)
            found = _VALUE.fullmatch(value.text)
            if found is None:
                codes.warnings.append(_left_out(where))
                continue
            cells = _cells(found, value.comments, by_number=by_number)
            if _MEANS_NO_ERROR.match(value.text):
                codes.unused_headings.append(cells["name"])
                continue
            if len(chosen) > 1:
                cells["tags"] = name
            codes.rows.append(CodeRow(cells, where))
    if not any(map(_NAME_OF_CODES.search, chosen)) and not is_about_errors(file, codes.rows, chosen):
        raise not_a_list(file.start, "no enum is named or worded like errors", chosen[0])
    return codes


def _chosen_enums(file: InputFile, enums: _Enums) -> list[str]:
    """Return the enum that the user named, or those named like errors, or those named like codes, or else all."""
    wanted = (file.code_at or "").removesuffix(_NUMBER_FIELD).rstrip(".")
    if wanted:
        name = heading_named(wanted, list(enums))
        if name is None:
            raise no_such_field(wanted, [*enums, _NUMBER_FIELD], file.start)
        return [name]
    named_like_errors = [name for name in enums if names_errors(name)]
    named_like_codes = [name for name in enums if _NAME_OF_CODES.search(name)]
    return named_like_errors or named_like_codes or list(enums)


def _left_out(where: Location) -> Finding:
    message = "this is not a value of the enum, so it is left out"
    return warning("invalid_value", where, message, "write each value as NAME = 1; with its semicolon.")


def _cells(found: re.Match[str], comments: list[str], *, by_number: bool) -> dict[str, str]:
    number = found["number"]
    if "x" in number.lower():
        number = str(int(number, 16))
    comment = "\n".join(comments).strip()
    cells = {"code": number if by_number else found["name"], "name": found["name"], "why": comment}
    status = _STATUS_OPTION.search(found["options"] or "") or _STATUS_COMMENT.search(comment)
    if status:
        cells["status"] = status["status"]
    return without_empty(cells)


def _enums(text: str) -> _Enums:
    enums: _Enums = {}
    # Each open block. One that is not a message or an enum, such as a service, is None.
    blocks: list[re.Match[str] | None] = []
    for statement in _statements(text):
        if statement.text.endswith("{"):
            blocks.append(_BLOCK.fullmatch(statement.text))
            continue
        is_in_enum = blocks and blocks[-1] and blocks[-1]["keyword"] == "enum"
        if is_in_enum and not _NOT_A_VALUE.match(statement.text):
            name = ".".join(block["name"] for block in blocks[-3:] if block)
            enums.setdefault(name, []).append(statement)
        if statement.text.endswith("}"):
            del blocks[-1:]
    return enums


def _statements(text: str) -> list[_Statement]:
    statements: list[_Statement] = []
    words: list[str] = []
    comments: list[str] = []
    first_line = previous_end = last_statement_end = 0
    open_brackets = 0
    for token, line in _tokens(text):
        if not words and line > previous_end + 1:
            # A comment with an empty line below it is about something else.
            comments = []
        previous_end = line + token[0].count("\n")
        if token["comment"]:
            is_trailing = not words and line == last_statement_end
            owner = statements[-1].comments if is_trailing else comments
            owner.append(_COMMENT_MARKS.sub("", token[0]).rstrip())
            continue
        if not words:
            first_line = line
        words.append(token[0])
        open_brackets += (token[0] == "[") - (token[0] == "]")
        # The options in [ ] may hold braces of their own.
        if token[0] == ";" or (token[0] in ("{", "}") and open_brackets <= 0):
            statements.append(_Statement(" ".join(words), first_line, comments))
            words, comments = [], []
            last_statement_end = line
            open_brackets = 0
    return statements


def _tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each token with the line that it starts on."""
    line = 1
    position = 0
    for token in _TOKEN.finditer(text):
        line += text.count("\n", position, token.start())
        position = token.start()
        yield token, line
