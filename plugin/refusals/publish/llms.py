"""llms.txt, and the twins of the indexes: lists of links for agents."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.publish import outline
from refusals.publish.commonmark import code, escaped, sentence
from refusals.publish.markdown_version import pointer
from refusals.publish.outline import FAMILIES, IndexPage
from refusals.publish.site_urls import Urls, markdown_path

# Agents' fetch tools cut a page off at about this many characters.
LIMIT = 50_000

_ADVICE = """\
When a call is refused:

1. Read the refusal whole. It says what was wrong, what landed and what to do next.
2. Keep your guards. Never drop a precondition, such as an ETag or an expected value, to get a call through.
3. Fetch the refusal's page once rather than guess: find its code below, or add `.md` to its `type` URI.
4. Follow its fix. A refusal of the kind `finding` is to be reported, not retried."""


class Link(Struct, frozen=True):
    """`path` is relative to the folder of llms.txt. `note` is Markdown."""

    title: str
    path: str
    note: str = ""


Lists = dict[str, Sequence[Link]]


def entry_link(entry: Entry) -> Link:
    notes = ["retired"] if entry.retired else []
    if isinstance(entry, Refusal):
        notes += [code(entry.code) if entry.code else "", str(entry.status or "")]
    return Link(entry.title, markdown_path(entry), ", ".join(filter(None, [*notes, escaped(outline.gist(entry))])))


def catalog_lists(catalog: CatalogModel) -> Lists:
    lists: Lists = {
        title: [entry_link(entry) for entry in outline.in_order(catalog, family)] for family, title in FAMILIES.items()
    }
    indexes = (page for page in outline.pages(catalog) if isinstance(page, IndexPage))
    return lists | {"Indexes": [Link(page.title, page.twin) for page in indexes]}


def _lines(links: Sequence[Link], urls: Urls, origin: str) -> list[str]:
    return [
        f"- [{sentence(link.title)}]({urls.to(link.path, origin)}){link.note and ': '}{link.note}" for link in links
    ]


def llms_files(title: str, summary: str | None, lists: Lists, urls: Urls, closing: str = "") -> dict[str, str]:
    """llms.txt and, where it would be too long, the parts under llms/ that its longest lists move to."""
    opening = [f"# {escaped(title)}", f"> {escaped(summary or f'What {title} refuses, why, and what to do.')}", _ADVICE]
    sections = {name: "\n".join(_lines(links, urls, urls.llms)) for name, links in lists.items() if links}
    files = {}

    def whole() -> str:
        listed = (f"## {name}\n\n{text}" for name, text in sections.items())
        return "\n\n".join(filter(None, [*opening, closing, *listed])) + "\n"

    for name in sorted(sections, key=lambda name: -len(sections[name])):
        if len(whole()) < LIMIT:
            break
        parts = []
        for number, chunk in enumerate(_chunks(lists[name], urls), 1):
            path, heading = f"llms/{name.lower()}-{number}.txt", f"{name}, part {number}"
            body = "\n".join(_lines(chunk, urls, path))
            files[path] = f"# {escaped(title)}\n\n{pointer(urls, path)}\n\n## {heading}\n\n{body}\n"
            ends = (code(link.path.rpartition("/")[2].removesuffix(".md")) for link in (chunk[0], chunk[-1]))
            parts.append(Link(heading, path, " to ".join(ends)))
        sections[name] = "\n".join(_lines(parts, urls, urls.llms))
    return {urls.llms: whole()} | files


def _chunks(links: Sequence[Link], urls: Urls) -> Iterator[Sequence[Link]]:
    start, size = 0, 0
    for index, line in enumerate(_lines(links, urls, "llms/part")):
        if size and size + len(line) > LIMIT - 2000:
            yield links[start:index]
            start, size = index, 0
        size += len(line) + 1
    yield links[start:]


def index_twin(page: IndexPage, urls: Urls) -> str:
    blocks = [f"# {page.title}", pointer(urls, page.twin), escaped(page.description)]
    for group, entries in groupby(page.entries, lambda entry: entry.group):
        blocks += [f"## {escaped(outline.group_title(group))}"] if group else []
        blocks.append("\n".join(_lines([entry_link(entry) for entry in entries], urls, page.twin)))
    if page.number < page.count:
        following = outline.index_path(page.family, page.number + 1) + "/index.md"
        blocks.insert(3, f"Page {page.number} of {page.count}. [Next page]({urls.to(following, page.twin)})")
    return "\n\n".join(blocks) + "\n"
