"""Shows the errors of a catalog in the browser, under `mkdocs serve`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from refusals.catalog.loader import FOLDERS, entry_paths
from refusals.catalog.model import CatalogModel
from refusals.catalog.values import NAME
from refusals.model.diagnostics import Finding, as_text
from refusals.model.results import Report
from refusals.render.html.templating import Templates

# Before the page's title. A theme's fixed header or sidebar may cover the start of the body.
_BODY_UP_TO_TITLE = re.compile(r"<body\b[^>]*>(?:.*?(?=<h1[\s>]))?", re.DOTALL)
# Every page repeats the list, so a mistake that breaks a thousand entries must not make it long.
_MOST_LISTED = 10

# The errors by the path of their entry's page, such as `refusal/stale`. Those of the whole catalog are under None.
ErrorsByPage = dict[str | None, list[Finding]]


def errors_by_page(catalog: CatalogModel, findings: Iterable[Finding], report: Report) -> ErrorsByPage:
    """Sort the errors. An entry that an error of the whole catalog keeps from loading gets an empty list."""
    errors: ErrorsByPage = {}
    for finding in findings:
        if finding.severity == "error":
            errors.setdefault(_page_of_file(catalog, finding.file), []).append(finding)
    # An example may fail in a step that is written in catalog.yml.
    for result in report.results:
        for finding in result.findings:
            if finding in errors.get(None, ()):
                errors.setdefault(result.entry.replace(".", "/", 1), []).append(finding)
    if None in errors and not catalog.entries:
        for file in entry_paths(catalog.folder):
            page = _page_of_file(catalog, str(catalog.folder / file))
            errors.setdefault(page, [])
    return errors


def _page_of_file(catalog: CatalogModel, file: str | None) -> str | None:
    path = Path(file or "").resolve()
    for folder, family in FOLDERS.items():
        if path.is_relative_to(catalog.folder / folder) and NAME.fullmatch(path.stem):
            return f"{family}/{path.stem}"
    return None


class ErrorNotices:
    """The errors of one build. Each page gets a notice with its own and the site's, and links to the other pages'.

    `root` is the path at which the site is served, with both of its slashes.
    """

    def __init__(self, root: str, templates: Templates) -> None:
        self._root = root
        self._templates = templates
        self._of_site: list[Finding] = []
        # By the page's URL, relative to `root`.
        self._of_pages: dict[str, Sequence[Finding]] = {}

    def __bool__(self) -> bool:
        return bool(self._of_site or self._of_pages)

    def add_to_every_page(self, errors: Iterable[Finding]) -> None:
        """Add errors that have no page of their own."""
        self._of_site = list(dict.fromkeys([*self._of_site, *errors]))

    def add_to_page(self, url: str, errors: Sequence[Finding]) -> None:
        """Add the errors of one entry."""
        if errors:
            self._of_pages[url] = errors

    def insert(self, html: str, url: str | None) -> str:
        """Return the HTML of a page with its notice, if there are errors. The 404 page has no `url`."""
        if not self:
            return html
        found = _BODY_UP_TO_TITLE.search(html)
        position = found.end() if found else len(html)
        return html[:position] + self.html_for(url) + html[position:]

    def html_for(self, url: str | None) -> str:
        """Return the notice of a page, which is empty if there are no errors."""
        if not self:
            return ""
        own = self._of_pages.get(url or "", ())
        of_site = [finding for finding in self._of_site if finding not in own]
        others = [other for other in self._of_pages if other != url]
        return self._templates.render(
            "serve_errors.html",
            texts=[as_text(finding) for finding in (*own, *of_site[:_MOST_LISTED])],
            more_texts=len(of_site[_MOST_LISTED:]),
            root=self._root,
            pages=others[:_MOST_LISTED],
            more_pages=len(others[_MOST_LISTED:]),
        )
