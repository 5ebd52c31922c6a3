"""Which reader a file gets, and what is read the same in every format."""

import pytest

from kit import ROOT, refusals, write
from refusals.formats import csv_table, records
from refusals.formats.code_lists import InputFile

SAMPLES = ROOT / "tests/samples"
PATHS = '"paths": {"/": {"get": {"responses": {"404": {"schema": {"example": {"code": "E1"}}}}}}}'


@pytest.fixture
def dry_run(make_catalog):
    folder = make_catalog({})
    return lambda path: refusals("import", path, "--dry-run", "--catalog", folder)


@pytest.mark.parametrize(
    ("name", "text", "source"),
    [
        ("a.csv", "[code],title\nE1,No\n", 'the column "[code]"'),
        ("a.txt", "code\ttitle\nE1\tNo\n", 'the column "code"'),
        ("a.txt", ' ["E1"]', "the values"),
        ("a.YML", "E1: No.\n", "the keys"),
        ("a.json", '{"swagger": "2.0", ' + PATHS + "}", 'the member "code"'),
        ("a", "# Ours\nopenapi: 3.1.0\n" + PATHS, 'the member "code"'),
    ],
)
def test_a_file_is_recognised_by_its_suffix_or_else_its_text(tmp_path, dry_run, name, text, source):
    ran = dry_run(write(tmp_path, {name: text}) / name)
    assert ran.err == f"Would draft 1 entry. The codes are from {source}.\n"


def test_a_workbook_is_recognised_without_being_opened(tmp_path, dry_run):
    assert "a workbook is not read" in dry_run(tmp_path / "missing.xlsx").err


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
def test_a_list_that_was_saved_with_a_terminals_colours_reads_like_a_plain_one(tmp_path, dry_run, name, text):
    coloured = text.replace("E_FULL", "\x1b[1;31mE_FULL\x1b[0m")
    write(tmp_path, {f"plain/{name}": text, f"coloured/{name}": coloured})
    ran = dry_run(tmp_path / "coloured" / name)
    assert "E_FULL.yml" in ran.out
    assert "E_GONE.yml" in ran.out
    assert ran == dry_run(tmp_path / "plain" / name)


def test_a_label_in_a_code_block_is_not_read_as_a_key(tmp_path, make_catalog, entries):
    page = "## E_FULL\n\n```yaml\nstatus: 500\n```\n\nMessage: `No room.`\n"
    folder = make_catalog({})
    refusals("import", write(tmp_path, {"errors.md": page}) / "errors.md", "--catalog", folder)
    entry = entries(folder)["E_FULL"]
    assert (entry.status, entry.message) == (None, "No room.")
    assert entry.why == "```yaml\nstatus: 500\n```"
