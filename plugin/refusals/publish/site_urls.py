"""The addresses of what we publish."""

import posixpath
import re
from urllib.parse import quote, urljoin

from msgspec import Struct

from refusals.catalog.model import Entry, Section
from refusals.catalog.paths import page_path


class Urls(Struct, frozen=True):
    """`root` is the catalog's public root, ending in a slash. With none, addresses are relative."""

    root: str | None = None
    llms: str = "llms.txt"

    def to(self, path: str, origin: str = "") -> str:
        """The address of `path` as written in the file `origin`. Both are relative to the catalog's root."""
        return self.root + quote(path) if self.root else relative(path, origin)

    def follow(self, link: str, source: str, origin: str) -> str:
        """The address for a link that an author wrote in the page `source`."""
        if is_external(link):
            return link
        link = re.sub(r"(^|/)README\.md(?=#|$)", r"\1index.md", link)
        return urljoin(self.root + source, link) if self.root else moved(link, source, origin)


def markdown_path(entry: Entry, section: Section | None = None) -> str:
    return f"{page_path(entry)}/{section.id}.md" if section else f"{page_path(entry)}.md"


def is_external(link: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]*:|//", link))


def relative(path: str, origin: str) -> str:
    """From the file `origin` to `path`, which is a folder if it ends in a slash."""
    here, there = origin.split("/")[:-1], path.split("/")
    while here and len(there) > 1 and here[0] == there[0]:
        del here[0], there[0]
    return "../" * len(here) + quote("/".join(there)) or "./"


def moved(link: str, source: str, origin: str) -> str:
    """A link that was written in `source`, as it must read in `origin`."""
    if is_external(link) or link.startswith(("/", "#")) or posixpath.dirname(source) == posixpath.dirname(origin):
        return link
    folder = relative(source.rpartition("/")[0] + "/", origin)
    path, rest = re.match(r"([^#?]*)(.*)", link, re.DOTALL).groups()  # type: ignore[union-attr]
    return posixpath.normpath(folder + path) + "/" * path.endswith("/") + rest
