"""The table of the formats that can be imported."""

from pathlib import Path
from typing import Protocol

from refusals.formats import code_lines, csv_table, markdown_page, openapi, protobuf, records, workbook
from refusals.formats.code_lists import CodeList
from refusals.formats.input_file import InputFile


class FormatReader(Protocol):
    """The two functions of a reader module in `formats/`. Both may raise `Problem`."""

    def recognises(self, file: InputFile) -> bool:
        """Tell whether the file is in this format."""

    def read(self, file: InputFile) -> CodeList:
        """Return the errors that the file lists."""


# The first reader that recognises a file reads it. The last three take any file between them, so add new ones above.
READERS: tuple[FormatReader, ...] = (
    workbook,
    openapi,
    markdown_page,
    protobuf,
    code_lines,
    records,
    csv_table,
)


def read_codes(path: Path, code_at: str | None = None) -> CodeList:
    """Return the errors that a file lists, whatever its format is. Raises `Problem`."""
    file = InputFile(path, code_at)
    reader = next(reader for reader in READERS if reader.recognises(file))
    return reader.read(file)
