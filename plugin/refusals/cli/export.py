"""`refusals export`: writes the site's files for a generator other than MkDocs."""

import re
from pathlib import Path

import click

from refusals.cli.output import TEXT, catalog_option, counted, exit_with_report, hide_secrets_of
from refusals.integrations.export import folder_writer, target_site
from refusals.integrations.export.content import export_files
from refusals.model.diagnostics import has_errors, in_order
from refusals.model.results import Report
from refusals.recordings.operation_names import with_operation_names
from refusals.redaction import for_display
from refusals.render.excluded_entries import published_part
from refusals.render.site_content import SiteContent
from refusals.run.for_site import site_report
from refusals.run.preflight import load_checked
from refusals.run.served_names import served_names

_SITE_URL = re.compile(r"https?://[^\s?#<>()]+")


def _validate_url(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value and not _SITE_URL.fullmatch(value):
        raise click.BadParameter("write an address with no query or fragment, such as https://example.org/docs/.")
    return value


@click.command("export")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@catalog_option
@click.option(
    "--site-url",
    type=TEXT,
    metavar="URL",
    callback=_validate_url,
    help="The address that links in the Markdown and text versions start with. Default: base_url.",
)
@click.option(
    "--edit-url",
    type=TEXT,
    metavar="URL",
    callback=_validate_url,
    help="The address at which the catalog's folder is edited. Default: from the site's repo_url and edit_uri.",
)
@click.option("--no-verify", is_flag=True, help="Run nothing, and show the recorded replies.")
@click.option(
    "--templates",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Templates that override the built-in ones.",
)
def command(
    directory: Path, folder: Path, site_url: str | None, edit_url: str | None, no_verify: bool, templates: Path | None
) -> None:
    """Write the site for another generator.

    Let the generator build DIR/pages, and then copy DIR/static over the site that it built. The templates of a
    404 page are in DIR/not-found.
    """
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    report = Report()
    if not has_errors(findings):
        report = site_report(catalog, run_examples=not no_verify, redactor=redactor)
    names = served_names(catalog, () if no_verify else report.results, findings, only_missing=True)
    findings = in_order([*findings, *report.findings])
    findings_report = Report(findings=tuple(findings))
    if has_errors(findings):
        exit_with_report(findings_report, "text", strict=False, closing="Nothing was exported.")

    catalog = published_part(with_operation_names(catalog, names))
    content = SiteContent(for_display(catalog, redactor), report)
    urls = target_site.urls_beside_own_files(catalog, site_url)
    files = dict(export_files(content, urls, templates, target_site.edit_urls(catalog, edit_url)))
    target_site.check_none_is_overwritten(catalog, files)
    removed_count = folder_writer.write(directory, files)
    closing = f"Exported {counted(len(catalog.entries), 'entry', 'entries')} to {directory}."
    if removed_count:
        closing += f" Removed {counted(removed_count, 'file')} of an earlier export."
    exit_with_report(findings_report, "text", strict=False, closing=closing)
