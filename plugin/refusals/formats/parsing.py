"""Parses a file as JSON or as YAML, whichever it is, and reports bad syntax as a diagnostic."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from refusals.catalog.user_files import read_text, shown_path
from refusals.formats import json_parser, yaml_parser
from refusals.formats.documents import Document
from refusals.model import limits
from refusals.model.diagnostics import Location, Problem, error

# The largest public API descriptions have some 40 MiB.
MAX_FILE_BYTES = 128 * limits.MIB
_JAVASCRIPT_COMMENT = re.compile(r"(?m)(^|[\s,{\[])(//|/\*)")


def load_document(path: Path) -> Document:
    """Read and parse a JSON or YAML file. Raises `Problem`."""
    return parse_document(path, read_text(path, shown_path(path), MAX_FILE_BYTES))


def parse_document(path: Path, text: str) -> Document:
    """Parse the text of a JSON or YAML file. Raises `Problem`."""
    document = Document(path, text)
    try:
        document.data = _parse(document)
    except RecursionError:
        message = "this file is nested too deeply to read"
        raise Problem(error("limit_exceeded", Location(document.file), message, "flatten it.")) from None
    return document


def _parse(document: Document) -> Any:
    json_problem = None
    if document.text.lstrip().startswith(("{", "[")) or document.path.suffix.lower() == ".json":
        try:
            return json_parser.parse(document)
        except ValueError as failure:
            json_problem = _invalid_json(document, failure)
        # YAML would take such a comment for a part of the data.
        if _JAVASCRIPT_COMMENT.search(document.text):
            raise json_problem
    try:
        # YAML also takes the JSON that people write by hand, with a comma after the last item.
        return yaml_parser.parse(document)
    except yaml.YAMLError as failure:
        raise json_problem or _invalid_yaml(document, failure) from None


def _invalid_json(document: Document, failure: ValueError) -> Problem:
    if not isinstance(failure, json.JSONDecodeError):
        return _syntax_problem(document, "JSON", "a number has too many digits")
    reason = failure.msg.replace("Extra data", "a second value starts here, outside any list")
    return _syntax_problem(document, "JSON", reason, failure.lineno, failure.colno)


def _invalid_yaml(document: Document, failure: yaml.YAMLError) -> Problem:
    if not isinstance(failure, yaml.MarkedYAMLError):
        return _syntax_problem(document, "YAML", "it holds a control character", _line_of_control(document.text))
    reason = failure.problem or "bad syntax"
    mark = failure.problem_mark
    if mark is None:
        return _syntax_problem(document, "YAML", reason)
    return _syntax_problem(document, "YAML", reason, mark.line + 1, mark.column + 1)


def _line_of_control(text: str) -> int:
    """Return the line of the first character that YAML does not allow."""
    found = yaml.reader.Reader.NON_PRINTABLE.search(text)
    if found is None:
        return 1
    return text.count("\n", 0, found.start()) + 1


def _syntax_problem(document: Document, language: str, reason: str, line: int = 1, column: int = 1) -> Problem:
    where = Location(document.file, document.text, line, column, width=1)
    fix = "fix the file here, or export it again."
    return Problem(error("yaml_syntax", where, f"this is not valid {language}: {reason}", fix))
