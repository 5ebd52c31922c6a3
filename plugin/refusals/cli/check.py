from pathlib import Path

import click

from refusals.cli.output import catalog_option, counted, finish, judging_options
from refusals.diagnostics import has_errors, in_order
from refusals.report import Report
from refusals.review.lint import lint
from refusals.verify.preflight import load_checked


@click.command("check")
@catalog_option
@judging_options()
def command(folder: Path, strict: bool, format: str) -> None:
    """Load and lint the catalog. Runs nothing."""
    catalog, findings = load_checked(folder)
    if not has_errors(findings):
        findings = in_order([*findings, *lint(catalog)])
    closing = f"Checked {counted(len(catalog.entries) + len(catalog.faulty), 'entry', 'entries')}."
    finish(Report(findings=tuple(findings)), format, strict, closing)
