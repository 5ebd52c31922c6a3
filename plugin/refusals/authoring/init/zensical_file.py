"""Adds the plugin to a zensical.toml, as a table at its end, so that all else in the file stays as it is."""

import tomllib
from pathlib import Path
from typing import Any

from refusals.authoring.init.mkdocs_file import CannotEdit, replace_text
from refusals.catalog.site_config import PLUGIN, options_of_each_use, setting_node, text_of


def read_setting(path: Path, key: str) -> str:
    """Return a setting of the project if it is text. Otherwise return an empty string."""
    return text_of(setting_node(path, key), environ={})


def add_plugin(path: Path) -> bool:
    """Add `refusals` to `plugins`. Return False if it is there already. Raises `CannotEdit` or `Problem`."""
    if options_of_each_use(path, PLUGIN):
        return False
    try:
        text = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        raise CannotEdit("it cannot be read as UTF-8") from None
    document = _parse(text)
    scope = "project." if "project" in document else ""
    addition = f"\n[{scope}plugins.{PLUGIN}]\n"
    if isinstance(document.get("project", document).get("plugins"), list):
        addition = f"\n[[{scope}plugins]]\n{PLUGIN} = {{}}\n"
    if not text.endswith("\n"):
        addition = f"\n{addition}"
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")
    # TOML lets nothing be added to a list or a table that is written in one piece.
    _parse(text + addition)
    replace_text(path, text + addition)
    return True


def _parse(text: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        document = None
    if document is None or not isinstance(document.get("project", {}), dict):
        raise CannotEdit("it is not TOML that can be added to")
    return document
