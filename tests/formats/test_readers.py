"""Each reader by itself: which files it recognises, and the rows that it returns."""

import pytest

from kit import ROOT, write
from refusals.authoring.importing.readers import read_codes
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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "| Code | Message |\n| --- | --- |\n| E_FULL | It is full. |\n| E_GONE | It is gone. |\n"),
        ("a.proto", "enum ErrorCode {\n  OK = 0;\n  E_FULL = 1;\n  E_GONE = 2;\n}\n"),
        ("a.csv", "code,message\nE_FULL,It is full.\nE_GONE,It is gone.\n"),
        ("a.yml", "E_FULL: It is full.\nE_GONE: It is gone.\n"),
        ("a.txt", "E_FULL\nE_GONE\n"),
    ],
)
def test_a_list_that_was_saved_with_a_terminals_colours_reads_like_a_plain_one(tmp_path, name, text):
    coloured = text.replace("E_FULL", "\x1b[1;31mE_FULL\x1b[0m")
    write(tmp_path, {f"plain/{name}": text, f"coloured/{name}": coloured})
    rows = read_codes(tmp_path / "coloured" / name).rows
    assert [row.cells["code"] for row in rows] == ["E_FULL", "E_GONE"]
    assert [row.cells for row in rows] == [row.cells for row in read_codes(tmp_path / "plain" / name).rows]
