"""The page on drafting, followed as a reader would."""

import re

import pytest
import yaml

from manual.pages import follow, text_of
from refusals.authoring.new.shorthand import read_step
from refusals.formats.code_lists import COLUMNS, normalised

pytestmark = pytest.mark.slow

PAGE = "site_src/manual/drafting.md"
DRAFTING = text_of(PAGE)


def test_init_new_and_import_can_be_followed(tmp_path):
    for section in ("init", "new", "Import a list"):
        assert follow(PAGE, tmp_path, section) == 1


@pytest.mark.parametrize("section", ["Import recorded traffic", "Probe"])
def test_a_section_can_be_followed_alone(tmp_path, section):
    assert follow(PAGE, tmp_path, section) == 2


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
