"""Adds to a folder what it lacks of a working site. It replaces nothing, so a second run changes nothing."""

import json
import os
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import jinja2
from msgspec import Struct

from refusals.catalog.loader import entry_paths
from refusals.diagnostics import Problem
from refusals.drafts.naming import SCHEMA_FOLDER
from refusals.files import create_file, read_text
from refusals.publish.schemas import input_schemas
from refusals.scaffold import install_source, mkdocs_file
from refusals.yaml_io import to_yaml

USES = ("python", "http", "mcp", "cli")
_WORKFLOWS = ("refusals-review.yml", "refusals-pages.yml")
_CONFIGS = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
_LOCAL_URL = "http://127.0.0.1:8000/"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("refusals.scaffold"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


class Outcome(Struct):
    """What happened to each file, and what is left for the user to do."""

    files: list[tuple[Literal["created", "changed", "kept"], Path]] = []
    notes: list[str] = []
    has_starter: bool = False


def initialise(root: Path, uses: str) -> Outcome:
    """Raises `Problem`."""
    outcome, catalog = Outcome(), root / "catalog"
    config = _existing(root, *_CONFIGS)
    requirement, portable = install_source.requirement(install_source.installed_from(), mcp=uses == "mcp")
    context = _context(root, config) | {"uses": uses, "requirement": requirement, "portable": portable}
    # An existing catalog has its own executors, on which the starter's entries would fail.
    settings = _existing(catalog, "catalog.yml", "catalog.yaml")
    outcome.has_starter = not (settings or _existing(catalog, "starter.py") or any(entry_paths(catalog)))
    wanted = {"requirements.txt": "requirements.txt", ".gitignore": "gitignore"}
    if outcome.has_starter:
        wanted["catalog/starter.py"] = f"{uses}.py"
        wanted["catalog/refusals/note_unknown.yml"] = "note_unknown.yml"
        wanted["catalog/topics/notes.md"] = "notes.md"
    wanted[f"catalog/{settings.name if settings else 'catalog.yml'}"] = "catalog.yml"
    if not config:
        wanted["mkdocs.yml"] = "mkdocs.yml"
        wanted |= {} if _existing(root / "docs", "README.md") else {"docs/index.md": "index.md"}
    context["starter"] = outcome.has_starter
    texts = {name: _TEMPLATES.get_template(f"{template}.jinja").render(context) for name, template in wanted.items()}
    for name, text in (*texts.items(), *_fixed_files()):
        if found := _existing((root / name).parent, (root / name).name):
            outcome.files.append(("kept", found))
        else:
            create_file(root / name, text)
            outcome.files.append(("created", root / name))
    if config:
        _add_plugin(config, outcome)
    outcome.notes += _requirement_notes(root, outcome, requirement, portable)
    above = [folder for folder in Path(os.path.abspath(root)).parents if (folder / ".git").exists()]
    if (
        above
        and not (root / ".git").exists()
        and ("created", root / ".github/workflows" / _WORKFLOWS[0]) in outcome.files
    ):
        outcome.notes.append(
            "GitHub reads workflows only at the repository's root: move .github/workflows there, "
            "and correct the folder that they work in."
        )
    return outcome


def _existing(folder: Path, *names: str) -> Path | None:
    """Whatever the letter case: two files that differ in it only cannot be checked out everywhere."""
    try:
        present = {name.lower(): name for name in sorted(os.listdir(folder))}
    except OSError:
        return None
    return next((folder / present[name.lower()] for name in names if name.lower() in present), None)


def _context(root: Path, config: Path | None) -> dict[str, Any]:
    name = config and mkdocs_file.setting(config, "site_name")
    title = " ".join((name or Path(os.path.abspath(root)).name).split()) or "Errors"
    site_url = (config and mkdocs_file.setting(config, "site_url")) or ""
    return {
        "title": to_yaml({"title": title}).removeprefix("title: ").rstrip("\n"),
        "base_url": site_url if re.fullmatch(r"https?://[\w.:-]+[\w./~%-]*", site_url) else _LOCAL_URL,
    }


def _fixed_files() -> Iterator[tuple[str, str]]:
    for name, schema in input_schemas().items():
        yield f"catalog/{SCHEMA_FOLDER}/{name}.json", json.dumps(schema, indent=2) + "\n"
    for name in _WORKFLOWS:
        yield f".github/workflows/{name}", (files("refusals.scaffold") / "workflows" / name).read_text("utf-8")


def _add_plugin(config: Path, outcome: Outcome) -> None:
    try:
        changed = mkdocs_file.add_plugin(config)
    except mkdocs_file.ByHand as why:
        changed = False
        outcome.notes.append(f"Add `refusals` to `plugins` in {config.name} yourself: {why}.")
    outcome.files.append(("changed" if changed else "kept", config))


def _requirement_notes(root: Path, outcome: Outcome, requirement: str, portable: bool) -> Iterator[str]:
    path = root / "requirements.txt"
    advice = "GitHub's runners cannot reach that source: put a git URL in its place, as in git+https://HOST/OWNER/REPO."
    if ("created", path) in outcome.files:
        yield from [] if portable else [f"requirements.txt has `{requirement}`. {advice}"]
        return
    try:
        listed = re.search(r"(?im)^[^#\n]*mkdocs[-_.]refusals", read_text(path, path.name))
    except Problem:
        listed = None
    if not listed:
        yield f"The workflows install requirements.txt, so add `{requirement}` to it." + (
            "" if portable else f" {advice}"
        )
