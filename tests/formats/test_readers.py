"""Each reader by itself: which files it recognises, and the rows that it returns."""

import pytest

from kit import ROOT, write
from refusals.formats import csv_table, openapi, records, workbook
from refusals.formats.input_file import InputFile

SAMPLES = ROOT / "tests/samples"


@pytest.mark.parametrize(
    ("name", "text", "readers"),
    [
        ("a.csv", "[code],title\n", [csv_table]),
        ("a.txt", "code\ttitle\n", [csv_table]),
        ("a.txt", ' ["E1"]', [records]),
        ("a.YML", "E1: No.\n", [records]),
        ("a.json", '{"swagger": "2.0"}', [openapi, records]),
        ("a", "# Ours\nopenapi: 3.1.0\n", [openapi, records]),
    ],
)
def test_a_file_is_recognised_by_its_suffix_or_else_its_text(tmp_path, name, text, readers):
    file = InputFile(write(tmp_path, {name: text}) / name)
    assert [reader for reader in (workbook, openapi, records, csv_table) if reader.recognises(file)] == readers


def test_a_workbook_is_recognised_without_being_opened(tmp_path):
    assert workbook.recognises(InputFile(tmp_path / "missing.xlsx"))


def test_a_table_and_records_give_the_same_rows_each_with_its_line():
    from_table = csv_table.read(InputFile(SAMPLES / "codes.csv")).rows
    from_records = records.read(InputFile(SAMPLES / "codes.json")).rows
    assert [row.cells for row in from_table] == [row.cells for row in from_records]
    assert [row.where.line for row in from_table] == [row.where.line for row in from_records] == [2, 3, 4]
