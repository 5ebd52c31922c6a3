"""What readers search: the data behind the index's filter and the 404 page, and the text for a site's own search."""

from typing import Any

from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Entry, Refusal, Topic
from refusals.publish import outline
from refusals.publish.commonmark import one_line
from refusals.publish.markup import Templates
from refusals.publish.outline import EntryPage

# A browser indexes about a megabyte in a second or two. Entries share this many characters of search text.
_SEARCH_BUDGET = 800_000
_LEAST_SHARE = 80


def filter_rows(catalog: CatalogModel, family: str) -> list[dict[str, Any]]:
    """Read by assets/refusals.js, and no public format."""
    share = _share(catalog)
    return [
        {key: value for key, value in _row(entry, share).items() if value}
        for entry in outline.in_order(catalog, family)
    ]


def _row(entry: Entry, share: int) -> dict[str, Any]:
    row = {
        "name": entry.name,
        "title": one_line(entry.title),
        "gist": outline.gist(entry),
        "tags": entry.tags,
        "aliases": entry.aliases,
        "retired": bool(entry.retired),
        "words": " ".join(dict.fromkeys(f"{entry.group} {_prose(entry)[:share]}".lower().split())),
    }
    if isinstance(entry, Refusal):
        pieces = messages.split(entry.message)[0] if entry.message else ()
        row |= {"code": entry.code, "type": entry.type, "status": entry.status, "kind": entry.kind}
        row |= {"pieces": [piece for piece in pieces if piece.strip()], "contains": entry.contains}
    return row


def _share(catalog: CatalogModel) -> int:
    return max(_LEAST_SHARE, _SEARCH_BUDGET // max(1, len(catalog.entries)))


def _prose(entry: Entry) -> str:
    return outline.plain(" \n".join(text for _, text in entry.markdown))


def search_page(catalog: CatalogModel, templates: Templates, page: EntryPage) -> str:
    """A page reduced to the words that should find it. Calls and replies would swamp the index and slow the build."""
    entry, share = page.entry, _share(catalog)
    names, sections = [entry.name, *entry.aliases], []
    if isinstance(entry, Refusal):
        names = [entry.code or "", *names]
        text = " ".join([outline.gist(entry, 400), _prose(entry), *entry.does_not_mean])
    else:
        assert isinstance(entry, Topic)
        text = outline.plain(f"{entry.summary or ''} {(entry.body or '').partition('## ')[0]}")
        sections = [(s.id, outline.plain(s.title), _cut(outline.plain(s.text), share)) for s in entry.sections]
    text = " ".join([*dict.fromkeys(filter(None, names)), _cut(text, share)])
    return templates.render("search.html", title=page.title, text=text, sections=sections)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rpartition(" ")[0] or text[:length]
