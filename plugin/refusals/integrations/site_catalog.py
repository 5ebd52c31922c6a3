"""Loads and verifies a catalog for one build of a site. A development server goes on after errors, and shows them."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, structs

from refusals.catalog.loader import FOLDERS, entry_paths
from refusals.catalog.model import CatalogModel, CatalogSettings
from refusals.catalog.user_files import reporting_file_errors
from refusals.catalog.values import NAME
from refusals.model.diagnostics import Finding, Problem, has_errors, in_order
from refusals.model.results import Report
from refusals.recordings.operation_names import with_operation_names
from refusals.redaction import for_catalog, for_display
from refusals.render.site_content import SiteContent
from refusals.run.for_site import IncrementalVerifier, site_report
from refusals.run.preflight import load_checked
from refusals.run.served_names import served_names

# The errors by the path of their entry's page, such as `refusal/stale`. Those of the whole catalog are under None.
ErrorsByPage = dict[str | None, list[Finding]]


class SiteCatalog(Struct, frozen=True):
    """The catalog of one item in the site's `plugins`, loaded and verified. Nothing in it holds a secret."""

    content: SiteContent
    prefix: str
    findings: list[Finding]
    errors: ErrorsByPage
    # One line for the build's log.
    summary: str


def checked_prefix(text: str) -> str:
    """Return the option `prefix` without slashes at its ends. Raises `ValueError` if it is no folder of the site."""
    prefix = text.strip("/")
    if prefix and not all(NAME.fullmatch(part) for part in prefix.split("/")):
        raise ValueError(f'"{text}" is not a folder inside the site, such as errors or api/v2.')
    return prefix


def load_for_site(folder: Path, prefix: str, *, verify: bool, live_verifier: IncrementalVerifier | None) -> SiteCatalog:
    """Return all of the catalog that can be shown, which may be nothing. Only a development server has a verifier."""
    if live_verifier is not None:
        live_verifier.sources.look_at_catalog(folder)
    catalog, findings = _load_or_empty(folder.resolve())
    redactor = for_catalog(catalog)
    if live_verifier is None and has_errors(findings):
        # The build is about to stop.
        report = Report()
    elif live_verifier is not None and verify:
        report = live_verifier.report(catalog, redactor)
    else:
        report = site_report(catalog, verify, redactor)
    may_ask = verify and live_verifier is None
    names = served_names(catalog, report.results if may_ask else (), findings, only_missing=True)
    # By now the redactor knows the secrets of the run, and those of a catalog.yml that has since been broken.
    findings = in_order([*map(redactor.finding, findings), *report.findings])
    try:
        with reporting_file_errors():
            shown = for_display(with_operation_names(catalog, names), redactor)
    except Problem as problem:
        findings += problem.findings
        catalog = CatalogModel(folder=catalog.folder, settings=CatalogSettings())
        shown = for_display(catalog, redactor)
        report = Report()
    errors = _errors_by_page(catalog, findings, report)
    return SiteCatalog(SiteContent(shown, report), prefix, findings, errors, _summary(catalog, report))


def _load_or_empty(folder: Path) -> tuple[CatalogModel, list[Finding]]:
    try:
        with reporting_file_errors():
            return load_checked(folder)
    except Problem as problem:
        fix = "set the plugin's `catalog` to its folder, relative to mkdocs.yml, or start one with `refusals init`."
        findings = [structs.replace(finding, fix=fix) for finding in problem.findings]
        return CatalogModel(folder=folder, settings=CatalogSettings()), findings


def _summary(catalog: CatalogModel, report: Report) -> str:
    passed = [result for result in report.results if result.outcome == "passed"]
    recorded = sum(result.recorded for result in passed)
    return f"Entries: {len(catalog.entries):,}. Passes shown: {len(passed):,}, of which from recordings: {recorded:,}."


def _errors_by_page(catalog: CatalogModel, findings: Iterable[Finding], report: Report) -> ErrorsByPage:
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
