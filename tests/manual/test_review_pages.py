"""The examples on the manual's pages about lint, diff and coverage."""

import re

import pytest

from kit import ROOT
from manual.pages import follow
from refusals.review.lint.run import CODES

MANUAL = ROOT / "site_src/manual"


@pytest.mark.parametrize(("page", "commands"), [("lint", 2), ("review", 5), ("coverage", 3)])
def test_each_command_prints_what_the_page_shows(repo, page, commands):
    assert follow(f"site_src/manual/{page}.md", repo.folder) == commands


def test_the_lint_page_lists_every_rule():
    assert sorted(re.findall(r"^\| `(\w+)`", (MANUAL / "lint.md").read_text(), re.MULTILINE)) == sorted(CODES)
