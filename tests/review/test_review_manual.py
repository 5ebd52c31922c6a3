import re
import shlex

import pytest
from markdown_it import MarkdownIt

from kit import ROOT, refusals, write
from refusals.review.lint import CODES

MANUAL = ROOT / "site_src/manual"


@pytest.mark.parametrize("page", ["lint.md", "review.md", "coverage.md"])
def test_each_command_prints_what_the_page_shows(repo, page):
    played = 0
    for block in (token for token in MarkdownIt().parse((MANUAL / page).read_text()) if token.type == "fence"):
        if block.info != "console":
            write(repo.folder, {block.info.split('"')[1]: block.content})
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.content, re.MULTILINE):
            program, *arguments = shlex.split(command)
            out = repo.git(*arguments) if program == "git" else refusals(*arguments, cwd=repo.folder).out
            assert re.sub(r"\([\da-f]{7}\)", "(…)", out) == shown
            played += 1
    assert played


def test_the_lint_page_lists_every_rule():
    assert sorted(re.findall(r"^\| `(\w+)`", (MANUAL / "lint.md").read_text(), re.MULTILINE)) == sorted(CODES)
