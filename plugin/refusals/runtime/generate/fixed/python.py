"""What a generated Python module has after its copy of `refused.py`, which also has these imports."""

from collections.abc import Iterable, Mapping

from refusals.refused import BaseRefused, WireForm, _guide_ids

# Start of what is copied.
# The default of an optional value. None is a value too.
_NOT_GIVEN = object()
# A name that no argument of a function can have.
_Entry = WireForm


class Refused(BaseRefused):
    """A refusal, as the functions of this module return it. `str()` of it is `text()`."""

    # `refusals verify` knows the class by this attribute.
    _generated_by_refusals = True

    def __init__(self, form: WireForm, values: Mapping[str, object]) -> None:
        self._fill_in(form, {name: value for name, value in values.items() if value is not _NOT_GIVEN})
        self.status = form.status or 400


def guide(ids: Iterable[str | int] | str | int | None = ()) -> str:
    """Return the text of these entries or sections, or with no ids a list of what there is.

    Raises `Refused` if none of them is found.
    """
    words = [word for word in dict.fromkeys(word.strip() for word in _guide_ids(ids)) if word]
    if not words:
        return _PAGES[""] + "\n"
    addresses = []
    unknown = []
    for word in words:
        found = _addresses_of(word)
        addresses += found
        if not found:
            unknown.append(word)
    texts = [_PAGES[address] for address in dict.fromkeys(addresses)]
    if unknown:
        refused = Refused(_NOT_IN_GUIDE, {"ids": unknown})
        if not texts:
            raise refused
        texts.append(refused.message)
    return "\n\n---\n\n".join(texts) + "\n"


def _addresses_of(word: str) -> list[str]:
    # A code or a type URI may itself hold a #, so the whole word is tried first.
    if word in _IDS:
        return list(_IDS[word])
    name, _, section = word.partition("#")
    addresses = []
    for entry_id in _IDS.get(name, ()):
        if f"{entry_id}#{section}" in _PAGES:
            addresses.append(f"{entry_id}#{section}")
        elif section == "*":
            addresses.append(entry_id)
    return addresses


# End of what is copied.

_NOT_IN_GUIDE = WireForm()
_IDS: dict[str, tuple[str, ...]] = {}
_PAGES: dict[str, str] = {}
