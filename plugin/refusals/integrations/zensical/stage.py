"""The folder in which Zensical builds: a copy of the user's pages, our pages, and a config that inherits theirs."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from zensical.config import DEFAULT_MARKDOWN_EXTENSIONS

from refusals.catalog import site_config
from refusals.catalog.user_files import read_text
from refusals.integrations.zensical import extension
from refusals.integrations.zensical.project import Project

_EXTENSION = f"{extension.__name__}:{extension.PageExtension.__name__}"
_GIT_PLUGINS = {"git-authors", "git-revision-date-localized"}
# Zensical ends with this where it only has a message to give, as under --strict.
_TRACEBACK_OF_A_MESSAGE = re.compile(r"^Traceback .*\n(?: .*\n)+RuntimeError: ", re.MULTILINE)


class ZensicalFailed(Exception):
    """Zensical has ended with an error. The argument is all that it printed."""


class _Dumper(yaml.Dumper):
    """Writes a node of the user's config as it was, with its tags."""


_Dumper.add_multi_representer(yaml.Node, lambda _, node: node)


def files_under(folder: Path) -> Iterator[str]:
    """Yield the path of each file, relative to `folder`."""
    for parent, _, names in os.walk(folder):
        start = Path(parent).relative_to(folder)
        for name in names:
            yield (start / name).as_posix()


def user_sources(project: Project) -> Iterator[str]:
    """Yield the files of `docs_dir`. If that is the project's folder, the site and hidden folders are no part of it."""
    for path in project.docs_dir.iterdir():
        if path.is_file():
            yield path.name
        elif not (path.name.startswith(".") or path.is_symlink() or path == project.site_dir):
            yield from (f"{path.name}/{name}" for name in files_under(path) if (path / name).is_file())


class Stage:
    """A folder that may be kept from one build to the next, with Zensical's cache in it."""

    def __init__(self, folder: Path, project: Project) -> None:
        self._project = project
        self._root = folder / "project"
        self._config_file = self._root / "refusals-staged.yml"
        self._docs_dir: Path = self._root / project.settings["docs_dir"]
        # The name is in the config, so Zensical drops the pages in its cache that another extension has rendered.
        self.saved_pages = folder / f"saved-{zlib.crc32(Path(extension.__file__).read_bytes())}"
        self.site_dir = self._root / "refusals-staged-site"

    def write_docs(self, files: Mapping[str, bytes | Path]) -> None:
        """Make these the only files of `docs_dir`. Each is its content, or the file to copy."""
        self._unlink_project()
        for source in set(files_under(self._docs_dir)) - files.keys():
            (self._docs_dir / source).unlink()
        for source, content in files.items():
            target = self._docs_dir / source
            target.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                # Removed first, because a copy keeps the mode of a read-only file.
                target.unlink(missing_ok=True)
                shutil.copy2(content, target)
            else:
                target.write_bytes(content)
        self._link_project()

    def _unlink_project(self) -> None:
        """Nothing may be written through a link, should `docs_dir` now be a folder that was linked."""
        for path in self._root.glob("*"):
            if path.is_symlink():
                path.unlink()

    def _link_project(self) -> None:
        """Make the relative paths in the user's config lead to their files."""
        for path in self._project.folder.iterdir():
            if path.name != ".cache":
                # The name may be taken, and Windows may not allow links.
                with contextlib.suppress(OSError):
                    (self._root / path.name).symlink_to(path)

    def write_config(self, changes: dict[str, Any], our_pages: Sequence[str]) -> None:
        """Write a config that is the user's own, but for `changes`. `our_pages` are globs for the pages that we add."""
        project = self._project
        settings = changes | {"site_dir": self.site_dir.name, "markdown_extensions": self._markdown_extensions()}
        if project.settings["theme"]["custom_dir"]:
            settings["theme"] = {"custom_dir": str(project.folder / project.settings["theme"]["custom_dir"])}
        if _GIT_PLUGINS & project.plugin_names:
            settings["plugins"] = self._plugins_that_skip(our_pages)
        parent = project.config_file
        if parent.suffix.lower() == ".toml":
            # Only YAML can be inherited.
            document = tomllib.loads(read_text(parent, parent.name))
            parent = self._root / "refusals-staged-parent.yml"
            parent.write_text(yaml.safe_dump(document.get("project", document), sort_keys=False), "utf-8")
        self._config_file.write_text(
            yaml.dump(settings | {"INHERIT": str(parent)}, None, _Dumper, sort_keys=False), "utf-8"
        )

    def _markdown_extensions(self) -> Any:
        ours = {_EXTENSION: {"saved_pages": str(self.saved_pages), "project": str(self._project.folder)}}
        theirs = site_config.setting_node(self._project.config_file, "markdown_extensions")
        if theirs is None:
            return DEFAULT_MARKDOWN_EXTENSIONS | ours
        # A list replaces the one that it inherits, and a mapping is merged with it.
        if isinstance(theirs, yaml.SequenceNode):
            return [*theirs.value, ours]
        return ours

    def _plugins_that_skip(self, pages: Sequence[str]) -> Any:
        """Keep the plugins that read git's history away from pages that have none."""
        config_file = self._project.config_file
        changed = {}
        for name in sorted(_GIT_PLUGINS & self._project.plugin_names):
            nodes = site_config.options_of_each_use(config_file, name)
            options = {key: site_config.value_of(node) for use in nodes for key, node in use.items()}
            changed[name] = options | {"exclude": [*(options.get("exclude") or ()), *pages]}
        theirs = site_config.setting_node(config_file, "plugins")
        if not isinstance(theirs, yaml.SequenceNode):
            return changed
        others = [item for item in theirs.value if not site_config.plugin_names(item) & changed.keys()]
        return [*others, *({name: options} for name, options in changed.items())]

    def build(self, *, strict: bool) -> str:
        """Run Zensical, and return what it printed. Raises `ZensicalFailed`."""
        self.saved_pages.mkdir(exist_ok=True)
        # It runs in our working folder, from which snippets are found.
        command = [sys.executable, "-P", "-m", "zensical", "build", "--config-file", str(self._config_file)]
        if strict:
            command.append("--strict")
        ran = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        output = ran.stdout.decode(errors="replace").replace(str(self._root), str(self._project.folder))
        if ran.returncode:
            raise ZensicalFailed(_TRACEBACK_OF_A_MESSAGE.sub("Error: ", output))
        return output
