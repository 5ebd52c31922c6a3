"""A refusal as our runtime sends it, before any value is filled in.

The runtime and the generated modules both start from this, so that they say the same.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from refusals.catalog import messages, prose
from refusals.catalog.model import CatalogModel, CatalogSettings, Refusal
from refusals.catalog.paths import page_path
from refusals.refused import DOUBLE_QUOTES, GUIDE_POINTER, WireForm, fill_given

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


def wire_form(catalog: CatalogModel, entry: Refusal) -> WireForm:
    """Return what an entry sends."""
    message = entry.message or messages.escape(entry.title)
    pointer = pointer_line(catalog.settings, entry)
    address_of = partial(_address_on_the_wire, catalog)
    landed = entry.landed and entry.landed.strip()
    form = WireForm(
        id=entry.id,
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
    required = _value_names([form.message, form.landed or "", *form.procedure, *form.headers.values()], form.fields)
    optional = tuple(name for name in _value_names(form.fix) if name not in required)
    return form._replace(escapes=_escapes(form), required_values=required, optional_values=optional)


def _value_names(templates: Sequence[str], fields: Sequence[str] = ()) -> tuple[str, ...]:
    """Return the placeholders and then the fields, each once."""
    names: list[str] = []
    for template in templates:
        names += messages.placeholders(template)
    return tuple(dict.fromkeys([*names, *fields]))


def _escapes(form: WireForm) -> dict[str, dict[str, str]]:
    escapes = {}
    for template in (form.message, form.landed or "", *form.fix, *form.procedure):
        escapes[template] = marks_to_escape(template, IN_SENTENCES)
    for template in form.headers.values():
        escapes[template] = marks_to_escape(template, IN_HEADERS)
    return {template: marks for template, marks in escapes.items() if marks}


def _as_sent(markdown: str, address_of: Callable[[str], str]) -> str:
    return prose.as_plain_words(markdown, address_of).strip()


def pointer_line(settings: CatalogSettings, entry: Refusal) -> str:
    """Return the line that says where to read more. It is empty if the catalog wants none."""
    url = f"{settings.base_url or ''}{page_path(entry)}.md"
    return fill_given((settings.guide_pointer or "").strip(), {"id": entry.id, "url": url})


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


def marks_to_escape(template: str, kinds: tuple[str, ...]) -> dict[str, str]:
    """Return the characters to escape in the value of each placeholder that stands between marks.

    A repeated placeholder has one answer, because `messages.matches` expects the same text in each place.
    """
    marks: dict[str, str] = {}
    for kind in filter(set(template).intersection, kinds):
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
