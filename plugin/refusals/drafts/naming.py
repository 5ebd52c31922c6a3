"""Finds a draft a name that nothing has taken."""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from refusals.catalog.loader import entry_paths
from refusals.catalog.model import CatalogModel
from refusals.catalog.paths import FORMAT_SUFFIXES
from refusals.files import shown_path

SCHEMA_FOLDER = "schema"
_LONGEST = 80
# Windows cannot hold a file of such a name.
_DEVICES = re.compile(r"^(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE)


class Names:
    """The names under refusal/ on the site. Letter case is folded, as some disks do."""

    def __init__(self, catalog: CatalogModel | None = None) -> None:
        self.owners = dict.fromkeys(("index.html", "index.md", "llms.txt"), "a file that every site has")
        self.counts: dict[str, int] = {}
        for path in entry_paths(catalog.folder) if catalog else ():
            if catalog and path.startswith("refusals/"):
                self.take(PurePosixPath(path).stem, shown_path(catalog.folder / path))
        for entry in catalog.refusals if catalog else ():
            for alias in entry.aliases:
                self.take(alias, f"an alias in {entry.where.file}")

    def owner(self, name: str) -> str | None:
        return next((self.owners[place] for place in _places(name) if place in self.owners), None)

    def take(self, name: str, owner: str = "another draft") -> None:
        for place in _places(name):
            self.owners.setdefault(place, owner)

    def free(self, wish: str) -> str:
        """The name itself, or else the name with a number."""
        for number in itertools.count(self.counts.get(wish.lower(), 1)):
            if not self.owner(name := wish if number == 1 else f"{wish}-{number}"):
                self.counts[wish.lower()] = number
                break
        return name


def _places(name: str) -> Iterable[str]:
    return (name.lower() + suffix for suffix in ("", *FORMAT_SUFFIXES))


def name_for_code(code: str) -> str:
    """As near to the code as a name can be. Empty if nothing of it is left."""
    if re.match(r"https?://|/|urn:|tag:", code):
        code = re.split(r"[/#:=]", re.sub(r"\.html?$", "", code.rstrip("/#")))[-1]
    code = re.sub(r"^-(?=\d)", "minus-", _ascii(code))
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", code)[:_LONGEST].strip("_.-")
    # A page whose name ends in .html has no twins, and a_LOCAL_1 passes for a merge tool's copy of a.
    name = re.sub(r"\.(?=html$)|_(?=(?:BACKUP|BASE|LOCAL|REMOTE)_\d+$)", "-", name)
    return _DEVICES.sub(r"\1_", name)


def name_for_words(words: str) -> str:
    found = re.findall(r"[a-z0-9]+", _ascii(words).lower().replace("'", ""))
    return name_for_code("_".join(found[:6]))


def title_for_name(name: str) -> str:
    words = " ".join(re.split(r"[\s_./:-]+|(?<=[a-z])(?=[A-Z])", name)).strip()
    return words.capitalize() if " " in words or words.islower() else name


def _ascii(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def schema_comment(catalog: CatalogModel) -> str:
    """What makes an editor complete a refusal's keys, where `init` has left the schema."""
    found = (catalog.folder / SCHEMA_FOLDER / "refusal.json").is_file()
    return f"# yaml-language-server: $schema=../{SCHEMA_FOLDER}/refusal.json\n" if found else ""
