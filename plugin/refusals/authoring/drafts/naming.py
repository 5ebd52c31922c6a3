"""Makes names and titles for drafts, and finds a name that is not taken."""

import re
import unicodedata
from pathlib import PurePosixPath

from refusals.catalog.loader import entry_paths
from refusals.catalog.model import CatalogModel
from refusals.catalog.paths import FAMILY_FILES, FORMAT_SUFFIXES
from refusals.catalog.user_files import shown_path
from refusals.catalog.values import ILLEGAL_IN_NAME

SCHEMA_FOLDER = "schema"

_MAX_NAME_LENGTH = 80
_MAX_WORDS_IN_NAME = 6

_URI_START = re.compile(r"https?://|/|urn:|tag:")
_URI_SEPARATOR = re.compile(r"[/#:=]")
_HTML_SUFFIX = re.compile(r"\.html?$")
_MINUS_SIGN = re.compile(r"^-(?=\d)")
# A page whose name ends in .html has no Markdown, text or JSON version, and a_LOCAL_1 looks like a merge tool's copy.
_START_OF_RESERVED_ENDING = re.compile(r"\.(?=html$)|_(?=(?:BACKUP|BASE|LOCAL|REMOTE)_\d+$)")
# Windows cannot hold a file of such a name.
_WINDOWS_DEVICE = re.compile(r"^(?P<device>con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE)
_WORD_BOUNDARY = re.compile(r"[\s_./:-]+|(?<=[a-z])(?=[A-Z])")


class TakenNames:
    """The names that are in use under refusal/ on the site. Letter case is ignored, as on some disks."""

    def __init__(self, catalog: CatalogModel | None = None) -> None:
        self._owners = dict.fromkeys(FAMILY_FILES, "a file that every site has")
        # The search for a free name goes on from here, so that many equal names are not slow.
        self._last_numbers: dict[str, int] = {}
        if catalog is not None:
            self._take_names_of(catalog)

    def owner_of(self, name: str) -> str | None:
        """Return words that say what has taken the name, or None if it is free."""
        for file in _site_files_for(name):
            if file in self._owners:
                return self._owners[file]
        return None

    def take(self, name: str, owner: str = "another draft") -> None:
        """Mark a name as taken."""
        for file in _site_files_for(name):
            self._owners.setdefault(file, owner)

    def free_name(self, preferred: str) -> str:
        """Return the preferred name if it is free, or else that name with the first free number, as in `name-2`."""
        number = self._last_numbers.get(preferred.lower(), 1)
        while self.owner_of(_numbered(preferred, number)):
            number += 1
        self._last_numbers[preferred.lower()] = number
        return _numbered(preferred, number)

    def take_free_name(self, preferred: str) -> str:
        """Find a name as `free_name` does, and take it."""
        name = self.free_name(preferred)
        self.take(name)
        return name

    def _take_names_of(self, catalog: CatalogModel) -> None:
        for path in entry_paths(catalog.folder):
            if path.startswith("refusals/"):
                self.take(PurePosixPath(path).stem, shown_path(catalog.folder / path))
        for entry in catalog.refusals:
            for alias in entry.aliases:
                self.take(alias, f"an alias in {entry.where.file}")


def _site_files_for(name: str) -> list[str]:
    return [name.lower() + suffix for suffix in ("", *FORMAT_SUFFIXES)]


def _numbered(name: str, number: int) -> str:
    if number == 1:
        return name
    return f"{name}-{number}"


def name_for_code(code: str) -> str:
    """Return the legal name that is nearest to a code or a type URI. It is empty if no character is legal."""
    if _URI_START.match(code):
        uri = _HTML_SUFFIX.sub("", code.rstrip("/#"))
        code = _URI_SEPARATOR.split(uri)[-1]
    name = _MINUS_SIGN.sub("minus-", _without_accents(code))
    name = ILLEGAL_IN_NAME.sub("-", name)
    name = name[:_MAX_NAME_LENGTH].strip("_.-")
    name = _START_OF_RESERVED_ENDING.sub("-", name)
    return _WINDOWS_DEVICE.sub(r"\g<device>_", name)


def name_for_words(text: str) -> str:
    """Return a name such as `the_token_is_missing`, made from the first words of a text. It may be empty."""
    return name_for_code("_".join(plain_words(text)[:_MAX_WORDS_IN_NAME]))


def plain_words(text: str) -> list[str]:
    """Return the words and numbers of a text, in lower-case ASCII."""
    return re.findall(r"[a-z0-9]+", _without_accents(text).lower().replace("'", ""))


def title_for_name(name: str) -> str:
    """Return `Not found` for `not_found` or `notFound`. A name such as `F401` stays as it is."""
    words = " ".join(_WORD_BOUNDARY.split(name)).strip()
    if " " in words or words.islower():
        return words.capitalize()
    return name


def _without_accents(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
