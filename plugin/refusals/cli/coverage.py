import re
import shlex
from pathlib import Path

import click

from refusals import redaction
from refusals.catalog.loader import load_catalog
from refusals.cli.output import catalog_option, counted, finish, judging_options
from refusals.coverage import sources
from refusals.coverage.compare import cover
from refusals.diagnostics import Finding, Problem, has_errors, in_order
from refusals.results import Report
from refusals.verify.parallel import sigterm_as_exit


def _regex(_: click.Context, __: click.Parameter, value: str | None) -> re.Pattern[str] | None:
    try:
        return None if value is None else re.compile(value, re.MULTILINE)
    except (re.error, OverflowError) as failure:
        raise click.BadParameter(f"this is not a regex: {failure}.") from None


def _commands(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    try:
        commands = list(map(shlex.split, values))
    except ValueError as failure:
        raise click.BadParameter(f"it cannot be split into words: {failure}.") from None
    if not all(commands):
        raise click.BadParameter("it is empty.")
    return commands


@click.command("coverage")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@catalog_option
@click.option(
    "--regex", callback=_regex, metavar="REGEX", help="Search with this regex, whose first group is the code."
)
@click.option(
    "--command",
    "commands",
    multiple=True,
    callback=_commands,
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
@click.option("--ignore", multiple=True, metavar="CODE", help="Leave out a code, or a pattern such as 'internal_*'.")
@judging_options()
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

    Each PATH is a source file, a folder or a glob to search with --regex. With no PATH, --regex searches the output of
    --command.
    """
    if not (paths or commands or openapi):
        raise click.UsageError("say where the codes are: --regex REGEX PATH, --command CMD or --openapi FILE.")
    if paths and not regex:
        raise click.UsageError("""source files need --regex, such as --regex 'Error\\("(\\w+)"'.""")
    if regex and not (paths or commands):
        raise click.UsageError("--regex needs a PATH or a --command to search.")
    catalog, findings = load_catalog(folder)
    redactor = redaction.for_catalog(catalog)

    def told(more: list[Finding]) -> Report:
        return Report(findings=tuple(in_order(map(redactor.finding, [*findings, *more]))))

    if has_errors(findings):
        finish(told([]), format, strict, "Nothing was compared.")
    try:
        found = [sources.in_sources(paths, regex, catalog.folder)] if paths and regex else []
        found += map(sources.in_openapi, openapi)
        with sigterm_as_exit():
            found += [(sources.from_command(argv, None if paths else regex), []) for argv in commands]
    except Problem as problem:
        finish(told(list(problem.findings)), format, strict, "Nothing was compared.")
    coverage = cover(catalog, [sighting for sightings, _ in found for sighting in sightings], ignore)
    findings += [finding for _, faults in found for finding in faults]
    closing = f"Documented: {sum(map(bool, coverage.codes.values())):,} of {counted(len(coverage.codes), 'code')}."
    finish(told(coverage.findings), format, strict, closing)
