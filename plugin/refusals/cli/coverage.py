"""The `refusals coverage` command."""

import re
import shlex
from pathlib import Path

import click

from refusals.catalog.loader import load_catalog
from refusals.catalog.variables import keep_path_backslashes
from refusals.cli.output import TEXT, catalog_option, counted, exit_with_report, hide_secrets_of, report_options
from refusals.model.diagnostics import NOWHERE, Problem, has_errors
from refusals.model.results import Report
from refusals.review.coverage.compare import ProofCounts, count_by_proof, measure_coverage
from refusals.review.coverage.plan import Plan, plan_of_catalog, run_searches

_NOT_COMPARED = "Nothing was compared."
_NO_SOURCE = "say where the codes are: a PATH, --command CMD, --openapi FILE, or `coverage` in catalog.yml."


def _compile_regex(context: click.Context, parameter: click.Parameter, value: str | None) -> re.Pattern[str] | None:
    if value is None:
        return None
    try:
        return re.compile(value, re.MULTILINE)
    except (re.error, OverflowError) as failure:
        raise click.BadParameter(f"this is not a regex: {failure}.") from None


def _split_commands(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    try:
        commands = [shlex.split(keep_path_backslashes(value)) for value in values]
    except ValueError as failure:
        raise click.BadParameter(f"it cannot be split into words: {failure}.") from None
    if not all(commands):
        raise click.BadParameter("it is empty.")
    return commands


@click.command("coverage")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@catalog_option
@click.option(
    "--regex",
    type=TEXT,
    callback=_compile_regex,
    metavar="REGEX",
    help="Search with this regex, whose first group is the code.",
)
@click.option(
    "--command",
    "commands",
    multiple=True,
    callback=_split_commands,
    metavar="CMD",
    help="Run a command that prints the codes.",
)
@click.option(
    "--openapi",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Read the codes from an OpenAPI document.",
)
@click.option(
    "--ignore", type=TEXT, multiple=True, metavar="CODE", help="Leave out a code, or a pattern such as 'internal_*'."
)
@report_options()
def command(
    paths: tuple[str, ...],
    folder: Path,
    regex: re.Pattern[str] | None,
    commands: list[list[str]],
    openapi: tuple[Path, ...],
    ignore: tuple[str, ...],
    strict: bool,
    format: str,
) -> None:
    """Compare the codes that a tool can emit with the catalog. An undocumented code exits 1.

    Each PATH is a source file, a folder or a glob. It is searched with --regex, or else for calls of refuse("name")
    and of generated functions. With no PATH, --regex searches the output of --command.

    With no PATH, --command or --openapi, the sources are `coverage` in catalog.yml and each executor's `openapi`.
    """
    if regex and not (paths or commands):
        raise click.UsageError("--regex needs a PATH or a --command to search.")
    catalog, findings = load_catalog(folder)
    hide_secrets_of(catalog)
    if has_errors(findings):
        exit_with_report(Report(findings=tuple(findings)), format, strict, _NOT_COMPARED)
    try:
        if paths or commands or openapi:
            plan = Plan(paths=paths, regex=regex, commands=commands, openapi_files=openapi)
        else:
            plan = plan_of_catalog(catalog)
        searches = list(run_searches(plan, catalog))
    except Problem as problem:
        exit_with_report(Report(findings=(*findings, *problem.findings)), format, strict, _NOT_COMPARED)
    found = []
    for search in searches:
        found += search.codes
        findings += search.warnings
    if not found:
        # The review workflow tells this from a failed comparison by the exit status.
        why = "the OpenAPI document names no error code, so " if plan.executors else ""
        raise click.UsageError(why + _NO_SOURCE)
    coverage = measure_coverage(catalog, found, {**plan.ignore, **dict.fromkeys(ignore, NOWHERE)})
    closing = f"Documented: {coverage.documented:,} of {counted(len(coverage.codes), 'code')}."
    closing = _describe_proof(count_by_proof(catalog, coverage.codes)) + closing
    exit_with_report(Report(findings=(*findings, *coverage.findings)), format, strict, closing)


def _describe_proof(counts: ProofCounts) -> str:
    parts = [f"{counts.verified:,} verified"]
    if counts.not_recorded:
        parts.append(f"{counts.not_recorded:,} with an example but no recording")
    if counts.only_listed:
        parts.append(f"{counts.only_listed:,} only listed")
    if not any(counts):
        return ""
    return f"Codes with an entry: {', '.join(parts)}.\n"
