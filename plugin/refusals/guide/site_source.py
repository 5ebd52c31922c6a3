"""The shelf over a deployed site: catalog.json for the names, and the twins for the text."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx
import msgspec

from refusals import limits
from refusals.catalog import prose
from refusals.catalog.model import (
    FORMAT_VERSION,
    CatalogModel,
    CatalogSettings,
    Entry,
    Refusal,
    Retired,
    Section,
    Topic,
)
from refusals.catalog.paths import page_path
from refusals.diagnostics import NOWHERE, Problem, error, visible
from refusals.guide.source import SearchDocument, heading
from refusals.publish.json_documents import CatalogDocument, RefusalRow, TopicRow
from refusals.publish.site_urls import markdown_path

_SECONDS = 30
# llms-full.txt holds every entry.
_MOST_BYTES = 8 * limits.REPLY_BYTES
_ID = re.compile(r"^- Id: `([^`]+)`$", re.MULTILINE)


class _Versioned(msgspec.Struct):
    format_version: int


class SiteSource:
    """Fetches only under the address that it is given, so a preview or a mirror reads as itself. Raises `Problem`."""

    def __init__(self, url: str) -> None:
        self._root = re.sub(r"/(catalog\.json|llms\.txt|index\.html)$", "", re.split("[?#]", url)[0]).rstrip("/") + "/"
        document = self._document()
        rows: list[RefusalRow | TopicRow] = [*document.refusals, *document.topics]
        entries = {entry.id: entry for entry in map(_entry, rows)}
        self.catalog = CatalogModel(
            folder=Path(),
            settings=CatalogSettings(title=document.title, summary=document.summary, base_url=document.base_url),
            entries=entries,
            aliases={f"{entry.family}.{alias}": id for id, entry in entries.items() for alias in entry.aliases},
        )
        linked = (row.urls.html.removesuffix(page_path(_entry(row))) for row in rows[:1])
        self.roots: tuple[str, ...] = tuple(filter(None, [self._root, document.base_url, *linked]))

    def page(self, entry: Entry, section: Section | None) -> str:
        path = markdown_path(entry, section)
        text = self._fetch(path)
        if not _ID.search(text):
            raise self._fault(path, "is not an entry's text", "check that the host serves .md files as they are.")
        return visible(text.replace("\r\n", "\n"))

    def passages(self) -> Iterator[SearchDocument]:
        texts = dict(_twins(self._fetch("llms-full.txt").replace("\r\n", "\n")))
        for entry in self.catalog.entries.values():
            opening, parts = prose.split_sections(texts.get(entry.id, ""))
            if isinstance(entry, Refusal):
                said = (part.text for part in parts if not re.match("Example|See also|Referred", part.title))
                opening = "\n".join([entry.message or "", *entry.tags, *said])
            yield entry.id, heading(entry), _unlinked(opening)
            # A twin keeps its topic's sections in order, and puts its own after them.
            for section, part in zip(entry.sections, parts, strict=False):
                yield (
                    f"{entry.id}#{section.id}",
                    f"{section.title} {section.id}",
                    f"{entry.title}\n{_unlinked(part.text)}",
                )

    def _document(self) -> CatalogDocument:
        text = self._fetch("catalog.json")
        try:
            if (version := msgspec.json.decode(text, type=_Versioned).format_version) > FORMAT_VERSION:
                message = f"this site has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
                raise Problem(error("newer_format", NOWHERE, message, "upgrade mkdocs-refusals."))
            return msgspec.json.decode(text, type=CatalogDocument)
        except (msgspec.DecodeError, RecursionError) as fault:
            raise self._fault("catalog.json", f"is not a published catalog ({fault})") from None

    def _fetch(self, path: str) -> str:
        body = bytearray()
        try:
            with httpx.stream("GET", self._root + quote(path), follow_redirects=True, timeout=_SECONDS) as response:
                if not response.is_success:
                    raise self._fault(path, f"answered {response.status_code}")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MOST_BYTES:
                        raise self._fault(path, f"is larger than {_MOST_BYTES // limits.MIB} MiB")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as fault:
            raise self._fault(path, f"could not be fetched ({fault or type(fault).__name__})") from None
        return body.decode("utf-8-sig", "replace")

    def _fault(self, path: str, what: str, fix: str | None = None) -> Problem:
        shown = re.sub(r"//[^/]*@", "//", self._root + path, count=1)
        fix = fix or "give the address under which catalog.json stands, with https:// and any prefix."
        return Problem(error("site_unreachable", NOWHERE, f"{shown} {what}", fix))


def _entry(row: RefusalRow | TopicRow) -> Entry:
    retired = Retired(since=row.retired.since, use=row.retired.use) if row.retired else None
    entry: Entry
    if isinstance(row, RefusalRow):
        entry = Refusal(title=row.title, code=row.code, type_uri=row.type, message=row.message)
    else:
        entry = Topic(title=row.title, sections=tuple(Section(s.id, s.title, "") for s in row.sections))
    return msgspec.structs.replace(entry, name=row.name, aliases=row.aliases, tags=row.tags, retired=retired)


def _twins(text: str) -> Iterator[tuple[str, str]]:
    """The id and the text of each twin in llms-full.txt."""
    chunks: list[list[str]] = [[]]
    for line, fenced in prose.lines(text):
        if not fenced and _ID.match(line):
            chunks.append([])
        chunks[-1].append(line)
    for first, *rest in chunks[1:]:
        # The next twin's title stands before its id.
        yield first.split("`")[1], re.sub(r"\n# .*\s*(> .*\s*)?\Z", "", "".join(rest))


def _unlinked(text: str) -> str:
    return re.sub(r"\]\([^)\s]*\)", "]", text)
