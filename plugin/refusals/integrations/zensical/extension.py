"""A Markdown extension that runs in Zensical's process. It is the only place where Zensical shows a page to other code.

It saves the text of each page of the user's. For a page of ours, it supplies the headings and the text to search.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.extensions.toc import nest_toc_tokens
from markdown.postprocessors import Postprocessor
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor
from zensical.config import get_config
from zensical.extensions.context import ContextPreprocessor

from refusals.integrations import placeholders

# The key in the front matter of our pages. Its value has `search`, and `outlines`, with one for each part of our HTML.
META_KEY = "refusals_page"

# What this module leaves in the built pages. A minifier may have removed the quotes.
SAVED_PAGE = re.compile(r'<div data-rf-saved="?(?P<name>\w+)"?></div>')
_OUR_PAGE = re.compile(
    r"<a data-rf-start[^>]*></a>.*?<div data-rf-prose[^>]*>(?P<prose>.*)</div>\s*<a data-rf-end[^>]*></a>", re.DOTALL
)
OUTLINE = re.compile(r'<div data-rf-part="?(?P<number>\d+)"?>.*?</div>', re.DOTALL)
# Zensical's search lists each heading, even in a part that it is told to leave out. So they get another tag meanwhile.
_HEADING_TAG = re.compile(r"<(/?)(h[1-6])\b")
_RENAMED_HEADING_TAG = re.compile(r"<(/?)rf-(h[1-6])\b")

# After macros and snippets, and before fenced code is taken out of the text.
_PRIORITY_OF_READER = 31.5
_LAST = -1000


def split_page(html: str) -> tuple[str, str, str]:
    """Return what comes before the content of a built page of ours, the content, and what follows."""
    found = _OUR_PAGE.search(html)
    # A user's template need not show the content.
    if found is None:
        return html, "", ""
    return html[: found.start()], _RENAMED_HEADING_TAG.sub(r"<\1\2", found["prose"]), html[found.end() :]


class _Reader(Preprocessor):
    text = ""

    def run(self, lines: list[str]) -> list[str]:
        self.text = "\n".join(lines)
        return lines


class _Finisher(Postprocessor):
    def __init__(self, md: Markdown, reader: _Reader, folder: Path) -> None:
        super().__init__(md)
        self._reader = reader
        self._folder = folder

    def run(self, text: str) -> str:
        context = ContextPreprocessor.from_markdown(self.md)
        if context is None:
            return text
        ours = context.page.meta.pop(META_KEY, None)
        if ours is None:
            return f'{text}<div data-rf-saved="{self._save(context.page)}"></div>'
        outlines = [f'<div data-rf-part="{number}">{html}</div>' for number, html in enumerate(ours["outlines"])]
        text = placeholders.filled(text, outlines)
        tokens: list[Any] = [
            {"level": level, "id": id, "name": title, "html": title, "data-toc-label": ""}
            for title, id, level in placeholders.headings_in(text)
        ]
        self.md.toc_tokens = nest_toc_tokens(tokens)
        text = _HEADING_TAG.sub(r"<\1rf-\2", text)
        # The theme adds a title to a page that has none.
        search = ours["search"] or "<h1></h1>"
        return f"<a data-rf-start></a>{search}<div data-rf-prose data-search-exclude>{text}</div><a data-rf-end></a>"

    def _save(self, page: Any) -> str:
        """Name the file by its content, so that a page from Zensical's cache still leads to its own text."""
        saved = {"source": page.path, "url": page.url, "title": page.title, "meta": page.meta}
        content = json.dumps(saved | {"markdown": self._reader.text}, default=str).encode()
        name = hashlib.sha256(content).hexdigest()
        (self._folder / name).write_bytes(content)
        return name


class _AddFinisher(Treeprocessor):
    """The table of contents runs every postprocessor on each heading, so ours is added after it."""

    def __init__(self, md: Markdown, finisher: _Finisher) -> None:
        super().__init__(md)
        self._finisher = finisher

    def run(self, root: Element) -> None:
        self.md.postprocessors.register(self._finisher, "refusals", _LAST)


class PageExtension(Extension):
    """`saved_pages` is the folder for the texts, and `project` is the folder of the user's own config."""

    def __init__(self, saved_pages: str, project: str) -> None:
        self._saved_pages = Path(saved_pages)
        self._project = project

    def extendMarkdown(self, md: Markdown) -> None:
        """Add the processors."""
        # Macros, includes and mkdocstrings look for the user's files from here.
        get_config()["root_dir"] = self._project
        reader = _Reader(md)
        md.preprocessors.register(reader, "refusals", _PRIORITY_OF_READER)
        md.treeprocessors.register(_AddFinisher(md, _Finisher(md, reader, self._saved_pages)), "refusals", _LAST)
