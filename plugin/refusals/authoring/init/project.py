"""Adds the files that a folder lacks for a working site. It replaces none, so a second run changes nothing."""

import enum
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from importlib import metadata, resources
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import jinja2
from msgspec import Struct

from refusals.authoring.drafts.naming import SCHEMA_FOLDER
from refusals.authoring.init import mkdocs_file, zensical_file
from refusals.authoring.init.own_tool import OwnTool
from refusals.catalog.loader import entry_paths
from refusals.catalog.site_config import SITE_CONFIGS, ZENSICAL_CONFIG, default_folder, prefix_of
from refusals.catalog.user_files import create_file, read_text
from refusals.model.diagnostics import Problem
from refusals.render.json.schemas import input_schemas
from refusals.util.json_values import parse_json
from refusals.util.urls import is_local
from refusals.util.yaml_io import inline_yaml

_DISTRIBUTION = "mkdocs-refusals"
# A user name and password in a URL. Those that are written as `${VARIABLES}` are no secret.
_CREDENTIALS = re.compile(r"^(?P<scheme>https?://)(?!\$\{)[^/@]*@")

# The executors that have a starter tool, in `templates/<name>.py.jinja`.
USES = ("python", "http", "mcp", "cli")

_WORKFLOW_FOLDER = ".github/workflows"
_REVIEW_WORKFLOW = "refusals-review.yml"
_WORKFLOWS = (_REVIEW_WORKFLOW, "refusals-pages.yml")
# A URL that can be written as `base_url` with no quoting.
_SIMPLE_URL = re.compile(r"https?://[\w.:-]+[\w./~%-]*")
_OUR_PACKAGE = "mkdocs[-_.]refusals"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("refusals.authoring.init"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)
_TEMPLATES.filters["yaml"] = inline_yaml


class Requirement(NamedTuple):
    """A line of requirements.txt, and whether it works on another machine."""

    line: str
    is_portable: bool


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

    # Whether the catalog got the starter tool and its entries.
    has_starter: bool
    catalog_folder: Path
    # The program that builds the site: mkdocs, properdocs or zensical.
    builder: str
    files: list[ProjectFile] = []
    notes: list[str] = []
    # The executor for the user's own tool, as YAML, if a catalog.yml that was kept does not have it.
    executor_to_add: str = ""

    @property
    def site_command(self) -> str:
        """What comes before `build` and `serve`. Zensical by itself would leave the catalog out."""
        return "refusals zensical" if self.builder == "zensical" else self.builder

    def has_created(self, path: Path) -> bool:
        """Tell whether this run created the file."""
        return ProjectFile(FileAction.CREATED, path) in self.files


def initialise(root: Path, uses: str, tool: OwnTool | None = None) -> InitResult:
    """Add the missing files to `root`, for a tool that is called through the executor `uses`. Raises `Problem`.

    Without a `tool` of the user's, a new catalog gets a starter.
    """
    site_config = _find_file(root, ZENSICAL_CONFIG, *SITE_CONFIGS)
    builder = _builder(root, site_config)
    requirement = requirement_for(_install_record(), mcp=uses == "mcp", zensical=builder == "zensical")
    folder = default_folder(root)
    # An existing catalog has its own executors, on which the starter's entries would fail.
    has_catalog = _find_file(folder, "catalog.yml", "catalog.yaml", "starter.py") or any(entry_paths(folder))
    result = InitResult(has_starter=tool is None and not has_catalog, catalog_folder=folder, builder=builder)

    site_name = _site_setting(site_config, "site_name") or Path(os.path.abspath(root)).name
    context = {
        "title": inline_yaml(" ".join(site_name.split()) or "Errors"),
        "site_url": _public_site_url(site_config),
        "prefix": _plain_prefix(folder, root),
        "builder": result.builder,
        "uses": uses,
        "requirement": requirement,
        "tool": tool,
        "openapi": tool and tool.openapi_from(folder),
    }
    texts = {}
    for path, template in _choose_templates(root, uses, site_config, result).items():
        texts[path] = _TEMPLATES.get_template(template).render(context)
    for name, schema in input_schemas().items():
        texts[folder / SCHEMA_FOLDER / f"{name}.json"] = json.dumps(schema, indent=2) + "\n"
    texts.update(_workflow_files(root, site_config, result))
    for path, text in texts.items():
        result.files.append(_create_unless_present(path, text))
    if site_config:
        _add_plugin(site_config, result)
    if tool:
        result.notes += tool.notes(folder)
        executor = _TEMPLATES.get_template("own_executor.yml.jinja").render(context)
        settings = _settings_file(folder)
        if executor not in read_text(settings, settings.name):
            result.executor_to_add = executor
    result.notes += _notes(root, site_config, result, requirement)
    return result


def _install_record() -> Mapping[str, Any]:
    """Return the record of the source that an installer keeps under PEP 610. It is empty if there is none."""
    try:
        text = metadata.distribution(_DISTRIBUTION).read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return {}
    record = parse_json(text or "")
    if not isinstance(record, dict):
        return {}
    return record


def requirement_for(record: Mapping[str, Any], *, mcp: bool, zensical: bool = False) -> Requirement:
    """Return the requirement that installs the source in `record`, with the extras that are asked for."""
    name = _DISTRIBUTION
    extras = [extra for extra, is_wanted in {"mcp": mcp, "zensical": zensical}.items() if is_wanted]
    if extras:
        name += f"[{','.join(extras)}]"
    if not record.get("url"):
        # The name alone would install whatever a stranger has published under it.
        return Requirement(f"{name} @ git+https://HOST/OWNER/REPOSITORY", is_portable=False)
    url = _CREDENTIALS.sub(r"\g<scheme>", record["url"])
    is_portable = not url.startswith("file:")
    vcs = record.get("vcs_info")
    if vcs:
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "subdirectory" in record:
        url += f"#subdirectory={record['subdirectory']}"
    return Requirement(f"{name} @ {url}", is_portable)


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


def _settings_file(folder: Path) -> Path:
    return _find_file(folder, "catalog.yml", "catalog.yaml") or folder / "catalog.yml"


def _builder(root: Path, site_config: Path | None) -> str:
    """Each program reads the config that is named after it. Zensical reads mkdocs.yml too, so look for its name."""
    files = [root / "requirements.txt", root / "pyproject.toml", *(root / _WORKFLOW_FOLDER).glob("*.y*ml")]
    if (site_config is None or site_config.stem == "mkdocs") and any(
        _requires(file, r"\bzensical\b") for file in files
    ):
        return "zensical"
    if site_config is None:
        return "mkdocs"
    return site_config.stem.lower()


def _plain_prefix(folder: Path, root: Path) -> str:
    """Return the plugin's `prefix`, unless it could not be part of a URL. The build reports such a prefix."""
    prefix = prefix_of(folder, root)
    if _SIMPLE_URL.fullmatch(f"https://example.org/{prefix}"):
        return prefix
    return ""


def _public_site_url(site_config: Path | None) -> str:
    """Return the site's public address, or "". A local address is of no use, because a build would publish it."""
    site_url = _site_setting(site_config, "site_url")
    if _SIMPLE_URL.fullmatch(site_url) and not is_local(site_url):
        return site_url.rstrip("/") + "/"
    return ""


def _editor_of(site_config: Path) -> ModuleType:
    return zensical_file if site_config.suffix.lower() == ".toml" else mkdocs_file


def _site_setting(site_config: Path | None, key: str) -> str:
    if site_config is None:
        return ""
    return str(_editor_of(site_config).read_setting(site_config, key))


def _choose_templates(root: Path, uses: str, site_config: Path | None, result: InitResult) -> dict[Path, str]:
    """Return the path of each file that the project should have, with the name of its template."""
    folder = result.catalog_folder
    templates = {root / "requirements.txt": "requirements.txt.jinja", root / ".gitignore": "gitignore.jinja"}
    if result.has_starter:
        templates[folder / "starter.py"] = f"{uses}.py.jinja"
        templates[folder / "refusals/note_unknown.yml"] = "note_unknown.yml.jinja"
        templates[folder / "topics/notes.md"] = "notes.md.jinja"
    templates[_settings_file(folder)] = "catalog.yml.jinja"
    if site_config is None:
        templates[root / "mkdocs.yml"] = "mkdocs.yml.jinja"
        # MkDocs uses a README.md as the index page.
        if not _find_file(root / "docs", "README.md"):
            templates[root / "docs/index.md"] = "index.md.jinja"
    return templates


def _workflow_files(root: Path, site_config: Path | None, result: InitResult) -> Iterator[tuple[Path, str]]:
    """The workflows are kept as valid files that can be linted, so they are adapted by replacing text."""
    folder = result.catalog_folder
    if folder.is_relative_to(root):
        folder = folder.relative_to(root)
    for name in _WORKFLOWS:
        text = (resources.files("refusals.authoring.init") / "workflows" / name).read_text("utf-8")
        if result.builder == "zensical":
            # It has no flag for the site's folder.
            site_dir = _site_setting(site_config, "site_dir") or "site"
            text = text.replace(" --site-dir site", "").replace("path: site\n", f"path: {inline_yaml(site_dir)}\n")
            text = text.replace(" -C site\n", f" -C {shlex.quote(site_dir)}\n")
        text = text.replace("mkdocs build", f"{result.site_command} build")
        text = text.replace(" catalog/catalog.y", f" {shlex.quote(folder.as_posix())}/catalog.y")
        yield root / _WORKFLOW_FOLDER / name, text


def _create_unless_present(path: Path, text: str) -> ProjectFile:
    existing = _find_file(path.parent, path.name)
    if existing:
        return ProjectFile(FileAction.KEPT, existing)
    create_file(path, text)
    return ProjectFile(FileAction.CREATED, path)


def _add_plugin(site_config: Path, result: InitResult) -> None:
    action = FileAction.KEPT
    try:
        if _editor_of(site_config).add_plugin(site_config):
            action = FileAction.CHANGED
    except mkdocs_file.CannotEdit as reason:
        result.notes.append(f"Add `refusals` to `plugins` in {site_config.name} yourself: {reason}.")
    result.files.append(ProjectFile(action, site_config))


def _notes(root: Path, site_config: Path | None, result: InitResult, requirement: Requirement) -> Iterator[str]:
    """Yield what is left for the user to do."""
    site_url = _site_setting(site_config, "site_url")
    if site_config and is_local(site_url):
        yield f"`site_url` in {site_config.name} is {site_url}, so a build links there. Write the public address."

    path = root / "requirements.txt"
    advice = "GitHub's runners cannot reach that source: put a git URL in its place, as in git+https://HOST/OWNER/REPO."
    if result.has_created(path):
        if not requirement.is_portable:
            yield f"requirements.txt has `{requirement.line}`. {advice}"
    elif not _requires(path, _OUR_PACKAGE):
        note = f"The workflows install requirements.txt, so add `{requirement.line}` to it."
        if not requirement.is_portable:
            note += f" {advice}"
        yield note

    if result.builder == "zensical":
        yield (
            "Build with `refusals zensical build`, in your own workflows too: "
            "`zensical build` leaves the catalog out, without a warning."
        )

    # MkDocs is installed with us.
    if result.builder != "mkdocs" and not _requires(path, result.builder):
        yield f"The workflows build the site with {result.builder}, so add `{result.builder}` to requirements.txt."

    if result.has_created(root / _WORKFLOW_FOLDER / _REVIEW_WORKFLOW) and _is_below_repository_root(root):
        yield (
            "GitHub reads workflows only at the repository's root: move .github/workflows there, "
            "and correct the folder that they work in."
        )


def _requires(requirements_file: Path, name_pattern: str) -> bool:
    try:
        text = read_text(requirements_file, requirements_file.name)
    except Problem:
        return False
    return re.search(rf"^[^#\n]*{name_pattern}", text, re.IGNORECASE | re.MULTILINE) is not None


def _is_below_repository_root(folder: Path) -> bool:
    if (folder / ".git").exists():
        return False
    return any((parent / ".git").exists() for parent in Path(os.path.abspath(folder)).parents)
