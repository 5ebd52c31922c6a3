import json
import sys
from pathlib import Path

import click

from refusals.cli.output import catalog_option, finish, judging_options, styled
from refusals.cli.report_formats import report_data
from refusals.diagnostics import Problem, has_errors
from refusals.diff import rendering
from refusals.diff.compare import all_wordings, compare
from refusals.diff.sides import read_base, read_head
from refusals.results import Report


@click.command("diff")
@click.argument("base", required=False)
@catalog_option
@click.option("--all", "everything", is_flag=True, help="Compare with nothing: list every wording in the catalog.")
@judging_options()
def command(base: str | None, folder: Path, everything: bool, strict: bool, format: str) -> None:
    """Show changes to wording and contracts. A breaking change exits 1. Runs nothing.

    BASE is a git ref, BRANCH... for the merge base with a branch, or a catalog's folder.
    Default: the merge base with the default branch.
    """
    if everything and base is not None:
        raise click.UsageError("--all compares with nothing, so it takes no BASE.")
    head = read_head(folder, drafts=everything)
    try:
        diff = all_wordings(head) if everything else compare(read_base(base, folder), head)
    except Problem as problem:
        # Not 1, so that a script can tell a missing base from a breaking change.
        finish(Report(findings=problem.findings), format, strict, "Nothing was compared.", failure=2)
    report, closing = Report(findings=diff.findings), rendering.closing(diff)
    if format == "github":
        finish(report, format, strict, closing)
    if format == "json":
        click.echo(json.dumps(report_data(report) | rendering.as_data(diff), indent=2))
    elif format == "markdown":
        click.echo(rendering.as_markdown(diff))
    else:
        blocks = [*(styled(finding) + "\n" for finding in diff.findings), rendering.as_text(diff), closing]
        click.echo("\n".join(filter(None, blocks)))
    sys.exit(1 if has_errors(diff.findings) or (strict and diff.findings) else 0)
