"""Makes the links between published files, and to an entry's file in the site's repository."""

import os
import posixpath
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

from msgspec import Struct

from refusals.catalog.model import Entry, Section
from refusals.catalog.paths import SCRIPT_SUFFIXES, page_path

# Where llms.txt is if the site has one of its own.
MOVED_LLMS = "refusal/llms.txt"
FULL_TEXT = "llms-full.txt"
# Where that file is if the site has one of its own. No entry's name starts with a dash, so this path is free.
MOVED_FULL_TEXT = f"refusal/-/{FULL_TEXT}"

_SCHEME_OR_HOST = re.compile(r"[A-Za-z][\w+.-]*:|//")
_README = re.compile(r"(?P<slash>^|/)README\.md(?=#|$)")
_QUERY_OR_FRAGMENT = re.compile(r"[#?].*", re.DOTALL)


class Urls(Struct, frozen=True):
    """Where a catalog is served. Links are absolute if that is known, and otherwise relative."""

    # The public address of the catalog's root, ending in a slash.
    root: str | None = None
    # The path of the index for agents.
    llms: str = "llms.txt"
    # The path of the file that holds every entry.
    full_text: str = FULL_TEXT
    # The file name that ends a link to a page, on a host that does not serve folders.
    index_file: str = ""
    # Takes the path of a source file of the site, and returns where agents find it, or None if there is no such file.
    locate: Callable[[str], str | None] | None = None

    def link_to(self, path: str, from_file: str = "") -> str:
        """Return the link to `path` from the file `from_file`. Both are relative to the catalog's root."""
        if self.root:
            return self.root + quote(path)
        return relative(path, from_file)

    def rewrite_link(self, link: str, written_in: str, from_file: str) -> str:
        """Rewrite a link that an author wrote in the page `written_in`, so that it works in the file `from_file`."""
        if is_external(link):
            return link
        link = _README.sub(r"\g<slash>index.md", self._located(link, written_in))
        if self.root:
            return urljoin(self.root + written_in, link)
        return rebase_link(link, written_in, from_file)

    def _located(self, link: str, written_in: str) -> str:
        """A page may be published far from its source, as a blog post is."""
        path = _QUERY_OR_FRAGMENT.sub("", link)
        if self.locate is None or not path or path.startswith("/"):
            return link
        published = self.locate(posixpath.join(posixpath.dirname(written_in), unquote(path)))
        if published is None:
            return link
        return relative(published, written_in) + link.removeprefix(path)


def markdown_path(entry: Entry, section: Section | None = None) -> str:
    """Return the path of the Markdown version of an entry, or of one of its sections."""
    if section is None:
        return f"{page_path(entry)}.md"
    return f"{page_path(entry)}/{section.id}.md"


def script_path(entry: Entry, number: int, language: str) -> str:
    """Return the path of the script of an entry's example. The arguments are `view.number` and `view.script.language`.

    The file is published only if `view.script` has `code`.
    """
    return f"{page_path(entry)}/example-{number}.{SCRIPT_SUFFIXES[language]}"


def is_external(link: str) -> bool:
    """Tell whether a link has a scheme or a host of its own."""
    return _SCHEME_OR_HOST.match(link) is not None


def relative(path: str, from_file: str) -> str:
    """Return the relative link from the file `from_file` to `path`, which is a folder if it ends in a slash."""
    from_folders = from_file.split("/")[:-1]
    parts = path.split("/")
    while from_folders and len(parts) > 1 and from_folders[0] == parts[0]:
        del from_folders[0]
        del parts[0]
    link = "../" * len(from_folders) + quote("/".join(parts))
    return link or "./"


def rebase_link(link: str, written_in: str, from_file: str) -> str:
    """Rewrite a relative link in the file `written_in`, so that it leads to the same place from `from_file`."""
    if is_external(link) or link.startswith(("/", "#")):
        return link
    if posixpath.dirname(written_in) == posixpath.dirname(from_file):
        return link
    written_folder = relative(written_in.rpartition("/")[0] + "/", from_file)
    path = _QUERY_OR_FRAGMENT.sub("", link)
    rebased = posixpath.normpath(written_folder + path)
    if path.endswith("/"):
        rebased += "/"
    return rebased + link.removeprefix(path)


def path_from_docs_dir(entry_file: Path, docs_dir: Path) -> str | None:
    """Return the path that follows the site's `edit_uri`, quoted for a URL. Both arguments are absolute."""
    # An installed package, or a file on another drive, is not in the site's repository.
    if "site-packages" in entry_file.parts or entry_file.anchor != docs_dir.anchor:
        return None
    relative_path = os.path.relpath(os.path.realpath(entry_file.parent), os.path.realpath(docs_dir))
    return quote(Path(relative_path, entry_file.name).as_posix())
