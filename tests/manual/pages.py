"""Follows a page of the manual as its reader would."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from kit import ROOT, run


def blocks(page):
    """The language, title and text of each fenced block."""
    fences = [token for token in MarkdownIt().parse((ROOT / page).read_text()) if token.type == "fence"]
    return [(fence.info.partition(" ")[0], "".join(fence.info.split('"')[1:2]), fence.content) for fence in fences]


def save(folder, name, text):
    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
    Path(folder, name).write_text(text)


def follow(page, folder):
    """Saves each titled block, runs each `$` line, and returns how many ran. In an output, … stands for any text."""
    count = 0
    for language, title, text in blocks(page):
        if title:
            save(folder, title, text)
        for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else ():
            command, _, shown = session.partition("\n")
            ran = run("bash", "-c", f"exec 2>&1; {command}", cwd=folder)
            pattern = ".*".join(map(re.escape, shown.strip("\n").split("…")))
            assert re.search(f"^{pattern}", ran.out, re.DOTALL | re.MULTILINE), f"$ {command}\n{ran.out}"
            assert bool(ran.status) == ("error" in shown), f"$ {command}\n{ran.out}"
            count += 1
    return count
