"""A refusal that is not yet a file: its text, and the entry that the loader will read from it."""

from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from refusals.authoring.drafts.entry_text import entry_yaml
from refusals.authoring.drafts.naming import SCHEMA_FOLDER
from refusals.catalog import consistency
from refusals.catalog.entry_file import read_entry
from refusals.catalog.model import CatalogModel, Refusal
from refusals.catalog.user_files import create_file, rewrite_file
from refusals.model.diagnostics import Problem, has_errors
from refusals.redaction import Redactor, for_display

# These keys come first in the file, in this order. The others, such as the steps, follow in the order given.
_LEADING_KEYS = (
    "title",
    "code",
    "type",
    "status",
    "channel",
    "message",
    "contains",
    "headers",
    "why",
    "fix",
    "landed",
    "retry",
    "tags",
    "since",
)
# Each of these is written as a comment if the draft has no value for it.
_PROMPTS = {"why": "the cause, in a sentence", "fix": "the one thing to do next"}


class Draft(Struct, frozen=True):
    """The text of a new entry's file, and the valid entry that it holds."""

    entry: Refusal
    text: str
    # True if it is the finished form of an entry that had no example.
    replaces_a_file: bool = False
    # The keys that a new entry was made from.
    keys: dict[str, Any] = {}

    def added_to(self, catalog: CatalogModel) -> CatalogModel:
        """Return the catalog as it will be when this draft is written."""
        return structs.replace(catalog, entries=catalog.entries | {self.entry.id: self.entry})

    def gated_text(self, catalog: CatalogModel, redactor: Redactor) -> str:
        """Return the text, to be printed or written. Raises `Problem` if the entry would publish a secret."""
        for_display(structs.replace(catalog, entries={self.entry.id: self.entry}), redactor)
        return self.text

    def write(self, catalog: CatalogModel, redactor: Redactor) -> Path:
        """Write the entry's file and return its path. Raises `Problem`. A new entry never replaces a file."""
        text = self.gated_text(catalog, redactor)
        path = catalog.folder / self.entry.path
        if self.replaces_a_file:
            rewrite_file(path, text)
        else:
            create_file(path, text)
        return path


def make_draft(catalog: CatalogModel, name: str, keys: dict[str, Any]) -> Draft:
    """Lay out the keys as a file, and read that back as the loader would. Raises `Problem` if it is not valid."""
    text = _schema_comment(catalog) + _lay_out(name, keys)
    return structs.replace(read_draft(catalog, text, f"refusals/{name}.yml", f"<draft of {name}>"), keys=keys)


def read_draft(catalog: CatalogModel, text: str, path: str, shown: str) -> Draft:
    """Read the text of an entry's file as the loader would. Diagnostics call it `shown`. Raises `Problem`."""
    entry, findings = read_entry(text, shown, path, catalog.settings)
    if entry and not has_errors(findings):
        findings += consistency.check_entry(entry, catalog.settings)
    if has_errors(findings):
        raise Problem(*findings)
    assert isinstance(entry, Refusal)
    return Draft(entry, text)


def executor_key(catalog: CatalogModel, executor: str) -> dict[str, str]:
    """Return the `executor` key for a draft, or no key if the entry would run on that executor anyway."""
    default = catalog.settings.executor or tuple(catalog.settings.executors)
    if default in ((), (executor,)):
        return {}
    return {"executor": executor}


def _lay_out(name: str, keys: dict[str, Any]) -> str:
    leading = {key: keys[key] for key in _LEADING_KEYS if key in keys}
    # The code defaults to the file's name.
    if leading.get("code") == name:
        del leading["code"]
    prompts = [f"# {key}: {prompt}\n" for key, prompt in _PROMPTS.items() if key not in keys]
    others = {key: value for key, value in keys.items() if key not in _LEADING_KEYS}
    return entry_yaml(leading) + "".join(prompts) + entry_yaml(others)


def _schema_comment(catalog: CatalogModel) -> str:
    """Return the comment that makes an editor complete a refusal's keys, if `init` has written the schema."""
    if not (catalog.folder / SCHEMA_FOLDER / "refusal.json").is_file():
        return ""
    return f"# yaml-language-server: $schema=../{SCHEMA_FOLDER}/refusal.json\n"
