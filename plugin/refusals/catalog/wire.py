"""A refusal as our runtime sends it, before any value is filled in.

The runtime and the generated modules both start from this, so that they say the same.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct, structs

from refusals.catalog import messages, prose
from refusals.catalog.escapes import without_escapes
from refusals.catalog.model import CatalogModel, CatalogSettings, Refusal
from refusals.catalog.paths import page_path
from refusals.catalog.plain_links import with_plain_links
from refusals.refused import DOUBLE_QUOTES, GUIDE_POINTER, LABELS, Advice

# Each text is one kind of mark. Languages differ in which of its characters opens, as in „this“ and »this«.
_SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b\uff07"
_QUOTES = (DOUBLE_QUOTES, _SINGLE_QUOTES, "«»", "\u2039\u203a", "「」", "『』")
IN_SENTENCES = (*_QUOTES, "`")
# An address stands between angle brackets, as in `Link`.
IN_HEADERS = (*IN_SENTENCES, "<>")

# Stands for a placeholder while the template is read. Like most values, it is part of a word.
_VALUE = "_"
# As in "don't" and "{owner}'s". Scripts with no spaces put a real quotation mark between two letters.
_APOSTROPHE = re.compile(r"(?<=\w)['\u2019](?=[A-Za-zÀ-ÿ])")
# These two are matched against the character before a mark and the one after it.
_STARTS_WORDS = re.compile(r"\W\w|\s\S")
_ENDS_WORDS = re.compile(r"\w\W")


class WireForm(Struct, frozen=True, kw_only=True):
    """What one entry sends. Links are plain text already.

    `message`, `landed`, `procedure` and `headers` are templates for `messages.fill`, and `fix` for
    `messages.fill_given`. `shows_code` says that the text needs a line for the code. `pointer` is its last line, which
    may be empty. `escapes` has each template with a placeholder between marks, and what to escape in those values.
    """

    id: str
    name: str
    code: str | None
    type: str | None
    title: str
    status: int | None
    is_protocol_error: bool
    message: str
    shows_code: bool
    does_not_mean: tuple[str, ...]
    landed: str | None
    fix: tuple[str, ...]
    procedure: tuple[str, ...]
    unlocks: tuple[str, ...]
    locks: tuple[str, ...]
    retry: str | None
    fields: tuple[str, ...]
    headers: dict[str, str]
    pointer: str
    escapes: dict[str, dict[str, str]] = {}

    @property
    def required_values(self) -> list[str]:
        """The names of the values that a caller must give: placeholders first, and then fields."""
        names: list[str] = []
        for template in (self.message, self.landed or "", *self.procedure, *self.headers.values()):
            names += messages.placeholders(template)
        return list(dict.fromkeys([*names, *self.fields]))

    @property
    def optional_values(self) -> list[str]:
        """The names that only `fix` has. Without a value, such a placeholder stays as it is written."""
        required = self.required_values
        names: list[str] = []
        for template in self.fix:
            names += messages.placeholders(template)
        return [name for name in dict.fromkeys(names) if name not in required]


def wire_form(catalog: CatalogModel, entry: Refusal) -> WireForm:
    """Return what an entry sends."""
    message = entry.message or messages.escape(entry.title)
    pointer = pointer_line(catalog.settings, entry)
    address_of = partial(_address_on_the_wire, catalog)
    landed = entry.landed and entry.landed.strip()
    form = WireForm(
        id=entry.id,
        name=entry.name,
        code=entry.code,
        type=entry.type_uri,
        title=entry.title,
        status=entry.status,
        is_protocol_error=entry.channel == "protocol",
        message=message,
        shows_code=not _has_code(entry, message, pointer),
        does_not_mean=tuple(text.strip() for text in entry.does_not_mean),
        landed="nothing" if entry.nothing_landed else landed,
        fix=tuple(_as_sent(text, address_of) for text in entry.fix),
        procedure=tuple(_as_sent(text, address_of) for text in entry.procedure),
        unlocks=entry.unlocks,
        locks=entry.locks,
        retry=entry.retry,
        fields=tuple(entry.fields),
        headers={name: template.strip() for name, template in entry.headers.items()},
        pointer=pointer,
    )
    return structs.replace(form, escapes=_escapes(form))


def _escapes(form: WireForm) -> dict[str, dict[str, str]]:
    escapes = {}
    for template in (form.message, form.landed or "", *form.fix, *form.procedure):
        escapes[template] = marks_to_escape(template, IN_SENTENCES)
    for template in form.headers.values():
        escapes[template] = marks_to_escape(template, IN_HEADERS)
    return {template: marks for template, marks in escapes.items() if marks}


def _as_sent(markdown: str, address_of: Callable[[str], str]) -> str:
    return without_escapes(with_plain_links(markdown, address_of)).strip()


def pointer_line(settings: CatalogSettings, entry: Refusal) -> str:
    """Return the line that says where to read more. It is empty if the catalog wants none."""
    url = f"{settings.base_url or ''}{page_path(entry)}.md"
    return messages.fill_given((settings.guide_pointer or "").strip(), {"id": entry.id, "url": url})


def _has_code(entry: Refusal, message: str, pointer: str) -> bool:
    """Tell whether the text says the code anyway, or the entry has none."""
    if entry.code is None:
        return True
    if entry.code == entry.name and (entry.id in pointer or page_path(entry) in pointer):
        return True
    # A plain word, such as "conflict", may be in a sentence by chance.
    if entry.code.isalpha():
        return False
    whole_word = re.compile(rf"(?<![\w-]){re.escape(entry.code)}(?![\w-])")
    return any(whole_word.search(piece) for piece in messages.split(message).pieces)


def _address_on_the_wire(catalog: CatalogModel, destination: str) -> str:
    """An id is what `guide` takes. A tool with a pointer of its own may have no guide, so it gets the page's URL."""
    settings = catalog.settings
    target = catalog.get(destination) if prose.is_address(destination) else None
    if target is None or settings.guide_pointer == GUIDE_POINTER or not settings.base_url:
        return destination
    _, mark, section = destination.partition("#")
    return f"{settings.base_url}{page_path(target)}/{mark}{section}"


def advice_lines(advice: Advice | WireForm) -> Iterator[str]:
    """Yield the lines of a refusal's text that hold its advice, with its values filled in or not."""
    yield from _labelled(LABELS["does_not_mean"], advice.does_not_mean)
    if advice.landed == "nothing":
        yield f"{LABELS['landed']} nothing."
    elif advice.landed:
        yield f"{LABELS['landed']} {advice.landed}"
    yield from _labelled(LABELS["fix"], advice.fix)
    if advice.procedure:
        yield LABELS["procedure"]
        for number, step in enumerate(advice.procedure, 1):
            yield _list_item(f"{number}. ", step)
    if advice.unlocks:
        yield f"{LABELS['unlocks']} {', '.join(advice.unlocks)}"
    if advice.locks:
        yield f"{LABELS['locks']} {', '.join(advice.locks)}"
    if advice.retry in ("never", "later"):
        yield LABELS[advice.retry]


def _labelled(label: str, texts: Sequence[str]) -> Iterator[str]:
    """One text follows its label on the same line, and several make a list under it."""
    if len(texts) == 1:
        yield f"{label} {texts[0]}"
    elif texts:
        yield label
        for text in texts:
            yield _list_item("- ", text)


def _list_item(marker: str, text: str) -> str:
    indent = " " * len(marker)
    return marker + text.replace("\n", "\n" + indent)


def marks_to_escape(template: str, kinds: tuple[str, ...]) -> dict[str, str]:
    """Return the characters to escape in the value of each placeholder that stands between marks.

    A repeated placeholder has one answer, because `messages.matches` expects the same text in each place.
    """
    marks: dict[str, str] = {}
    for kind in kinds:
        for name in _names_inside(template, kind):
            marks[name] = marks.get(name, "") + kind
            # A backslash could cancel the closing quotation mark. Between backticks it has no meaning.
            if kind in _QUOTES:
                marks[name] += "\\"
    return {name: "".join(dict.fromkeys(characters)) for name, characters in marks.items()}


def _names_inside(template: str, kind: str) -> Iterator[str]:
    pieces, names = messages.split(template)
    depth = 0
    for index, name in enumerate(names):
        start = _VALUE if index else " "
        text = _APOSTROPHE.sub("", start + pieces[index] + _VALUE)
        # Several backticks in a row are one mark.
        for found in re.finditer("`+" if kind == "`" else f"[{kind}]", text):
            neighbours = text[found.start() - 1] + text[found.end()]
            depth = _depth_after_mark(depth, neighbours)
        if depth:
            yield name


def _depth_after_mark(depth: int, neighbours: str) -> int:
    """Marks are not just paired, because a sentence may have a single one, as in `a 5" disk`."""
    if _STARTS_WORDS.fullmatch(neighbours):
        return depth + 1
    if depth:
        return depth - 1
    return 0 if _ENDS_WORDS.fullmatch(neighbours) else 1
