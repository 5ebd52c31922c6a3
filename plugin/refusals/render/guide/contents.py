"""Writes the guide's lists: the contents of a catalog, and the outline of a long topic."""

from collections.abc import Iterable, Sequence

from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.model.diagnostics import visible
from refusals.render.guide.lookup import WHOLE
from refusals.render.markdown.commonmark import escape_outside_code

# The most entries of one family that the contents name.
_MOST_LISTED = 100


def catalog_contents(catalog: CatalogModel) -> str:
    """Write the answer to a request that names nothing: the catalog's title, its topics and its refusals."""
    blocks = [f"# {catalog.settings.title}"]
    summary = (catalog.settings.summary or "").strip()
    if summary:
        blocks.append(summary)
    if catalog.entries:
        blocks.append("Ask for any of these by its id, or ask a question.")
    else:
        blocks.append("There are no entries.")
    if catalog.topics:
        blocks += ["## Topics", _shortened_list(catalog.topics)]
    if catalog.refusals:
        blocks += ["## Refusals", _shortened_list(catalog.refusals)]
    return visible("\n\n".join(blocks)) + "\n"


def _shortened_list(entries: Sequence[Entry]) -> str:
    text = entry_list(entries[:_MOST_LISTED])
    left_out = len(entries) - _MOST_LISTED
    if left_out > 0:
        family = entries[0].family
        text += f"\n- … and {left_out:,} more. `{family}.*` lists them all; so does any start of an id with a `*`."
    return text


def entry_list(entries: Iterable[Entry]) -> str:
    """Write a line for each entry, with its id and title."""
    return "\n".join(_entry_line(entry) for entry in entries)


def _entry_line(entry: Entry) -> str:
    notes = []
    if isinstance(entry, Refusal) and entry.code and entry.code != entry.name:
        notes.append(f"code {entry.code}")
    if entry.retired:
        notes.append("retired")
    title = escape_outside_code(" ".join(entry.title.split()))
    line = f"- `{entry.id}`: {title}"
    if notes:
        line += f" ({', '.join(notes)})"
    return visible(line)


def topic_outline(topic: Entry, opening: str) -> str:
    """Write a long topic as its opening, followed by the address by which to ask for each section."""
    advice = f"This topic is long. Ask for the sections that you need, or for all of it as `{topic.id}#{WHOLE}`."
    sections = "\n".join(f"- `{topic.id}#{section.id}`: {section.title}" for section in topic.sections)
    return visible(f"{opening}\n\n## Sections\n\n{advice}\n\n{sections}\n")
