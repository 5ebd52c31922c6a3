"""The MkDocs plugin: its options and hooks. The work is in the mkdocs_* modules."""

import logging
from pathlib import Path
from typing import Any

from mkdocs.config import Config, config_options
from mkdocs.config.base import ValidationError
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils import CountHandler
from msgspec import structs

from refusals.catalog.model import CatalogModel, CatalogSettings
from refusals.catalog.values import NAME
from refusals.diagnostics import Finding, Problem, as_text, has_errors, in_order
from refusals.mkdocs_plugin import navigation
from refusals.mkdocs_plugin.build import Build
from refusals.mkdocs_plugin.mount import Source
from refusals.publish.site_content import SiteContent
from refusals.redaction import for_display
from refusals.results import Report
from refusals.verify.for_site import IncrementalVerifier, site_report
from refusals.verify.preflight import load_checked

log = get_plugin_logger("refusals")


class _Prefix(config_options.Type[str]):
    def run_validation(self, value: object) -> str:
        prefix = super().run_validation("" if value is None else value).strip("/")
        if prefix and not all(NAME.fullmatch(part) for part in prefix.split("/")):
            raise ValidationError(f'"{value}" is not a folder inside the site, such as errors or api/v2.')
        return prefix


class Options(Config):  # type: ignore[no-untyped-call]
    catalog = config_options.Type(str, default="catalog")
    prefix = _Prefix(str, default="")
    verify = config_options.Type(bool, default=True)


class RefusalsPlugin(BasePlugin[Options]):  # type: ignore[no-untyped-call]
    """Where it is listed twice, the first instance builds for both: a site has one 404 page and one llms.txt."""

    supports_multiple_instances = True

    def __init__(self) -> None:
        self._watch: IncrementalVerifier | None = None
        self._dirty = False
        self._sources: list[Source] = []
        self._build: Build | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self._watch, self._dirty = IncrementalVerifier() if command == "serve" else None, dirty

    def on_serve(self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Any) -> LiveReloadServer:
        if (folder := self._folder(config)).is_dir():
            server.watch(str(folder))
        return server

    # After mkdocs-static-i18n, which cannot take generated files.
    @event_priority(-101)
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        instances = [plugin for plugin in config.plugins.values() if isinstance(plugin, RefusalsPlugin)]
        self._build = None
        if instances[0] is not self:
            return files
        # That plugin builds the site again for each further language, and the examples have run by then.
        i18n: Any = config.plugins.get("i18n")
        again = getattr(i18n, "building", False)
        if not again:
            # Frees the last build's catalog first.
            self._sources = []
            self._sources = [instance._source(config) for instance in instances]
        locale = i18n.current_language if i18n and not getattr(i18n, "is_default_language_build", True) else ""
        self._build = Build(self._sources, config, locale, self._dirty)
        self._report(self._build.add_files(files))
        return files

    def _folder(self, config: MkDocsConfig) -> Path:
        return (Path(config.config_file_path or "mkdocs.yml").absolute().parent / self.config.catalog).resolve()

    def _source(self, config: MkDocsConfig) -> Source:
        folder = self._folder(config)
        try:
            catalog, findings = load_checked(folder)
        except Problem as problem:
            fix = "set the plugin's `catalog` to its folder, relative to mkdocs.yml, or start one with `refusals init`."
            catalog = CatalogModel(folder=folder, settings=CatalogSettings())
            findings = [structs.replace(finding, fix=fix) for finding in problem.findings]
        report = Report()
        if self._watch and self.config.verify:
            report = self._watch.report(catalog)
        elif self._watch or not has_errors(findings):
            report = site_report(catalog, self.config.verify)
        findings = in_order([*findings, *report.findings])
        self._report(findings)
        passed = [result for result in report.results if result.outcome == "passed"]
        recorded = sum(result.recorded for result in passed)
        log.info(
            f"{len(catalog.entries):,} entries; {len(passed):,} passes shown, {recorded:,} of them from recordings"
        )
        return Source(SiteContent(for_display(catalog), report), self.config.prefix, findings)

    def _report(self, findings: list[Finding]) -> None:
        """Errors stop a build. The development server stays up, under `strict` too, so that they can be mended."""
        if self._watch and findings:
            for logger in (logging.getLogger("mkdocs"), logging.getLogger("properdocs")):
                logger.handlers = [handler for handler in logger.handlers if not isinstance(handler, CountHandler)]
        errors = [finding for finding in findings if finding.severity == "error"]
        for finding in findings:
            (log.error if finding.severity == "error" else log.warning)(as_text(finding))
        if errors and not self._watch:
            raise PluginError(f"refusals: {len(errors):,} error{'s' * (len(errors) > 1)} stopped the build.")

    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, **_: Any) -> None:
        if self._build and config.nav is None:
            navigation.name_sections(nav.items, self._build.pages)

    # Before macros, which must find its switch already off.
    @event_priority(100)
    def on_page_markdown(self, markdown: str, /, *, page: Page, **_: Any) -> str:
        if not (self._build and (ours := self._build.pages.get(page.file.src_uri))):
            return markdown
        try:
            return ours.markdown(page)
        except Problem as problem:
            self._report(list(problem.findings))
            return markdown

    # Other plugins see the whole page between these two, and the search plugin then sees a reduced one.
    @event_priority(100)
    def _complete(self, html: str, /, *, page: Page, config: MkDocsConfig, **_: Any) -> str:
        ours = self._build and self._build.pages.get(page.file.src_uri)
        return ours.completed(html, page, config.theme.name) if ours else html

    @event_priority(-100)
    def _set_aside(self, html: str, /, *, page: Page, **_: Any) -> str:
        ours = self._build and self._build.pages.get(page.file.src_uri)
        return ours.set_aside(html) if ours else html

    on_page_content = CombinedEvent(_complete, _set_aside)

    @event_priority(-50)
    def on_page_context(self, context: Any, /, *, page: Page, **_: Any) -> None:
        if self._build and (ours := self._build.pages.get(page.file.src_uri)):
            ours.restore(page)
            self._build.stand_in_nav(page, active=True)

    def on_post_page(self, output: str, /, *, page: Page, **_: Any) -> str:
        return self._build.finished(output, page) if self._build else output

    def on_template_context(self, context: Any, /, *, template_name: str, **_: Any) -> None:
        if self._build and template_name == "sitemap.xml" and "i18n_alternates" in context:
            self._build.join_sitemap(context["i18n_alternates"][context["i18n_current_language"]])

    def on_post_template(self, output: str, /, *, template_name: str, **_: Any) -> str:
        return self._build.not_found(output) if self._build and template_name == "404.html" else output

    # After plugins that write twins of their own, and before mkdocs-static-i18n starts on the next language.
    @event_priority(-90)
    def on_post_build(self, **_: Any) -> None:
        build, self._build = self._build, None
        try:
            if build:
                build.write()
        except Problem as problem:
            self._report(list(problem.findings))
