"""Runs the examples on a page of the manual, in the order in which a reader would."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from kit import ROOT, run

# The programs and files that stand for the reader's own, and that the pages do not show.
TOOLS = Path(__file__).with_name("tools")

_TITLE = re.compile(r'"(?P<title>[^"]*)"')
# A file called errors.py or errors.ts is no failure.
_ERROR = re.compile(r"error(?!s\.(?:py|ts))")
_PROMPT = re.compile(r"^\$ ", re.MULTILINE)


class FencedBlock(NamedTuple):
    """A fenced code block. Its title, if it has one, is usually the name of a file."""

    language: str
    title: str
    text: str


def text_of(page, section=None):
    """Return a page, or only its `##` section whose heading starts with these words."""
    text = (ROOT / page).read_text()
    if section is None:
        return text
    [found] = [part for part in text.split("\n## ") if part.startswith(section)]
    return found


def blocks(page, section=None):
    """List the fenced blocks of a page, whose path is relative to the repository's root."""
    found = []
    for token in MarkdownIt().parse(text_of(page, section)):
        if token.type == "fence":
            language = token.info.partition(" ")[0]
            match = _TITLE.search(token.info)
            title = match["title"] if match else ""
            found.append(FencedBlock(language, title, token.content))
    return found


def save(folder, name, text):
    """Write a file under `folder`, and create its parent folders."""
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def follow(page, folder, section=None):
    """Save each block that has a title, run each `$` line, and return the number of commands that ran."""
    count = 0
    for block in blocks(page, section):
        if block.title:
            save(folder, block.title, block.text)
        if block.language != "console":
            continue
        for command_and_output in _PROMPT.split(block.text)[1:]:
            command, _, shown_output = command_and_output.partition("\n")
            _check_command(command, shown_output, folder)
            count += 1
    return count


def _check_command(command, shown_output, folder):
    """Run a command, and compare its output with the page's, which has whole lines. There, … matches any text."""
    ran = run("bash", "-c", f"exec 2>&1; {command}", cwd=folder)
    literal_parts = shown_output.strip("\n").split("…")
    pattern = ".*".join(re.escape(part) for part in literal_parts)
    transcript = f"$ {command}\n{ran.out}"
    assert re.search(f"^{pattern}$", ran.out, re.DOTALL | re.MULTILINE), transcript
    assert bool(ran.status) == bool(_ERROR.search(shown_output)), transcript
