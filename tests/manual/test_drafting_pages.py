"""The page on drafting, followed as a reader would."""

import re
import shutil

import pytest
import yaml

from kit import refusals
from manual.pages import TOOLS, follow, save, text_of
from refusals.authoring.new.shorthand import read_step
from refusals.formats.code_lists import COLUMNS, normalised

pytestmark = pytest.mark.slow

PAGE = "site_src/manual/drafting.md"
DRAFTING = text_of(PAGE)


def test_init_new_and_import_can_be_followed(tmp_path):
    assert refusals("init", cwd=tmp_path).status == 0
    for section in ("new", "Import a list"):
        assert follow(PAGE, tmp_path, section) == 1


def test_the_import_of_traffic_writes_what_the_page_shows(tmp_path):
    shutil.copytree(TOOLS, tmp_path, dirs_exist_ok=True)
    executor = "{uses: http, app: lockers:app, code_at: json.code, disposable: true}"
    save(tmp_path, "catalog/catalog.yml", f"executors: {{api: {executor}}}")
    assert follow(PAGE, tmp_path, "Import recorded traffic") == 2


def test_each_short_form_means_what_the_table_says():
    rows = re.findall(r"^\| (Any|`http`|`mcp`.*?|`python`) \| `(.+?)` \| `(.+)` \|$", DRAFTING, re.MULTILINE)
    assert len(rows) == 7
    for executor, typed, meant in rows:
        assert read_step(typed, "--before", ["request" if "http" in executor else "tool"]) == yaml.safe_load(meant)


def test_each_heading_in_the_table_is_read():
    table = DRAFTING.partition("| Key | Headings")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| (`.+?) \| (.+) \|$", table, re.MULTILINE)
    stated = {}
    for keys, cell in rows:
        for key, headings in zip(re.findall(r"\w+", keys), cell.split("; "), strict=True):
            stated[key] = headings.split(", ")
    assert stated.keys() == COLUMNS.keys()
    for key, headings in stated.items():
        assert [heading for heading in headings if normalised(heading) not in COLUMNS[key]] == []
