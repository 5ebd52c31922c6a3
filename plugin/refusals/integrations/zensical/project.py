"""Reads the settings of a Zensical project, and our options among its `plugins`."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from pathspec import GitIgnoreSpec
from zensical.config import parse_config

from refusals.catalog import site_config
from refusals.catalog.user_files import read_text, shown_path
from refusals.integrations.site_catalog import checked_prefix
from refusals.model.diagnostics import Location, Problem, error

_DEFAULT_PATTERNS = {"exclude_docs": [".*", "/templates/"], "draft_docs": [], "not_in_nav": []}


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The options of one item of `plugins` that is ours. They are those of the MkDocs plugin."""

    catalog: str = "catalog"
    prefix: str | None = None
    verify: bool = True
    enabled: bool = True


class Project:
    """What one config file says. Raises `Problem`. A development server gives `local_url`, and shows drafts."""

    def __init__(self, config_file: Path, local_url: str | None = None) -> None:
        self.config_file = config_file.absolute()
        self.folder = self.config_file.parent
        self.shows_drafts = local_url is not None
        try:
            # Zensical repeats its warnings when it builds.
            with warnings.catch_warnings(action="ignore"):
                self.settings: dict[str, Any] = parse_config(str(self.config_file))
            self._patterns = {
                name: GitIgnoreSpec.from_lines([*defaults, *(self.settings[name] or "").splitlines()])
                for name, defaults in _DEFAULT_PATTERNS.items()
            }
        except Exception as failure:
            # A config can import and call anything.
            where = Location(shown_path(self.config_file))
            cause = (("cause", str(failure)),)
            message = "Zensical cannot use this config"
            raise Problem(error("unreadable_file", where, message, "correct the file.", cause)) from None
        self.site_url: str | None = local_url or self.settings["site_url"]
        self.docs_dir: Path = self.folder / self.settings["docs_dir"]
        self.site_dir: Path = self.folder / self.settings["site_dir"]
        names = site_config.plugin_names(site_config.setting_node(self.config_file, "plugins"))
        # As the user writes them. In `settings`, some have other names.
        self.plugin_names = {name.removeprefix("material/") for name in names}
        self.plugin_uses = list(self._read_uses())

    def _read_uses(self) -> Iterator[Options]:
        uses = site_config.options_of_each_use(self.config_file, site_config.PLUGIN)
        if not uses:
            fix = "add `refusals` to `plugins`, or run `refusals init`, which does that."
            raise Problem(error("missing_key", self._find("plugins"), "`plugins` does not name `refusals`", fix))
        for nodes in uses:
            try:
                options = msgspec.convert({name: site_config.value_of(node) for name, node in nodes.items()}, Options)
                options = msgspec.structs.replace(options, prefix=checked_prefix(options.prefix or ""))
            except (msgspec.ValidationError, ValueError) as failure:
                message = f"the options of `refusals` cannot be used: {failure}"
                fix = "write `catalog` and `prefix` as folders, and `verify` as true or false."
                raise Problem(error("invalid_value", self._find(site_config.PLUGIN), message, fix)) from None
            if options.enabled:
                yield options

    def _find(self, word: str) -> Location:
        return Location(shown_path(self.config_file), read_text(self.config_file, self.config_file.name), 1).find(word)

    @property
    def plugins(self) -> dict[str, dict[str, Any]]:
        """The options of each of Zensical's own plugins that is turned on."""
        all_options = {name: plugin["config"] for name, plugin in self.settings["plugins"].items()}
        return {name: value for name, value in all_options.items() if isinstance(value, dict) and value.get("enabled")}

    def excludes(self, source: str) -> bool:
        """Tell whether `exclude_docs` or `draft_docs` keeps a file out of this build."""
        is_draft = not self.shows_drafts and self._patterns["draft_docs"].match_file(source)
        return is_draft or self._patterns["exclude_docs"].match_file(source)

    def hides_from_nav(self, source: str) -> bool:
        """Tell whether `not_in_nav` or `draft_docs` names a page."""
        return any(self._patterns[name].match_file(source) for name in ("not_in_nav", "draft_docs"))
