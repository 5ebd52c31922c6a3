"""What both languages share: the contents of a generated module, and the pieces of source code that are alike."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from refusals.catalog import links, wire
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.catalog.wire import wire_form
from refusals.model.diagnostics import Problem, error, visible
from refusals.refused import WireForm
from refusals.render.guide.answers import Guide, entry_list, operation_list
from refusals.render.guide.lookup import WHOLE, Hit
from refusals.render.guide.source import FolderSource
from refusals.util.json_values import to_json

# The value of one member of a `WireForm`, which is `_Entry` in TypeScript.
EntryValue = str | int | tuple[str, ...] | dict[str, str] | dict[str, dict[str, str]]

_NO_SUCH_ID = 'The guide has no entry or section "{ids}". Ask with no id to list what there is.'
NOT_IN_GUIDE: dict[str, EntryValue] = {
    "title": "Not in the guide",
    "message": _NO_SUCH_ID,
    "escapes": {_NO_SUCH_ID: wire.marks_to_escape(_NO_SUCH_ID, wire.IN_SENTENCES)},
    "code": "unknown_entry",
    "status": 404,
    "shows_code": True,
}
_ENTRY_KEYS = (
    *("title", "code", "shows_code", "type", "status", "message", "does_not_mean", "landed", "fix", "procedure"),
    *("unlocks", "locks", "retry", "fields", "headers", "pointer", "escapes"),
)

_MOST_CHARACTERS_ON_ONE_LINE = 80
# What could end a line, or change how an editor shows it: control characters, and marks of width and direction.
# `str.isprintable` would make the output depend on the version of Python.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\xa0\xad\u061c\u200b-\u200f\u2028-\u202f\u2060-\u206f\ud800-\udfff\ufeff]")


class Function(NamedTuple):
    """The function for one refusal."""

    name: str
    entry: Refusal
    form: WireForm

    @property
    def entry_values(self) -> dict[str, EntryValue]:
        """The members of the form that do not have their default."""
        return {key: getattr(self.form, key) for key in _ENTRY_KEYS if getattr(self.form, key)}


class GuideText(NamedTuple):
    """The guide, as two tables."""

    # Each word that names entries or an operation, with the addresses of its pages.
    ids: dict[str, tuple[str, ...]]
    # The text at each address. The list of contents is at the empty address.
    pages: dict[str, str]


def functions_of(catalog: CatalogModel, function_name: Callable[[str], str]) -> list[Function]:
    """Return a function for each refusal that is not retired. Raises `Problem` if two get the same name."""
    functions: dict[str, Function] = {}
    collisions = []
    for entry in catalog.refusals:
        if entry.retired:
            continue
        name = function_name(entry.name)
        if name in functions:
            message = f'{entry.id} and {functions[name].entry.id} would both be the function "{name}"'
            fix = "rename one of the two files. Keep its old name in `aliases`, and its code in `code`."
            collisions.append(error("name_collision", entry.where, message, fix))
        else:
            functions[name] = Function(name, entry, wire_form(catalog, entry))
    if collisions:
        raise Problem(*collisions)
    return list(functions.values())


def guide_text(catalog: CatalogModel) -> GuideText:
    """Render every entry and section of the guide, with the recorded replies."""
    source = FolderSource(catalog)
    # Otherwise the source goes through the whole catalog again for each entry.
    source.read_recordings()
    guide = Guide(source)
    pages = {"": _list_of_contents(guide.catalog)}
    for entry in guide.catalog.entries.values():
        for address, text in _pages_of(guide, entry):
            pages[address] = text.rstrip("\n")
    ids = _ids_by_word(guide.catalog)
    for operation, refusals in guide.operations.items():
        address = refusals[0].id
        if len(refusals) > 1:
            address = f"operation.{operation}"
            pages[address] = operation_list(operation, sorted(refusals, key=lambda refusal: refusal.id))
        if not guide.catalog.get(operation):
            ids[operation] = tuple(dict.fromkeys([*ids.get(operation, ()), address]))
    return GuideText(ids, pages)


def _list_of_contents(catalog: CatalogModel) -> str:
    """The guide's own list offers questions and patterns, which a generated module does not take."""
    blocks = [f"# {catalog.settings.title}", catalog.settings.summary or ""]
    if catalog.entries:
        blocks += ["Ask for any of these by its id.", entry_list([*catalog.topics, *catalog.refusals])]
    return visible("\n\n".join(block.strip() for block in blocks if block))


def _pages_of(guide: Guide, entry: Entry) -> Iterator[tuple[str, str]]:
    text = guide.text(Hit(entry))
    yield entry.id, text
    if not entry.sections:
        return
    # For a long topic, the text above is only an outline.
    whole_text = guide.text(Hit(entry, whole=True))
    if whole_text != text:
        yield f"{entry.id}#{WHOLE}", whole_text
    for section in entry.sections:
        hit = Hit(entry, section)
        yield hit.address, guide.text(hit)


def _ids_by_word(catalog: CatalogModel) -> dict[str, tuple[str, ...]]:
    ids: dict[str, tuple[str, ...]] = {}
    for entry in catalog.entries.values():
        for word in dict.fromkeys(links.names_of(entry)):
            if word:
                ids[word] = (*ids.get(word, ()), entry.id)
    # An id wins over another entry's name or code.
    for entry in catalog.entries.values():
        for word in links.ids_of(entry):
            ids[word] = (entry.id,)
    return ids


def one_line(text: str) -> str:
    """Return prose as one line of printable characters, for a comment."""
    return " ".join(_INVISIBLE.sub(" ", text).split())


def bracketed(opening: str, items: Sequence[str], closing: str, indent: str) -> str:
    """Write one item on each line. An item may have several lines itself."""
    lines = [opening]
    for item in items:
        lines += [indent + line for line in f"{item},".split("\n")]
    return "\n".join([*lines, closing])


def is_short(items: Iterable[str]) -> bool:
    """Tell whether these items fit on one line, with room for what stands round them."""
    return len(", ".join(items)) <= _MOST_CHARACTERS_ON_ONE_LINE


def string(text: str) -> str:
    """Write a string literal, which means the same in both languages."""
    return _INVISIBLE.sub(lambda found: json.dumps(found[0])[1:-1], to_json(text))
