"""Reads error codes from the enums of a Protocol Buffers file."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from refusals.formats.code_lists import CodeList, CodeRow, InputFile, without_empty
from refusals.formats.guesses import (
    heading_named,
    most,
    names_errors,
    no_such_field,
    not_a_list,
    only_one,
    speaks_of_failure,
)
from refusals.model.diagnostics import Location, Problem, error, warning

_NUMBER_FIELD = "number"
_SYNTAX_LINE = re.compile(r"""(?m)^(?:syntax *= *["']proto[23]|edition *= *["']\d{4})["'] *;""")
_COMMENT_MARKS = re.compile(r"(?m)\A/[/*]+<? ?|\*/\Z|^[ \t]*\*(?!/) ?")
_HEXADECIMAL = re.compile("-?0[xX][0-9a-fA-F]{1,16}")
# A parser sees only the tokens on the first channel, and the lexer has put white space on another.
_CODE_CHANNEL = 0
_COMMENT_CHANNEL = 2
_STATUS_OPTION = re.compile(r"(?i)(?:code|status)\)?=(?P<status>[45]\d\d)\b")
_STATUS_COMMENT = re.compile(r"HTTP[^\d\n]{1,20}(?P<status>[45]\d\d)\b")
_MEANS_NO_ERROR = re.compile(r"(?i)(?:\w*_)?(?:unspecified|unset|ok|success|none|no_error)")
_NAME_OF_CODES = re.compile(r"(?:Code|Reason)s?$")


class _Value(NamedTuple):
    """A value of an enum. `options` is the text in square brackets, with no spaces."""

    name: str
    number: str
    options: str
    comment: str
    line: int


class _Enum(NamedTuple):
    values: list[_Value]
    bad_lines: set[int]


# By a name such as `Reply.Reason`.
_Enums = dict[str, _Enum]


def recognises(file: InputFile) -> bool:
    """Tell whether the suffix, or else a `syntax` line, says that this is a Protocol Buffers file."""
    return file.suffix == ".proto" or (not file.is_json_or_yaml and _SYNTAX_LINE.search(file.text) is not None)


def read(file: InputFile) -> CodeList:
    """Return a code for each value of the enums that list errors. Raises `Problem`."""
    try:
        enums = _parse(file.text)
    except RecursionError:
        message = "this file is nested too deeply to read"
        raise Problem(error("limit_exceeded", file.start, message, "flatten it.")) from None
    if not enums:
        raise not_a_list(file.start, "it has no enum with values")
    chosen = _chosen_enums(file, enums)
    by_number = (file.code_at or "").rpartition(".")[2] == _NUMBER_FIELD
    part = "numbers" if by_number else "names"
    codes = CodeList(code_source=f"the {part} in {', '.join(chosen)}")
    codes.unused_headings = [name for name in enums if name not in chosen]
    for name in chosen:
        for line in enums[name].bad_lines:
            message = "this is not a value of the enum, so it is left out"
            fix = "write each value as NAME = 1; with its semicolon."
            codes.warnings.append(warning("invalid_value", Location(file.shown, file.text, line), message, fix))
        for value in enums[name].values:
            if value.number == "0" and _MEANS_NO_ERROR.fullmatch(value.name):
                codes.unused_headings.append(value.name)
                continue
            cells = {"code": value.number if by_number else value.name, "name": value.name, "why": value.comment}
            status = _STATUS_OPTION.search(value.options) or _STATUS_COMMENT.search(value.comment)
            if status:
                cells["status"] = status["status"]
            if len(chosen) > 1:
                cells["tags"] = name
            codes.rows.append(CodeRow(without_empty(cells), Location(file.shown, file.text, value.line)))
    return codes


def _chosen_enums(file: InputFile, enums: _Enums) -> list[str]:
    """Return the enum that the user named, or those named like errors, or else the one that may list them."""
    wanted = (file.code_at or "").removesuffix(_NUMBER_FIELD).rstrip(".")
    if wanted:
        name = heading_named(wanted, list(enums))
        if name is None:
            raise no_such_field(wanted, [*enums, _NUMBER_FIELD], file.start)
        return [name]
    named_like_errors = [name for name in enums if names_errors(name)]
    named_like_codes = [name for name in enums if _NAME_OF_CODES.search(name)]
    if named_like_errors:
        return named_like_errors
    worded = [name for name in enums if most(speaks_of_failure, [value.name for value in enums[name].values])]
    fitting = named_like_codes or (list(enums) if file.code_at or names_errors(file.path.stem) else worded)
    chosen = only_one([f"{name}.{_NUMBER_FIELD}" for name in fitting] if file.code_at else fitting, file.start)
    if chosen is None:
        raise not_a_list(file.start, "no enum is named or worded like errors", *enums)
    return fitting


def _parse(text: str) -> _Enums:
    """Return the enums, as proto-schema-parser's grammar reads them. Its own tree has no lines, so that is not used."""
    # Only a protobuf file should pay for these imports.
    from antlr4 import CommonTokenStream, InputStream  # type: ignore[import-untyped]
    from proto_schema_parser.antlr.ProtobufLexer import ProtobufLexer
    from proto_schema_parser.antlr.ProtobufParser import ProtobufParser

    lexer = ProtobufLexer(InputStream(text))
    lexer.removeErrorListeners()
    stream = CommonTokenStream(lexer)
    stream.fill()
    # The grammar allows a comment in fewer places than protoc does, so it is shown none.
    for token in stream.tokens:
        if token.type in (lexer.LINE_COMMENT, lexer.BLOCK_COMMENT):
            token.channel = _COMMENT_CHANNEL
    parser: Any = ProtobufParser(stream)
    parser.removeErrorListeners()
    enums: _Enums = {}
    # Only the enums are parsed, so that syntax of a newer edition elsewhere in the file does no harm.
    for name, position in _enum_starts(stream.tokens):
        enum = _read_enum(parser, position)
        if enum.values or enum.bad_lines:
            enums[name] = enum
    return enums


def _enum_starts(tokens: list[Any]) -> Iterator[tuple[str, int]]:
    """Yield the name of each enum, and the index of the token after its opening brace."""
    code = [token for token in tokens if token.channel == _CODE_CHANNEL]
    # The name of each open block. One that is no message or enum, such as a service, has none.
    blocks: list[str] = []
    for keyword, name, brace in zip(code, code[1:], code[2:], strict=False):
        if brace.text == "}":
            del blocks[-1:]
        elif brace.text == "{":
            blocks.append(name.text if keyword.text in ("message", "enum") else "")
            if keyword.text == "enum":
                yield ".".join(filter(None, blocks[-3:])), brace.tokenIndex + 1


def _read_enum(parser: Any, position: int) -> _Enum:
    """Parse one statement at a time. The parser's own recovery from bad syntax would drop values in silence."""
    stream = parser.getTokenStream()
    enum = _Enum([], set())
    while True:
        parser.reset()
        stream.seek(position)
        first = stream.LT(1)
        if first.text in ("}", "<EOF>"):
            return enum
        element = parser.enumElement()
        if not parser.getNumberOfSyntaxErrors() and _has_no_gap(element, stream.tokens):
            if element.enumValueDecl():
                enum.values.append(_value(element.enumValueDecl(), stream.tokens))
            position = element.stop.tokenIndex + 1
            continue
        if first.text != "reserved":
            enum.bad_lines.add(first.line)
        position = first.tokenIndex + 1
        while stream.tokens[position].text not in (";", "}", "<EOF>"):
            position += 1


def _has_no_gap(element: Any, tokens: list[Any]) -> bool:
    """The lexer skips a character that it does not know, and so would read CAFÉ as CAF."""
    own = tokens[element.start.tokenIndex - 1 : element.stop.tokenIndex + 1]
    return all(token.stop + 1 == following.start for token, following in itertools.pairwise(own))


def _value(declared: Any, tokens: list[Any]) -> _Value:
    number = declared.enumValueNumber().getText()
    if _HEXADECIMAL.fullmatch(number):
        number = str(int(number, 16))
    options = declared.compactOptions()
    comments = [_COMMENT_MARKS.sub("", token.text).rstrip() for token in _comments_of(declared, tokens)]
    return _Value(
        name=declared.enumValueName().getText(),
        number=number,
        options=options.getText() if options else "",
        comment="\n".join(comments).strip(),
        line=declared.start.line,
    )


def _comments_of(declared: Any, tokens: list[Any]) -> list[Any]:
    """Return the comments directly above a value, inside it, and after it on its last line."""
    first = declared.start.tokenIndex
    last = declared.stop.tokenIndex
    previous = first - 1
    while tokens[previous].channel != _CODE_CHANNEL:
        previous -= 1
    above: list[Any] = []
    line = declared.start.line
    for token in reversed(tokens[previous:first]):
        if token.channel != _COMMENT_CHANNEL:
            continue
        # A comment with an empty line below it, or after other code, is about something else.
        if token.line + token.text.rstrip().count("\n") < line - 1 or token.line == tokens[previous].line:
            break
        above.insert(0, token)
        line = token.line
    while tokens[last + 1].channel != _CODE_CHANNEL and tokens[last + 1].line == declared.stop.line:
        last += 1
    return above + [token for token in tokens[first : last + 1] if token.channel == _COMMENT_CHANNEL]
