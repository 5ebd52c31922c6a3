"""Writes the lists of links for agents: llms.txt, and the Markdown versions of the indexes."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.catalog.wire import pointer_line
from refusals.render import outline, wordings
from refusals.render.markdown.commonmark import code, escape_outside_code, escape_text, markdown_list
from refusals.render.markdown.entries import llms_txt_link_line
from refusals.render.outline import FAMILIES, IndexPage
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import Urls, markdown_path

# Agents' fetch tools cut a page off at about this many characters.
_MAX_CHARACTERS = 50_000
# This leaves room for the headings of a part.
_MAX_LIST_CHARACTERS = _MAX_CHARACTERS - 2000

_SITE_ADVICE = "When a call is refused, fetch the refusal's page rather than guess."


class LlmsLink(Struct, frozen=True):
    """One line of a list in llms.txt. `path` is relative to the folder of llms.txt, and `note` is Markdown."""

    title: str
    path: str
    note: str = ""
    # What the list is sorted by, if not by the name of the file.
    sort_name: str = ""


# Each heading, with the links under it.
Lists = dict[str, Sequence[LlmsLink]]


def entry_link(entry: Entry) -> LlmsLink:
    """Link to an entry's Markdown version, with a note by which an agent can recognize it."""
    notes = []
    if entry.retired:
        notes.append("retired")
    if isinstance(entry, Refusal) and entry.code:
        notes.append(code(entry.code))
    if isinstance(entry, Refusal) and wordings.all_statuses(entry):
        notes.append(wordings.status_line(entry))
    summary = escape_text(outline.summary_line(entry))
    if summary:
        notes.append(summary)
    return LlmsLink(entry.title, markdown_path(entry), ", ".join(notes), outline.sort_name(entry))


def catalog_lists(catalog: CatalogModel) -> Lists:
    """Return the lists of a catalog's refusals, topics and index pages."""
    lists: Lists = {}
    for family, heading in FAMILIES.items():
        lists[heading] = [entry_link(entry) for entry in outline.grouped_entries(catalog, family)]
    lists["Indexes"] = [LlmsLink(page.title, page.markdown_path) for page in outline.index_pages(catalog)]
    return lists


def catalog_advice(content: SiteContent, urls: Urls) -> str:
    """Tell an agent how to use a catalog. Each sentence is there only if the catalog has what it speaks of."""
    formats = (
        f"Add `.json` in place of `.md` for an entry as data. "
        f"`{urls.link_to('catalog.json', urls.llms)}` lists them all, "
        f"and `{urls.link_to(urls.full_text, urls.llms)}` holds every entry in full."
    )
    if not content.catalog.refusals:
        return formats
    steps = markdown_list(list(_advice_steps(content)), ordered=True)
    return f"When a call is refused:\n\n{steps}\n\n{formats}"


def _advice_steps(content: SiteContent) -> Iterator[str]:
    settings = content.catalog.settings
    refusals = content.catalog.refusals
    known_by = "code" if any(map(content.shown_code, refusals)) else "message"
    finding = f"Find its {known_by} below, and fetch that page rather than guess."
    if any(refusal.has_default_type and content.shown_type_uri(refusal) for refusal in refusals):
        finding += " If it has a `type` URI, add `.md` to that."
    if _has_guide(content):
        finding += (
            " The tool's own `guide` gives the same text: pass it the id that the refusal names, or an operation."
        )
    elif _may_link_to_guide(content):
        finding += ' If its `Link` header has `rel="help"`, that address is the API\'s own guide, with the same text.'
    yield finding
    if any(refusal.landed and not refusal.nothing_landed for refusal in refusals):
        yield "Read what landed before you call again. A refused call may have been applied in part."
    if any(refusal.fix or refusal.procedure for refusal in refusals):
        yield "Follow its fix."
    guards = dict.fromkeys(guard for config in settings.executors.values() for guard in config.guards)
    if guards:
        yield f"Never drop {' or '.join(map(code, guards))} to get a call through."
    if any(refusal.kind == "finding" for refusal in refusals):
        yield "A refusal of the kind `finding` is to be reported, not retried."


def _has_guide(content: SiteContent) -> bool:
    """Tell whether a real reply has pointed to `guide`. The default pointer alone does not show that there is one."""
    settings = content.catalog.settings
    if "guide" not in (settings.guide_pointer or ""):
        return False
    for refusal in content.catalog.refusals:
        pointer = pointer_line(settings, refusal)
        for result in content.results_of(refusal):
            if any(pointer in exchange.reply.text for exchange in result.exchanges):
                return True
    return False


def _may_link_to_guide(content: SiteContent) -> bool:
    """Tell whether a real reply was an entry's problem details. A recording does not keep their `Link` header."""
    for refusal in content.catalog.refusals:
        for result in content.results_of(refusal):
            bodies = [exchange.reply.json for exchange in result.exchanges if exchange.reply.channel == "http"]
            if any(isinstance(body, dict) and body.get("title") == refusal.title for body in bodies):
                return True
    return False


def llms_files(title: str, summary: str | None, lists: Lists, urls: Urls, advice: str = _SITE_ADVICE) -> dict[str, str]:
    """Return the path and text of llms.txt. If it would be too long, its longest lists move to parts under llms/.

    `advice` stands before the lists.
    """
    summary = summary or f"What {title} refuses, why, and what to do."
    opening = [f"# {escape_text(title)}", f"> {escape_text(summary)}", advice]
    sections = {heading: _link_list(links, urls, urls.llms) for heading, links in lists.items() if links}
    part_files = {}
    longest_first = sorted(sections, key=lambda heading: -len(sections[heading]))
    for heading in longest_first:
        if len(_llms_text(opening, sections)) < _MAX_CHARACTERS:
            break
        links_to_parts = []
        for number, links in enumerate(_split_into_parts(lists[heading], urls), 1):
            part = LlmsLink(f"{heading}, part {number}", f"llms/{heading.lower()}-{number}.txt", _name_range(links))
            part_files[part.path] = _part_text(title, part, links, urls)
            links_to_parts.append(part)
        sections[heading] = _link_list(links_to_parts, urls, urls.llms)
    return {urls.llms: _llms_text(opening, sections)} | part_files


def _llms_text(opening: list[str], sections: dict[str, str]) -> str:
    blocks = list(opening)
    for heading, text in sections.items():
        blocks += [f"## {heading}", text]
    return "\n\n".join(blocks) + "\n"


def _part_text(title: str, part: LlmsLink, links: Sequence[LlmsLink], urls: Urls) -> str:
    opening = [f"# {escape_text(title)}", llms_txt_link_line(urls, part.path)]
    return _llms_text(opening, {part.title: _link_list(links, urls, part.path)})


def _split_into_parts(links: Sequence[LlmsLink], urls: Urls) -> Iterator[list[LlmsLink]]:
    part: list[LlmsLink] = []
    size = 0
    for link in links:
        # All parts are in one folder, so a line has the same length in each.
        length = len(_link_line(link, urls, "llms/part"))
        if part and size + length > _MAX_LIST_CHARACTERS:
            yield part
            part = []
            size = 0
        part.append(link)
        size += length + 1
    yield part


def _name_range(links: Sequence[LlmsLink]) -> str:
    """Write "`first` to `last`", so that an agent can choose a part."""
    return f"{code(_name_in_range(links[0]))} to {code(_name_in_range(links[-1]))}"


def _name_in_range(link: LlmsLink) -> str:
    return link.sort_name or link.path.rpartition("/")[2].removesuffix(".md")


def _link_list(links: Sequence[LlmsLink], urls: Urls, from_file: str) -> str:
    return "\n".join([_link_line(link, urls, from_file) for link in links])


def _link_line(link: LlmsLink, urls: Urls, from_file: str) -> str:
    line = f"- [{escape_outside_code(link.title)}]({urls.link_to(link.path, from_file)})"
    if link.note:
        line += f": {link.note}"
    return line


def index_markdown(page: IndexPage, urls: Urls) -> str:
    """Write the Markdown version of one page of an index."""
    from_file = page.markdown_path
    blocks = [f"# {page.title}", llms_txt_link_line(urls, from_file), escape_text(page.description)]
    if page.number < page.count:
        next_page = outline.index_path(page.family, page.number + 1) + "/index.md"
        blocks.append(f"Page {page.number} of {page.count}. [Next page]({urls.link_to(next_page, from_file)})")
    for group, entries in groupby(page.entries, lambda entry: entry.group):
        if group:
            blocks.append(f"## {escape_text(outline.group_title(group))}")
        links = [entry_link(entry) for entry in entries]
        blocks.append(_link_list(links, urls, from_file))
    return "\n\n".join(blocks) + "\n"
