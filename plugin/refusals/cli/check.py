from pathlib import Path

import click

from refusals.cli.output import catalog_option, counted, finish, judging_options
from refusals.report import Report
from refusals.verify.preflight import load_checked


@click.command("check")
@catalog_option
@judging_options()
def command(folder: Path, strict: bool, format: str) -> None:
    """Load and lint the catalog. Runs nothing."""
    catalog, findings = load_checked(folder)
    closing = f"Checked {counted(len(catalog.entries) + len(catalog.faulty), 'entry', 'entries')}."
    finish(Report(findings=tuple(findings)), format, strict, closing)
