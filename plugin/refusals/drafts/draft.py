"""A refusal that is not yet a file: its text, and the entry that the loader will read from it."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from refusals.catalog import consistency
from refusals.catalog.entry_file import read_entry
from refusals.catalog.model import CatalogModel, Refusal
from refusals.diagnostics import Problem, has_errors
from refusals.drafts.entry_yaml import entry_yaml
from refusals.drafts.naming import schema_comment
from refusals.files import create_file

_ORDER = ("title", "code", "type", "status", "channel", "message", "contains", "why", "fix", "landed", "tags", "since")
_PROMPTS = {"why": "the cause, in a sentence", "fix": "the one thing to do next"}


class Draft(Struct, frozen=True):
    entry: Refusal
    text: str

    def keep(self, catalog: CatalogModel) -> Path:
        """Raises `Problem`."""
        create_file(path := catalog.folder / self.entry.path, self.text)
        return path


def make_draft(catalog: CatalogModel, name: str, keys: dict[str, Any]) -> Draft:
    """Raises `Problem` unless the text is a valid entry."""
    said = {key: keys[key] for key in _ORDER if key in keys and (key, keys[key]) != ("code", name)}
    prompts = "".join(f"# {key}: {prompt}\n" for key, prompt in _PROMPTS.items() if key not in keys)
    rest = {key: value for key, value in keys.items() if key not in _ORDER}
    text = schema_comment(catalog) + entry_yaml(said) + prompts + entry_yaml(rest)
    entry, findings = read_entry(text, f"<draft of {name}>", f"refusals/{name}.yml", catalog.settings)
    if entry and not has_errors(findings):
        findings += consistency.check_entry(entry, catalog.settings)
    if has_errors(findings):
        raise Problem(*findings)
    assert isinstance(entry, Refusal)
    return Draft(entry, text)
