"""Keeps the files of unchanged entries from one build of `mkdocs serve` for the next.

With 1,000 entries, this saves about three quarters of the wait after an edit.
"""

import json
import os
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from refusals.integrations.mkdocs.change_tracker import ChangeTracker
from refusals.integrations.mkdocs.mount import EntryKey
from refusals.integrations.mkdocs.serve_errors import ErrorNotices
from refusals.render.html.templating import CompiledTemplates

# MkDocs empties `site_dir` before each build, but leaves names that start with a dot.
_HIDDEN_FOLDER = ".refusals-last-site"
_SEARCH_INDEX = "search/search_index.json"


class LastSite:
    """What the last build has left. A build calls the methods in the order in which they stand."""

    def __init__(self) -> None:
        self.changes = ChangeTracker()
        self.theme_templates = CompiledTemplates()
        # Each entry's part of llms-full.txt.
        self.full_texts: dict[EntryKey, bytes] = {}
        # None while a build is under way, and after one has failed.
        self._notices: ErrorNotices | None = None
        self._hidden_notices: ErrorNotices | None = None
        self._search_documents: list[dict[str, Any]] = []
        self._site_dir = Path()

    def hide(self, site_dir: str) -> None:
        """Move the built files to where MkDocs does not delete them."""
        self._site_dir = Path(site_dir)
        self._hidden_notices, self._notices = self._notices, None
        shutil.rmtree(self._hidden, ignore_errors=True)
        if self._hidden_notices is None or not self._site_dir.is_dir():
            # What a failed build has left is incomplete.
            self.changes.forget()
            return
        self._search_documents = _read_search_index(self._site_dir).get("docs", [])
        built = list(self._site_dir.iterdir())
        self._hidden.mkdir()
        for path in built:
            if not path.name.startswith("."):
                path.rename(self._hidden / path.name)

    @property
    def _hidden(self) -> Path:
        return self._site_dir / _HIDDEN_FOLDER

    def restore(self, paths: Collection[str]) -> None:
        """Put these files back into the site, and delete the other hidden ones."""
        if paths:
            _delete_all_but(str(self._hidden), "", paths)
            for path in list(self._hidden.iterdir()):
                path.rename(self._site_dir / path.name)
        shutil.rmtree(self._hidden, ignore_errors=True)

    def finish(self, kept_pages: dict[str, str], all_urls: Sequence[str], notices: ErrorNotices) -> None:
        """Complete a build that has skipped some pages. `kept_pages` has the built path of each, by its URL."""
        if kept_pages:
            self._complete_search_index(kept_pages, all_urls)
            self._replace_notices(kept_pages, notices)
        self._notices = notices

    def _complete_search_index(self, kept_urls: Collection[str], all_urls: Sequence[str]) -> None:
        index = _read_search_index(self._site_dir)
        if "docs" not in index:
            return
        index["docs"] += [document for document in self._search_documents if _url_of(document) in kept_urls]
        positions = {url: position for position, url in enumerate(all_urls)}
        index["docs"].sort(key=lambda document: positions.get(_url_of(document), 0))
        # MkDocs' `prebuild_index` made this without the kept pages. The browser makes its own if there is none.
        index.pop("index", None)
        (self._site_dir / _SEARCH_INDEX).write_text(json.dumps(index), encoding="utf-8")

    def _replace_notices(self, kept_pages: dict[str, str], notices: ErrorNotices) -> None:
        """Every page shows the errors of the whole site."""
        old_notices = self._hidden_notices
        assert old_notices is not None
        if not old_notices and not notices:
            return
        for url, built_path in kept_pages.items():
            path = self._site_dir / built_path
            html = path.read_bytes().decode().replace(old_notices.html_for(url), "", 1)
            path.write_bytes(notices.insert(html, url).encode(errors="xmlcharrefreplace"))


def _delete_all_but(folder: str, prefix: str, kept: Collection[str]) -> bool:
    """Delete the files whose paths, which start with `prefix`, are not `kept`. Return whether any file is left."""
    has_files = False
    with os.scandir(folder) as items:
        for item in list(items):
            path = prefix + item.name
            if path in kept:
                has_files = True
            elif not item.is_dir(follow_symlinks=False):
                os.unlink(item.path)
            elif _delete_all_but(item.path, f"{path}/", kept):
                has_files = True
            else:
                os.rmdir(item.path)
    return has_files


def _read_search_index(site_dir: Path) -> dict[str, Any]:
    """A site with no search plugin has no index."""
    try:
        index: dict[str, Any] = json.loads((site_dir / _SEARCH_INDEX).read_bytes())
    except FileNotFoundError:
        return {}
    return index


def _url_of(document: dict[str, Any]) -> str:
    return str(document["location"]).partition("#")[0]
