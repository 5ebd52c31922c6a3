"""`refusals check`: loads and lints a catalog, and can also check its deployed site."""

from pathlib import Path

import click

from refusals.catalog.site_config import prefix_of
from refusals.cli.output import TEXT, catalog_option, counted, exit_with_report, hide_secrets_of, report_options
from refusals.model.diagnostics import has_errors
from refusals.model.results import Report
from refusals.review.lint.run import lint
from refusals.run.preflight import load_checked


def _validate_site_url(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.lower().startswith(("http://", "https://")):
        raise click.BadParameter("write the site's address in full, such as https://example.org/docs/.")
    return value


@click.command("check")
@catalog_option
@click.option(
    "--site",
    type=TEXT,
    callback=_validate_site_url,
    metavar="URL",
    help="Also fetch every type URI, and every version of each page, from a deployed site.",
)
@report_options()
def command(folder: Path, site: str | None, strict: bool, format: str) -> None:
    """Load and lint the catalog. Runs nothing."""
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    entry_count = len(catalog.entries) + len(catalog.invalid_entries)
    checked = counted(entry_count, "entry", "entries")
    if not has_errors(findings):
        findings += lint(catalog, redactor)
        if site:
            from refusals.render.excluded_entries import published_part
            from refusals.review.site_check import check_site  # A plain check needs no HTTP client.

            site_findings, address_count = check_site(published_part(catalog), site, prefix_of(folder))
            findings += site_findings
            checked += f" and {counted(address_count, 'address', 'addresses')}"
    report = Report(findings=tuple(findings))
    exit_with_report(report, format, strict, f"Checked {checked}.")
