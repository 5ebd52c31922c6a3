"""A development server that builds the site again after each edit.

Zensical's own server cannot show the result, because our parts are added after it has built the pages. The one in the
MkDocs package serves any folder, and holds back each request until the build has ended.
"""

import contextlib
import tempfile
from collections.abc import Callable
from html import escape
from pathlib import Path

import click
from mkdocs.livereload import LiveReloadServer

from refusals.catalog.user_files import reporting_file_errors
from refusals.integrations.site_catalog import SiteCatalog, load_for_site
from refusals.integrations.theme_html import root_path
from refusals.integrations.zensical.build import SiteBuild
from refusals.integrations.zensical.project import Options, Project
from refusals.integrations.zensical.stage import ZensicalFailed, files_under
from refusals.model.diagnostics import Problem, as_text
from refusals.run.for_site import IncrementalVerifier
from refusals.run.watched_sources import RebuildTrigger

_FAILURE_PAGE = """\
<!doctype html><html lang="en"><meta charset="utf-8"><title>The site cannot be built</title>
<body><h1>The site cannot be built</h1><pre style="white-space: pre-wrap">{}</pre>
<p>Fix the errors above. This page then reloads by itself.</p></body></html>
"""


class DevelopmentServer(contextlib.ExitStack):
    """Serves a project inside a `with` block. `log` prints a text, and returns it without its secrets."""

    def __init__(self, project: Project, host: str, port: int, log: Callable[[str], str]) -> None:
        super().__init__()
        self._config_file = project.config_file
        self._log = log
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="refusals-serve-")))
        self._site_dir = self._folder / "site"
        self._server = LiveReloadServer(self.build, host, port, str(self._site_dir), root_path(project.site_url))
        self._server.error_handler = self._not_found_page
        self.callback(self._server.shutdown)
        self._server.watch(str(self._config_file))
        self._watched: set[Path] = set()
        self._verifiers: dict[Options, tuple[IncrementalVerifier, RebuildTrigger]] = {}

    def serve(self, *, open_in_browser: bool) -> None:
        """Build the site, and serve it until the process is interrupted. Raises `OSError` if the address is taken."""
        self.build()
        self._log(f"Serving on {self._server.url}")
        self._server.serve(open_in_browser=open_in_browser)  # type: ignore[no-untyped-call]

    def build(self) -> None:
        """Build the site. An error in a catalog is shown on its pages, and any other error in place of the site."""
        try:
            with reporting_file_errors():
                project = Project(self._config_file, self._server.url)
                self._watch(project)
                catalogs = [self._load(project, options) for options in project.plugin_uses]
                self._log(SiteBuild(project, catalogs, self._folder, self._site_dir).run(strict=False).rstrip())
        except Problem as problem:
            self._replace_site("\n\n".join(map(as_text, problem.findings)))
        except ZensicalFailed as failure:
            self._replace_site(str(failure))

    def _watch(self, project: Project) -> None:
        names = [project.settings["docs_dir"], project.settings["theme"]["custom_dir"], *project.settings["watch"]]
        for path in {project.folder / name for name in names if name} - self._watched:
            self._watched.add(path)
            self._server.watch(str(path))

    def _load(self, project: Project, options: Options) -> SiteCatalog:
        if options not in self._verifiers:
            verifier = IncrementalVerifier()
            trigger = RebuildTrigger(verifier.sources)
            self.callback(trigger.close)
            self._server.watch(trigger.folder)
            self._verifiers[options] = (verifier, trigger)
        verifier, trigger = self._verifiers[options]
        folder = project.folder / options.catalog
        loaded = load_for_site(folder, options.prefix or "", verify=options.verify, live_verifier=verifier)
        trigger.note_build()
        self._log("\n\n".join([*map(as_text, loaded.findings), loaded.summary]))
        return loaded

    def _replace_site(self, errors: str) -> None:
        """No page of the last build may stay, because what it says was verified may no longer be true."""
        page = _FAILURE_PAGE.format(escape(click.unstyle(self._log(errors))))
        self._site_dir.mkdir(exist_ok=True)
        for path in {"index.html", "404.html", *files_under(self._site_dir)}:
            if path.endswith(".html"):
                (self._site_dir / path).write_text(page, "utf-8")
            else:
                (self._site_dir / path).unlink()

    def _not_found_page(self, status: int) -> bytes | None:
        with contextlib.suppress(OSError):
            return (self._site_dir / f"{status}.html").read_bytes()
        return None
