"""The file that every reader is given, the list of codes that it returns, and the headings that it understands."""

import itertools
import re
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from refusals.catalog.user_files import read_text, shown_path
from refusals.formats.documents import MAX_FILE_BYTES, Document, parse_document
from refusals.model.diagnostics import Finding, Location
from refusals.util.terminal_text import plain_text

_OTHER_SUFFIXES = (".csv", ".tsv", ".md", ".markdown", ".mdx", ".proto")
_DOCUMENT_SUFFIXES = (".json", ".yml", ".yaml")
_JSON_START = re.compile(r"\s*[{\[]")
_OPENAPI_KEY = re.compile(r"(?m)^(openapi|swagger):")

# Each key of an entry, and the normalised headings that mean it, best first.
COLUMNS = {
    "code": ("code", "errorcode", "errcode", "errorid", "id", "key", "errorname", "name", "error"),
    "title": ("title", "errortitle", "summary", "shortdescription", "label", "errorname", "name"),
    "status": ("status", "httpstatus", "statuscode", "httpstatuscode", "httpcode", "http", "responsecode"),
    "message": ("message", "errormessage", "messagetemplate", "msg", "detail", "text", "errortext", "error"),
    "why": ("why", "cause", "reason", "description", "errordescription", "explanation", "meaning", "details"),
    "fix": ("fix", "solution", "resolution", "remedy", "howtofix", "action", "hint", "remediation"),
    "type": ("type", "typeuri", "problemtype"),
    "tags": ("tags", "tag", "category", "group", "kind", "severity"),
    "since": ("since",),
    "subcode": ("subcode", "errorsubcode", "suberrorcode"),
}
# These can only mean the code. The others, such as "name", are used for it when there is nothing better.
CLEAR_CODE_HEADINGS = COLUMNS["code"][:3]

_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]")
_REMARK_IN_BRACKETS = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# "Possible causes" means the same as "cause".
_QUALIFIER = re.compile(r"^(?:possible|probable|likely|common|suggested|recommended)")
_PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"))
_KNOWN_HEADINGS = frozenset(itertools.chain(*COLUMNS.values()))
# A member such as `errors` or `names` holds a list of other things.
_ONLY_SINGULAR = ("id", "key", "name", "error", "type", "label", "status")


class InputFile:
    """A file to import. It is read and parsed only when a reader asks for that, and at most once.

    `shown` is the path as diagnostics show it, and `suffix` is in lower case. `code_at` is the field that the user
    named as the code, if any.
    """

    def __init__(self, path: Path, code_at: str | None = None) -> None:
        self.path = path
        self.code_at = code_at
        self.shown = shown_path(path)
        self.suffix = path.suffix.lower()

    @cached_property
    def text(self) -> str:
        """The file's text, without a terminal's colours. Raises `Problem`."""
        return plain_text(read_text(self.path, self.shown, MAX_FILE_BYTES))

    @property
    def start(self) -> Location:
        """The first line, for a diagnostic about the whole file."""
        return Location(self.shown, self.text, 1)

    @cached_property
    def is_json_or_yaml(self) -> bool:
        """Whether the suffix, or else the text, says that this is JSON or YAML. Raises `Problem`."""
        if self.suffix in _OTHER_SUFFIXES:
            return False
        if self.suffix in _DOCUMENT_SUFFIXES:
            return True
        return bool(_JSON_START.match(self.text) or _OPENAPI_KEY.search(self.text))

    @cached_property
    def document(self) -> Document:
        """The file, parsed as JSON or YAML. Raises `Problem`."""
        return parse_document(self.path, self.text)


class CodeRow(Struct, frozen=True):
    """One error of an imported file.

    `cells` has the keys of `COLUMNS`, and perhaps three more: `name`, to name the draft by; `operation`, such as
    "GET /docs"; and `other_code`, for a column that is headed "code" but holds a status or a category.
    Empty cells are left out. The exception is an empty `code`, which says that the error has none.
    """

    cells: dict[str, str]
    where: Location


class CodeList(Struct):
    """All the errors of an imported file. `unused_headings` names the columns and keys that were not read."""

    rows: list[CodeRow] = []
    unused_headings: list[str] = []
    warnings: list[Finding] = []
    # Where the codes were taken from, in words for the summary, such as: the column "Code".
    code_source: str = ""
    # Whether the format says that the cells `why` and `fix` are Markdown, and not plain text.
    is_markdown: bool = False


def normalised(name: str) -> str:
    """Return a heading or a key in lower case with letters and digits only, so that `Error Code` is `error_code`."""
    return _NOT_LETTER_OR_DIGIT.sub("", name).lower()


def words_in(text: str) -> list[str]:
    """Return the English words of a sentence, or of a name such as `notFound` or `NOT_FOUND`, in lower case."""
    return [word.lower() for word in _WORD.findall(text.replace("'", ""))]


def match_columns(
    headings: list[str], *, code_is_known: bool = False, code_heading: str | None = None
) -> dict[str, int]:
    """Return the index of the heading that each key of `COLUMNS` is read from. Only a `type` may also be the code.

    If `code_is_known`, a heading such as "name" is not needed for the code, and stays free for another key.
    With `code_heading`, no other heading is the code.
    """
    names = [_known_form(heading) for heading in headings]
    columns: dict[str, int] = {}
    if code_heading is not None and code_heading in headings:
        columns["code"] = headings.index(code_heading)
    for key, synonyms in COLUMNS.items():
        if key == "code" and code_heading is not None:
            continue
        if key == "code" and code_is_known:
            synonyms = CLEAR_CODE_HEADINGS
        for synonym in synonyms:
            if synonym in names and (key == "type" or names.index(synonym) not in columns.values()):
                columns[key] = names.index(synonym)
                break
    if code_heading is not None and "code" in names and names.index("code") not in columns.values():
        columns["other_code"] = names.index("code")
    return columns


@lru_cache(maxsize=1024)
def _known_form(heading: str) -> str:
    """Return the heading as `COLUMNS` would have it: normalised, in the singular, and without remarks."""
    name = _QUALIFIER.sub("", normalised(_REMARK_IN_BRACKETS.sub("", heading)))
    if name in _KNOWN_HEADINGS:
        return name
    for plural_ending, singular_ending in _PLURAL_ENDINGS:
        singular = name.removesuffix(plural_ending) + singular_ending
        if name.endswith(plural_ending) and singular in _KNOWN_HEADINGS and singular not in _ONLY_SINGULAR:
            return singular
    return name


def without_empty(cells: dict[str, str]) -> dict[str, str]:
    """Return the cells that have text."""
    return {key: text for key, text in cells.items() if text}
