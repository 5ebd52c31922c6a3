from pathlib import Path

import click

from refusals.cli.output import catalog_option, counted, finish, judging_options
from refusals.diagnostics import has_errors, in_order
from refusals.lint.run import lint
from refusals.results import Report
from refusals.verify.preflight import load_checked


def _site(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.lower().startswith(("http://", "https://")):
        raise click.BadParameter("write the site's address in full, such as https://example.org/docs/.")
    return value


@click.command("check")
@catalog_option
@click.option("--site", callback=_site, metavar="URL", help="Also fetch every type URI and twin from a deployed site.")
@judging_options()
def command(folder: Path, site: str | None, strict: bool, format: str) -> None:
    """Load and lint the catalog. Runs nothing."""
    catalog, findings = load_checked(folder)
    checked = counted(len(catalog.entries) + len(catalog.faulty), "entry", "entries")
    if not has_errors(findings):
        findings += lint(catalog)
        if site:
            from refusals.site_check.check import check_site  # A plain check needs no HTTP client.

            faults, fetched = check_site(catalog, site)
            findings += faults
            checked += f" and {counted(fetched, 'address', 'addresses')}"
    finish(Report(findings=tuple(in_order(findings))), format, strict, f"Checked {checked}.")
