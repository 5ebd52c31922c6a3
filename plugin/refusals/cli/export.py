import re
from pathlib import Path

import click

from refusals.cli.output import catalog_option, counted, finish
from refusals.diagnostics import has_errors, in_order
from refusals.export import folder_writer
from refusals.export.content import exported
from refusals.publish.site_content import SiteContent
from refusals.redaction import for_display
from refusals.results import Report
from refusals.verify.for_site import site_report
from refusals.verify.preflight import load_checked


def _address(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value and not re.fullmatch(r"https?://[^\s?#<>()]+", value):
        raise click.BadParameter("write an address with no query or fragment, such as https://example.org/docs/.")
    return value


@click.command("export")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@catalog_option
@click.option("--site-url", metavar="URL", callback=_address, help="Where twins link to. Default: base_url.")
@click.option("--no-verify", is_flag=True, help="Run nothing, and show the recorded replies.")
@click.option(
    "--templates",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Templates that override the built-in ones.",
)
def command(directory: Path, folder: Path, site_url: str | None, no_verify: bool, templates: Path | None) -> None:
    """Write the site for another generator.

    DIR/pages is for the generator to build, and DIR/static is to lay over what it built.
    """
    catalog, findings = load_checked(folder)
    report = Report() if has_errors(findings) else site_report(catalog, run=not no_verify)
    findings = in_order([*findings, *report.findings])
    closing = "Nothing was exported."
    if not has_errors(findings):
        files = dict(exported(SiteContent(for_display(catalog), report), site_url, templates))
        removed = folder_writer.write(directory, files)
        closing = f"Exported {counted(len(catalog.entries), 'entry', 'entries')} to {directory}."
        closing += f" Removed {counted(removed, 'file')} of an earlier export." if removed else ""
    finish(Report(findings=tuple(findings)), "text", False, closing)
