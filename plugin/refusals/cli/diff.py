"""The `refusals diff` command."""

import json
import sys
from pathlib import Path

import click

from refusals.cli.output import (
    catalog_option,
    echo,
    exit_with_report,
    print_findings,
    print_through,
    report_options,
)
from refusals.cli.report_formats import report_data
from refusals.model.diagnostics import Problem, has_errors
from refusals.model.results import Report
from refusals.review.diff import report as diff_report
from refusals.review.diff.change import Diff
from refusals.review.diff.compare import all_wordings, compare
from refusals.review.diff.sides import read_base, read_head

# Not 1, so that a script can tell a missing base from a breaking change.
_NO_BASE_STATUS = 2


@click.command("diff")
@click.argument("base", required=False)
@catalog_option
@click.option("--all", "list_all", is_flag=True, help="List every wording in the catalog, with no comparison.")
@report_options()
def command(base: str | None, folder: Path, list_all: bool, strict: bool, format: str) -> None:
    """Show changes to wording and contracts. A breaking change exits 1. Runs nothing.

    BASE is a git ref, BRANCH... for the merge base with a branch, or a catalog's folder.
    Default: the merge base with the default branch.
    """
    if list_all and base is not None:
        raise click.UsageError("--all makes no comparison, so it takes no BASE.")
    head = read_head(folder, allow_drafts=list_all)
    print_through(head.redactor)
    try:
        diff = all_wordings(head) if list_all else compare(read_base(base, folder), head)
    except Problem as problem:
        exit_with_report(
            Report(findings=problem.findings), format, strict, "Nothing was compared.", failure=_NO_BASE_STATUS
        )
    report = head.redactor.report(Report(findings=diff.findings))
    if format == "github":
        exit_with_report(report, format, strict, diff_report.closing_line(diff))
    elif format == "json":
        echo(json.dumps(report_data(report) | diff_report.as_json_data(diff), indent=2))
    elif format == "markdown":
        echo(diff_report.as_markdown(diff))
    else:
        _print_text(diff)
    if has_errors(diff.findings) or (strict and diff.findings):
        sys.exit(1)


def _print_text(diff: Diff) -> None:
    print_findings(diff.findings)
    changes = diff_report.as_text(diff)
    if changes:
        echo(changes)
    echo(diff_report.closing_line(diff))
