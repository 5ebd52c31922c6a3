"""The MkDocs plugin's options and hooks. The hooks load the catalogs, and pass the rest of the work to `SiteBuild`."""

import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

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

from refusals.catalog.user_files import reporting_file_errors
from refusals.integrations.mkdocs.build import SiteBuild
from refusals.integrations.mkdocs.i18n import Languages
from refusals.integrations.site_catalog import SiteCatalog, checked_prefix, load_for_site
from refusals.model.diagnostics import Finding, Problem, as_text
from refusals.run.for_site import IncrementalVerifier
from refusals.run.watched_sources import RebuildTrigger

log = get_plugin_logger("refusals")
# Under `strict`, MkDocs aborts after a warning in its own log. It does not count those of this one.
_uncounted_log = logging.getLogger("refusals")
_LOG_LEVELS = {"error": logging.ERROR, "warning": logging.WARNING, "note": logging.INFO}


class _PrefixOption(config_options.Type[str]):
    """A folder inside the site, without slashes at its ends."""

    def run_validation(self, value: object) -> str:
        if value is None:
            return ""
        try:
            return checked_prefix(super().run_validation(value))
        except ValueError as failure:
            raise ValidationError(str(failure)) from None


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
        # Only `mkdocs serve` has these two.
        self._live_verifier: IncrementalVerifier | None = None
        self._rebuild_trigger: RebuildTrigger | None = None
        self._dirty = False
        self._user_wrote_nav = False
        # A dirty build would leave the last build's notices of errors on the pages.
        self._last_build_had_errors = False
        self._this_build_has_errors = False
        self._catalogs: list[SiteCatalog] = []
        # Only the first instance has one, from `on_files` to `on_post_build`.
        self._build: SiteBuild | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """Note how MkDocs was started. A plugin with this hook is kept between the builds of `mkdocs serve`."""
        self._live_verifier = IncrementalVerifier() if command == "serve" else None
        self._dirty = dirty

    def on_serve(self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Any) -> LiveReloadServer:
        """Rebuild the site when a file of the catalog or of a tool changes."""
        if self._live_verifier is not None:
            self._rebuild_trigger = RebuildTrigger(self._live_verifier.sources)
            server.watch(self._rebuild_trigger.folder)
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
        instances = [plugin for plugin in config.plugins.values() if isinstance(plugin, RefusalsPlugin)]
        self._build = None
        if instances[0] is not self:
            return
        languages = Languages.of(config)
        is_further_language = languages is not None and languages.is_further_build
        # The examples run once, however many languages there are.
        if not is_further_language:
            self._user_wrote_nav = config.nav is not None
            self._last_build_had_errors = self._this_build_has_errors
            # Frees the last build's catalog first.
            self._catalogs = []
            self._catalogs = [instance._load_catalog(config) for instance in instances]
        self._build = SiteBuild(self._catalogs, config, languages, dirty=self._dirty)
        # mkdocs-static-i18n builds no drafts in a further language.
        shows_drafts = self._live_verifier is not None and not is_further_language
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
        self._report(self._build.add_files(files), config)
        if self._dirty and (self._build.notices or self._last_build_had_errors):
            self._build.remove_built_pages()

    on_files = CombinedEvent(_start_build, _hide_pages_from_i18n, _add_files)

    def _load_catalog(self, config: MkDocsConfig) -> SiteCatalog:
        folder = Path(config.config_file_path or "mkdocs.yml").absolute().parent / self.config.catalog
        loaded = load_for_site(folder, self.config.prefix, verify=self.config.verify, live_verifier=self._live_verifier)
        if self._rebuild_trigger is not None:
            self._rebuild_trigger.note_build()
        self._report(loaded.findings, config)
        log.info(loaded.summary)
        _note_types_outside_mikes_versions(loaded, config)
        return loaded

    def _report(self, findings: list[Finding], config: MkDocsConfig) -> None:
        """Errors stop a build. The development server stays up, under `strict` too, so that they can be fixed."""
        is_serving = self._live_verifier is not None
        is_strict_server = is_serving and config.strict
        logger = _uncounted_log if is_strict_server else log
        for finding in findings:
            logger.log(_LOG_LEVELS[finding.severity], as_text(finding))
        errors = [finding for finding in findings if finding.severity == "error"]
        if not errors:
            return
        if not is_serving:
            noun = "error" if len(errors) == 1 else "errors"
            raise PluginError(f"refusals: {len(errors):,} {noun} stopped the build.")
        if self._build:
            self._build.notices.add_to_every_page(errors)
        if is_strict_server:
            _allow_broken_links(config)

    # After awesome-nav has made its navigation, and before other plugins change it.
    @event_priority(50)
    def on_nav(self, nav: Navigation, /, **_: Any) -> None:
        """Arrange our part of the navigation, and start to render our pages."""
        if self._build:
            self._build.arrange_nav(nav, user_wrote_nav=self._user_wrote_nav)
            self._build.prefetch_pages()

    # Before the macros plugin, which must find `render_macros` already off.
    @event_priority(100)
    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, **_: Any) -> str:
        """Supply the Markdown of a catalog page."""
        if self._build is None or page.file.src_uri not in self._build.catalog_pages:
            return markdown
        try:
            return self._build.markdown_of(page)
        except Problem as problem:
            self._report(list(problem.findings), config)
            return markdown

    # Other plugins see the whole page between these two, and the search plugin then sees a reduced one.
    @event_priority(100)
    def _fill_placeholders(self, html: str, /, *, page: Page, config: MkDocsConfig, **_: Any) -> str:
        if self._build is None or page.file.src_uri not in self._build.catalog_pages:
            return html
        return self._build.catalog_pages[page.file.src_uri].fill_placeholders(html, page, config.theme.name)

    @event_priority(-100)
    def _swap_for_search_text(self, html: str, /, *, page: Page, **_: Any) -> str:
        if self._build is None or page.file.src_uri not in self._build.catalog_pages:
            return html
        return self._build.content_until_rendered(page, html)

    on_page_content = CombinedEvent(_fill_placeholders, _swap_for_search_text)

    def on_env(self, env: Environment, /, **_: Any) -> None:
        """Plan our other files. Material's blog adds its posts only after `on_files`."""
        if self._build:
            self._build.plan_remaining_files()

    # The search plugin reads the reduced page between these two.
    @event_priority(1)
    def _use_plain_titles(self, context: Any, /, *, page: Page, **_: Any) -> None:
        if self._build and page.file.src_uri in self._build.catalog_pages:
            self._build.catalog_pages[page.file.src_uri].use_plain_titles(page)

    @event_priority(-50)
    def _restore_page(self, context: Any, /, *, page: Page, **_: Any) -> None:
        if self._build and page.file.src_uri in self._build.catalog_pages:
            self._build.catalog_pages[page.file.src_uri].restore(page)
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
        """Add our pages to the sitemap of mkdocs-static-i18n."""
        if self._build and template_name == "sitemap.xml" and "i18n_alternates" in context:
            self._build.add_to_i18n_sitemap(context["i18n_alternates"])

    def on_post_template(self, output: str, /, *, template_name: str, **_: Any) -> str:
        """Add suggestions to the 404 page, and our data to a theme's own search page."""
        if self._build and template_name == "search.html":
            return self._build.with_search_data(output, template_name)
        if self._build and template_name == "404.html":
            return self._build.finish_404_page(output)
        return output

    # After plugins that write Markdown versions too, and before mkdocs-static-i18n starts on the next language.
    @event_priority(-90)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        """Write the files that do not go through MkDocs, and end the build."""
        if self._build is None:
            return
        self._this_build_has_errors = bool(self._build.notices)
        try:
            with reporting_file_errors():
                self._build.write_remaining_files()
        except Problem as problem:
            self._report(list(problem.findings), config)
        finally:
            self._end_build()

    def on_build_error(self, **_: Any) -> None:
        """End a build that has failed."""
        self._end_build()

    def _end_build(self) -> None:
        if self._build:
            self._build.close()
        self._build = None


def _note_types_outside_mikes_versions(loaded: SiteCatalog, config: MkDocsConfig) -> None:
    """This is no warning, because the build cannot know what else is published at the root."""
    if not os.environ.get("MIKE_DOCS_VERSION") or not config.site_url:
        return
    base_url = loaded.content.catalog.settings.base_url or ""
    # mike has added the version to site_url, with no slash after it.
    unversioned = urljoin(config.site_url, loaded.prefix or ".")
    if base_url.rstrip("/") == unversioned.rstrip("/"):
        log.info(
            f"Type URIs lead to {base_url}, where mike publishes no page. "
            "Publish a plain build there too, as the Pages workflow of `refusals init` does."
        )


def _allow_broken_links(config: MkDocsConfig) -> None:
    """An entry with an error has no page, or only a part. MkDocs reads these settings anew for the next build."""
    config.validation.nav.not_found = logging.INFO
    config.validation.nav.omitted_files = logging.INFO
    config.validation.links.not_found = logging.INFO
    config.validation.links.anchors = logging.INFO
