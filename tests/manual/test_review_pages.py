"""The manual's examples of diff and coverage, and its list of lint rules."""

import re

from manual.pages import follow, text_of
from refusals.review.lint.run import CODES


def test_each_command_prints_what_the_page_shows(repo):
    assert follow("site_src/manual/review.md", repo.folder) == 8


def test_the_manual_lists_every_lint_rule():
    listed = re.findall(r"^\| `(\w+)`", text_of("site_src/manual/writing.md", "Lint"), re.MULTILINE)
    assert sorted(listed) == sorted(CODES)
