"""Recognises a spreadsheet program's own file, in order to say how to convert it."""

from refusals.formats.code_lists import CodeList
from refusals.formats.input_file import InputFile
from refusals.model.diagnostics import Location, Problem, error


def recognises(file: InputFile) -> bool:
    """Tell whether the file is a workbook. Only its name is looked at, because it is not text."""
    return file.suffix in (".xlsx", ".xls", ".ods", ".numbers")


def read(file: InputFile) -> CodeList:
    """Raise a `Problem` that asks for CSV."""
    fix = "save the sheet as CSV UTF-8."
    raise Problem(error("unreadable_file", Location(file.shown), "a workbook is not read", fix))
