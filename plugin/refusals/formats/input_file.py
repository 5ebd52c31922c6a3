"""The file that a reader is given."""

import re
from functools import cached_property
from pathlib import Path

from refusals.catalog.user_files import read_text, shown_path
from refusals.formats.documents import Document
from refusals.formats.parsing import MAX_FILE_BYTES, parse_document
from refusals.model.diagnostics import Location
from refusals.util.terminal_text import plain_text

_OTHER_SUFFIXES = (".csv", ".tsv", ".md", ".markdown", ".mdx", ".proto")
_DOCUMENT_SUFFIXES = (".json", ".yml", ".yaml")
_JSON_START = re.compile(r"\s*[{\[]")
_OPENAPI_KEY = re.compile(r"(?m)^(openapi|swagger):")


class InputFile:
    """A file to import. It is read and parsed only when a reader asks for that, and at most once.

    `shown` is the path as diagnostics show it, and `suffix` is in lower case. `code_at` is the field that the user
    named as the code, if any.
    """

    def __init__(self, path: Path, code_at: str | None = None) -> None:
        self.path = path
        self.code_at = code_at
        self.shown = shown_path(path)
        self.suffix = path.suffix.lower()

    @cached_property
    def text(self) -> str:
        """The file's text, without a terminal's colours. Raises `Problem`."""
        return plain_text(read_text(self.path, self.shown, MAX_FILE_BYTES))

    @property
    def start(self) -> Location:
        """The first line, for a diagnostic about the whole file."""
        return Location(self.shown, self.text, 1)

    @cached_property
    def is_json_or_yaml(self) -> bool:
        """Whether the suffix, or else the text, says that this is JSON or YAML. Raises `Problem`."""
        if self.suffix in _OTHER_SUFFIXES:
            return False
        if self.suffix in _DOCUMENT_SUFFIXES:
            return True
        return bool(_JSON_START.match(self.text) or _OPENAPI_KEY.search(self.text))

    @cached_property
    def document(self) -> Document:
        """The file, parsed as JSON or YAML. Raises `Problem`."""
        return parse_document(self.path, self.text)
