"""The options that commands share, and how a report reaches the terminal."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from refusals.diagnostics import Finding, Problem, as_text
from refusals.results import Report

F = TypeVar("F", bound=Callable[..., Any])

FORMATS = ("text", "json", "github", "markdown")

catalog_option = click.option(
    "--catalog",
    "folder",
    type=click.Path(path_type=Path),
    default="catalog",
    show_default=True,
    metavar="DIR",
    help="The catalog's folder.",
)


def judging_options(*more_formats: str) -> Callable[[F], F]:
    """`--strict` and `--format`. A `Problem` that the command raises is reported in the chosen format."""

    def remember(context: click.Context, _: click.Parameter, value: str) -> str:
        context.meta["format"] = value
        return value

    strict = click.option("--strict", is_flag=True, help="Fail on warnings too.")
    choice = click.Choice((*FORMATS, *more_formats))
    style = click.option("--format", type=choice, default="text", callback=remember, help="How to report.")
    return lambda command: strict(style(command))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def finish(report: Report, format: str, strict: bool, closing: str = "", *, failure: int = 1) -> NoReturn:
    """Writes the report and exits. `closing` is the command's own last line, in the formats that people read."""
    errors = sum(finding.severity == "error" for finding in report.findings)
    warnings = len(report.findings) - errors
    counts = ", ".join(counted(number, noun) for number, noun in ((errors, "error"), (warnings, "warning")) if number)
    closing = " ".join(filter(None, (closing, counts and f"{counts}.")))
    if format == "text":
        for finding in report.findings:
            click.echo(styled(finding) + "\n")
        click.echo(closing)
    else:
        from refusals.cli import report_formats

        click.echo(report_formats.WRITERS[format](report, closing))
    sys.exit(failure if errors or (strict and warnings) else 0)


def stop(problem: Problem, format: str) -> NoReturn:
    """Ends a command that could not do its work."""
    status = 2 if problem.findings[0].code == "no_catalog" else 1
    if format != "text":
        finish(Report(findings=problem.findings), format, True, failure=status)
    click.echo("\n\n".join(map(styled, problem.findings)), err=True)
    sys.exit(status)


def styled(finding: Finding) -> str:
    """click drops the colour again where the output is no terminal."""
    head, colon, rest = as_text(finding).partition(":")
    if os.environ.get("NO_COLOR"):
        return head + colon + rest
    return click.style(head, fg="red" if finding.severity == "error" else "yellow", bold=True) + colon + rest
