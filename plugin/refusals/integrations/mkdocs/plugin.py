"""The MkDocs plugin's options and hooks. The hooks load the catalogs, and pass the rest of the work to `SiteBuild`."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jinja2 import Environment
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
from refusals.catalog.user_files import reporting_file_errors
from refusals.catalog.values import NAME
from refusals.integrations.mkdocs import navigation
from refusals.integrations.mkdocs.build import SiteBuild
from refusals.integrations.mkdocs.i18n import Languages
from refusals.integrations.mkdocs.mount import PreparedCatalog
from refusals.integrations.mkdocs.page import CatalogPage
from refusals.integrations.mkdocs.rebuild_trigger import RebuildTrigger
from refusals.integrations.mkdocs.serve_errors import errors_by_page
from refusals.model.diagnostics import Finding, Problem, as_text, has_errors, in_order
from refusals.model.results import Report
from refusals.redaction import Redactor, for_catalog, for_display
from refusals.render.site_content import SiteContent
from refusals.run.for_site import IncrementalVerifier, site_report
from refusals.run.preflight import load_checked

log = get_plugin_logger("refusals")


class _PrefixOption(config_options.Type[str]):
    """A folder inside the site, without slashes at its ends."""

    def run_validation(self, value: object) -> str:
        if value is None:
            return ""
        prefix = super().run_validation(value).strip("/")
        if prefix and not all(NAME.fullmatch(part) for part in prefix.split("/")):
            raise ValidationError(f'"{value}" is not a folder inside the site, such as errors or api/v2.')
        return prefix


class PluginOptions(Config):  # type: ignore[no-untyped-call]
    """The plugin's options in mkdocs.yml."""

    catalog = config_options.Type(str, default="catalog")
    prefix = _PrefixOption(str, default="")
    verify = config_options.Type(bool, default=True)


class RefusalsPlugin(BasePlugin[PluginOptions]):  # type: ignore[no-untyped-call]
    """Verifies a catalog and adds it to the site.

    Where it is listed twice, the first instance builds for both: a site has one 404 page and one llms.txt.
    """

    supports_multiple_instances = True

    def __init__(self) -> None:
        # Only `mkdocs serve` has one.
        self._live_verifier: IncrementalVerifier | None = None
        self._rebuild_trigger: RebuildTrigger | None = None
        self._dirty = False
        self._user_wrote_nav = False
        # A dirty build would leave the last build's notices of errors on the pages.
        self._last_build_had_errors = False
        self._this_build_has_errors = False
        self._catalogs: list[PreparedCatalog] = []
        # Only the first instance has one, from `on_files` to `on_post_build`.
        self._build: SiteBuild | None = None
        # What to undo when the build ends or fails.
        self._end_of_build = ExitStack()

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """Note how MkDocs was started. A plugin with this hook is kept between the builds of `mkdocs serve`."""
        self._live_verifier = IncrementalVerifier() if command == "serve" else None
        self._dirty = dirty

    def on_serve(self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Any) -> LiveReloadServer:
        """Rebuild the site when a file of the catalog or of a tool changes."""
        folder = self._catalog_folder(config)
        if folder.is_dir():
            server.watch(str(folder))
        if self._live_verifier is not None:
            self._rebuild_trigger = RebuildTrigger(server, self._live_verifier.sources.have_changed)
        return server

    def on_shutdown(self) -> None:
        """Stop watching the tools' files, and free the catalogs, which Python would search for garbage as it exits."""
        if self._rebuild_trigger is not None:
            self._rebuild_trigger.close()
        self._catalogs = []

    # Before plugins that look for pages, such as mkdocs-redirects and mkdocs-llmstxt.
    @event_priority(50)
    def _start_build(self, files: Files, /, *, config: MkDocsConfig, **_: Any) -> None:
        """Load and verify the catalog of every instance, and add their pages to the site."""
        instances = _instances(config)
        self._build = None
        if instances[0] is not self:
            return
        languages = Languages.of(config)
        # The examples run once, however many languages there are.
        if languages is None or not languages.is_further_build:
            self._user_wrote_nav = config.nav is not None
            self._last_build_had_errors = self._this_build_has_errors
            # Frees the last build's catalog first.
            self._catalogs = []
            self._catalogs = [instance._prepare_catalog(config) for instance in instances]
        self._build = SiteBuild(self._catalogs, config, languages, dirty=self._dirty)
        self._end_of_build.callback(self._build.close)
        # mkdocs-static-i18n builds no drafts in a further language.
        shows_drafts = self._live_verifier is not None and not (languages and languages.is_further_build)
        self._build.add_early_pages(files, shows_drafts=shows_drafts)

    # mkdocs-static-i18n and literate-nav run at -100, between these two.
    @event_priority(-99)
    def _hide_pages_from_i18n(self, files: Files, /, *, config: MkDocsConfig, **_: Any) -> None:
        if self._build:
            self._build.hide_pages_from_i18n(files)

    @event_priority(-101)
    def _add_files(self, files: Files, /, *, config: MkDocsConfig, **_: Any) -> None:
        if self._build is None:
            return
        self._report(self._build.add_files(files))
        if self._dirty and (self._build.notices or self._last_build_had_errors):
            self._build.remove_built_pages()

    on_files = CombinedEvent(_start_build, _hide_pages_from_i18n, _add_files)

    def _catalog_folder(self, config: MkDocsConfig) -> Path:
        project_folder = Path(config.config_file_path or "mkdocs.yml").absolute().parent
        return (project_folder / self.config.catalog).resolve()

    def _prepare_catalog(self, config: MkDocsConfig) -> PreparedCatalog:
        catalog, findings = _load_or_empty(self._catalog_folder(config))
        redactor = for_catalog(catalog)
        report = self._verify(catalog, findings, redactor)
        if self._rebuild_trigger is not None:
            self._rebuild_trigger.note_build()
        # By now the redactor knows the secrets of the run, and those of a catalog.yml that has since been broken.
        findings = in_order([*map(redactor.finding, findings), *report.findings])
        try:
            shown = for_display(catalog, redactor)
        except Problem as problem:
            # The development server goes on, and shows these errors on every page.
            findings += problem.findings
            catalog = CatalogModel(folder=catalog.folder, settings=CatalogSettings())
            shown, report = for_display(catalog, redactor), Report()
        self._report(findings)
        _log_summary(catalog, report)
        content = SiteContent(shown, report)
        return PreparedCatalog(content, self.config.prefix, errors_by_page(catalog, findings, report))

    def _verify(self, catalog: CatalogModel, findings: list[Finding], redactor: Redactor) -> Report:
        if self._live_verifier is None and has_errors(findings):
            # The build is about to stop.
            return Report()
        if self._live_verifier is not None and self.config.verify:
            return self._live_verifier.report(catalog, redactor)
        return site_report(catalog, self.config.verify, redactor)

    def _report(self, findings: list[Finding]) -> None:
        """Errors stop a build. The development server stays up, under `strict` too, so that they can be fixed."""
        is_serving = self._live_verifier is not None
        if is_serving and findings:
            _stop_counting_warnings()
        error_count = 0
        for finding in findings:
            if finding.severity == "error":
                error_count += 1
                log.error(as_text(finding))
                if self._build:
                    self._build.notices.add_to_every_page([finding])
            elif finding.severity == "warning":
                log.warning(as_text(finding))
            else:
                log.info(as_text(finding))
        if error_count and not is_serving:
            noun = "error" if error_count == 1 else "errors"
            raise PluginError(f"refusals: {error_count:,} {noun} stopped the build.")

    # After awesome-nav has made its navigation, and before other plugins change it.
    @event_priority(50)
    def _arrange_nav(self, nav: Navigation, /, *, config: MkDocsConfig, **_: Any) -> None:
        """Give our sections their proper titles and order, if mkdocs.yml does not name them."""
        if self._build is None:
            return
        if not self._user_wrote_nav:
            navigation.rename_sections(nav.items, self._build.catalog_pages)
        # A plugin that has made the navigation has chosen its order too.
        if config.nav is None:
            navigation.sort_pages(nav, self._build.catalog_pages)
        if self._build.languages:
            self._build.languages.keep_in_nav(nav, self._build.catalog_pages)

    @event_priority(-101)
    def _start_pages(self, nav: Navigation, /, *, config: MkDocsConfig, **_: Any) -> None:
        if self._build is None:
            return
        self._build.prefetch_pages()

    on_nav = CombinedEvent(_arrange_nav, _start_pages)

    def _plan_markdown_versions(self, env: Environment, /, **_: Any) -> None:
        """Material's blog adds its posts only after `on_files`."""
        if self._build:
            self._build.plan_markdown_versions()

    # After every plugin that adds a file, because an entry may link to it.
    @event_priority(-101)
    def _prefetch_remaining_files(self, env: Environment, /, **_: Any) -> None:
        if self._build:
            self._build.prefetch_remaining_files()

    on_env = CombinedEvent(_plan_markdown_versions, _prefetch_remaining_files)

    def _catalog_page(self, page: Page) -> CatalogPage | None:
        if self._build is None:
            return None
        return self._build.catalog_pages.get(page.file.src_uri)

    # Before the macros plugin, which must find `render_macros` already off.
    @event_priority(100)
    def on_page_markdown(self, markdown: str, /, *, page: Page, **_: Any) -> str:
        """Supply the Markdown of a catalog page."""
        if self._build is None or self._catalog_page(page) is None:
            return markdown
        try:
            return self._build.markdown_of(page)
        except Problem as problem:
            self._report(list(problem.findings))
            return markdown

    # Other plugins see the whole page between these two, and the search plugin then sees a reduced one.
    @event_priority(100)
    def _fill_placeholders(self, html: str, /, *, page: Page, config: MkDocsConfig, **_: Any) -> str:
        catalog_page = self._catalog_page(page)
        if catalog_page is None:
            return html
        return catalog_page.fill_placeholders(html, page, config.theme.name)

    @event_priority(-100)
    def _swap_for_search_text(self, html: str, /, *, page: Page, **_: Any) -> str:
        if self._build is None or self._catalog_page(page) is None:
            return html
        return self._build.content_until_rendered(page, html)

    on_page_content = CombinedEvent(_fill_placeholders, _swap_for_search_text)

    # Just before the search plugin reads the reduced page.
    @event_priority(1)
    def _use_plain_titles(self, context: Any, /, *, page: Page, **_: Any) -> None:
        catalog_page = self._catalog_page(page)
        if catalog_page:
            catalog_page.use_plain_titles(page)

    # After the search plugin has read the reduced page.
    @event_priority(-50)
    def _restore_page(self, context: Any, /, *, page: Page, **_: Any) -> None:
        """Give a catalog page its full HTML again, for the theme to render."""
        catalog_page = self._catalog_page(page)
        if self._build and catalog_page:
            catalog_page.restore(page)
            self._build.highlight_index(page, active=True)

    on_page_context = CombinedEvent(_use_plain_titles, _restore_page)

    # Before plugins that minify the HTML or look for links in it.
    @event_priority(60)
    def on_post_page(self, output: str, /, *, page: Page, **_: Any) -> str:
        """Add the links for agents to every page."""
        if self._build is None:
            return output
        return self._build.finish_page(output, page)

    def on_template_context(self, context: Any, /, *, template_name: str, **_: Any) -> None:
        """Add the pages that a template, such as that of the sitemap, would miss."""
        if self._build and template_name == "sitemap.xml" and "i18n_alternates" in context:
            self._build.add_to_i18n_sitemap(context["i18n_alternates"])

    @event_priority(60)
    def on_post_template(self, output: str, /, *, template_name: str, **_: Any) -> str:
        """Add suggestions to the 404 page, and our data to a theme's own search page."""
        if self._build and template_name == "search.html":
            return self._build.with_search_data(output, template_name)
        if self._build and template_name == "404.html":
            return self._build.finish_404_page(output)
        return output

    # After plugins that write Markdown versions too, and before mkdocs-static-i18n starts on the next language.
    @event_priority(-90)
    def on_post_build(self, **_: Any) -> None:
        """Write the files that do not go through MkDocs, and end the build."""
        build = self._build
        self._build = None
        if build is None:
            return
        self._this_build_has_errors = bool(build.notices)
        try:
            build.write_remaining_files()
        except Problem as problem:
            self._report(list(problem.findings))
        finally:
            self._end_of_build.close()

    def on_build_error(self, **_: Any) -> None:
        """End a build that has failed."""
        self._end_of_build.close()


def _instances(config: MkDocsConfig) -> list[RefusalsPlugin]:
    return [plugin for plugin in config.plugins.values() if isinstance(plugin, RefusalsPlugin)]


def _load_or_empty(folder: Path) -> tuple[CatalogModel, list[Finding]]:
    """Where there is no catalog, return an empty one, so that `mkdocs serve` can go on."""
    try:
        with reporting_file_errors():
            catalog, findings = load_checked(folder)
    except Problem as problem:
        fix = "set the plugin's `catalog` to its folder, relative to mkdocs.yml, or start one with `refusals init`."
        catalog = CatalogModel(folder=folder, settings=CatalogSettings())
        findings = [structs.replace(finding, fix=fix) for finding in problem.findings]
    return catalog, findings


def _log_summary(catalog: CatalogModel, report: Report) -> None:
    passed = [result for result in report.results if result.outcome == "passed"]
    recorded = sum(result.recorded for result in passed)
    log.info(f"{len(catalog.entries):,} entries; {len(passed):,} passes shown, {recorded:,} of them from recordings")


def _stop_counting_warnings() -> None:
    """Under `strict`, MkDocs and its fork ProperDocs abort a build if this handler has counted anything."""
    for name in ("mkdocs", "properdocs"):
        logger = logging.getLogger(name)
        logger.handlers = [handler for handler in logger.handlers if not isinstance(handler, CountHandler)]
