"""Adds the files that a folder lacks for a working site. It replaces none, so a second run changes nothing."""

import enum
import json
import os
import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
from msgspec import Struct

from refusals.catalog.loader import entry_paths
from refusals.diagnostics import Problem
from refusals.drafts.naming import SCHEMA_FOLDER
from refusals.files import create_file, read_text
from refusals.publish.schemas import input_schemas
from refusals.scaffold import install_source, mkdocs_file
from refusals.scaffold.install_source import Requirement
from refusals.yaml_io import inline_yaml

# The executors that have a starter tool, in `templates/<name>.py.jinja`.
USES = ("python", "http", "mcp", "cli")

_WORKFLOW_FOLDER = ".github/workflows"
_REVIEW_WORKFLOW = "refusals-review.yml"
_WORKFLOWS = (_REVIEW_WORKFLOW, "refusals-pages.yml")
_SITE_CONFIGS = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
_LOCAL_URL = "http://127.0.0.1:8000/"
# A URL that can be written as the default in `${env.SITE_URL:-…}` with no quoting.
_SIMPLE_URL = re.compile(r"https?://[\w.:-]+[\w./~%-]*")
_REQUIRES_US = re.compile(r"^[^#\n]*mkdocs[-_.]refusals", re.IGNORECASE | re.MULTILINE)

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("refusals.scaffold"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


class FileAction(enum.Enum):
    """What `init` did with a file."""

    CREATED = "created"
    CHANGED = "changed"
    KEPT = "kept"


class ProjectFile(NamedTuple):
    """One file of the project, and what `init` did with it."""

    action: FileAction
    path: Path


class InitResult(Struct):
    """What happened to each file, and notes on what is left for the user to do."""

    # Whether the catalog is new, and so got the starter tool and its entries.
    has_starter: bool
    files: list[ProjectFile] = []
    notes: list[str] = []

    def has_created(self, path: Path) -> bool:
        """Tell whether this run created the file."""
        return ProjectFile(FileAction.CREATED, path) in self.files


def initialise(root: Path, uses: str) -> InitResult:
    """Add the missing files to `root`, for a tool that is called through the executor `uses`. Raises `Problem`."""
    site_config = _find_file(root, *_SITE_CONFIGS)
    requirement = install_source.requirement(install_source.install_record(), mcp=uses == "mcp")
    # An existing catalog has its own executors, on which the starter's entries would fail.
    result = InitResult(has_starter=not _has_catalog(root / "catalog"))

    context = {
        "title": inline_yaml(_title(root, site_config)),
        "base_url": _base_url(site_config),
        "uses": uses,
        "requirement": requirement,
    }
    texts = {}
    for name, template in _choose_templates(root, uses, site_config, result.has_starter).items():
        texts[name] = _TEMPLATES.get_template(template).render(context)
    texts.update(_fixed_files())
    for name, text in texts.items():
        result.files.append(_create_unless_present(root / name, text))
    if site_config:
        _add_plugin(site_config, result)
    result.notes += _requirement_notes(root, result, requirement)
    result.notes += _workflow_notes(root, result)
    return result


def _find_file(folder: Path, *names: str) -> Path | None:
    """Find the first of `names`. Letter case is ignored, as it is on some systems that check the project out."""
    try:
        present = {name.lower(): name for name in sorted(os.listdir(folder))}
    except OSError:
        return None
    for name in names:
        if name.lower() in present:
            return folder / present[name.lower()]
    return None


def _has_catalog(folder: Path) -> bool:
    if _find_file(folder, "catalog.yml", "catalog.yaml", "starter.py"):
        return True
    return any(entry_paths(folder))


def _title(root: Path, site_config: Path | None) -> str:
    name = _site_setting(site_config, "site_name") or Path(os.path.abspath(root)).name
    return " ".join(name.split()) or "Errors"


def _base_url(site_config: Path | None) -> str:
    site_url = _site_setting(site_config, "site_url")
    if _SIMPLE_URL.fullmatch(site_url):
        return site_url
    return _LOCAL_URL


def _site_setting(site_config: Path | None, key: str) -> str:
    if site_config is None:
        return ""
    return mkdocs_file.read_setting(site_config, key) or ""


def _choose_templates(root: Path, uses: str, site_config: Path | None, has_starter: bool) -> dict[str, str]:
    """Return the path of each file that the project should have, with the name of its template."""
    templates = {"requirements.txt": "requirements.txt.jinja", ".gitignore": "gitignore.jinja"}
    if has_starter:
        templates["catalog/starter.py"] = f"{uses}.py.jinja"
        templates["catalog/refusals/note_unknown.yml"] = "note_unknown.yml.jinja"
        templates["catalog/topics/notes.md"] = "notes.md.jinja"
    settings = _find_file(root / "catalog", "catalog.yml", "catalog.yaml") or Path("catalog.yml")
    templates[f"catalog/{settings.name}"] = "catalog.yml.jinja"
    if site_config is None:
        templates["mkdocs.yml"] = "mkdocs.yml.jinja"
        # MkDocs uses a README.md as the index page.
        if not _find_file(root / "docs", "README.md"):
            templates["docs/index.md"] = "index.md.jinja"
    return templates


def _fixed_files() -> Iterator[tuple[str, str]]:
    """Yield the path and text of the files that are the same in every project."""
    for name, schema in input_schemas().items():
        yield f"catalog/{SCHEMA_FOLDER}/{name}.json", json.dumps(schema, indent=2) + "\n"
    for name in _WORKFLOWS:
        workflow = resources.files("refusals.scaffold") / "workflows" / name
        yield f"{_WORKFLOW_FOLDER}/{name}", workflow.read_text("utf-8")


def _create_unless_present(path: Path, text: str) -> ProjectFile:
    existing = _find_file(path.parent, path.name)
    if existing:
        return ProjectFile(FileAction.KEPT, existing)
    create_file(path, text)
    return ProjectFile(FileAction.CREATED, path)


def _add_plugin(site_config: Path, result: InitResult) -> None:
    action = FileAction.KEPT
    try:
        if mkdocs_file.add_plugin(site_config):
            action = FileAction.CHANGED
    except mkdocs_file.CannotEdit as reason:
        result.notes.append(f"Add `refusals` to `plugins` in {site_config.name} yourself: {reason}.")
    result.files.append(ProjectFile(action, site_config))


def _requirement_notes(root: Path, result: InitResult, requirement: Requirement) -> Iterator[str]:
    path = root / "requirements.txt"
    advice = "GitHub's runners cannot reach that source: put a git URL in its place, as in git+https://HOST/OWNER/REPO."
    if result.has_created(path):
        if not requirement.is_portable:
            yield f"requirements.txt has `{requirement.line}`. {advice}"
    elif not _requires_us(path):
        note = f"The workflows install requirements.txt, so add `{requirement.line}` to it."
        if not requirement.is_portable:
            note += f" {advice}"
        yield note


def _requires_us(requirements_file: Path) -> bool:
    try:
        text = read_text(requirements_file, requirements_file.name)
    except Problem:
        return False
    return _REQUIRES_US.search(text) is not None


def _workflow_notes(root: Path, result: InitResult) -> Iterator[str]:
    if result.has_created(root / _WORKFLOW_FOLDER / _REVIEW_WORKFLOW) and _is_below_repository_root(root):
        yield (
            "GitHub reads workflows only at the repository's root: move .github/workflows there, "
            "and correct the folder that they work in."
        )


def _is_below_repository_root(folder: Path) -> bool:
    if (folder / ".git").exists():
        return False
    return any((parent / ".git").exists() for parent in Path(os.path.abspath(folder)).parents)
