"""Defines the options that commands share, and prints all that a command says, with secrets redacted."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn, TypeVar

import click
from click.core import ParameterSource

from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel, CatalogSettings
from refusals.catalog.site_config import default_folder
from refusals.model.diagnostics import Finding, Problem, as_text
from refusals.model.results import Outcome, Report
from refusals.redaction import Redactor, for_catalog

if TYPE_CHECKING:
    from refusals.authoring.drafts.draft import Draft

F = TypeVar("F", bound=Callable[..., Any])

FORMATS = ("text", "json", "github", "markdown")

_EXIT_ERRORS_FOUND = 1
_EXIT_NO_CATALOG = 2
_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}


class _Text(click.ParamType):  # type: ignore[type-arg]  # Older versions of click take no type argument.
    """An argument that is text, and not a path."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            value.encode()
        except UnicodeEncodeError:
            self.fail("it is not valid UTF-8. If your locale has another encoding, set PYTHONUTF8=1.", param, ctx)
        return value


TEXT = _Text()


def _find_folder(context: click.Context, _parameter: click.Parameter, value: Path) -> Path:
    if context.get_parameter_source("folder") is ParameterSource.DEFAULT:
        value = default_folder()
    context.meta["folder"] = value
    return value


catalog_option = click.option(
    "--catalog",
    "folder",
    type=click.Path(path_type=Path),
    default="catalog",
    callback=_find_folder,
    metavar="DIR",
    help="The catalog's folder. Default: catalog, or else the one that mkdocs.yml names.",
)


def report_options(*more_formats: str) -> Callable[[F], F]:
    """Make a decorator that adds `--strict` and `--format` to a command that reports findings."""
    strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")

    def add_options(command: F) -> F:
        return strict_option(format_option(*FORMATS, *more_formats)(command))

    return add_options


def format_option(*formats: str) -> Callable[[F], F]:
    """Make a decorator that adds `--format`."""
    return click.option(
        "--format",
        type=click.Choice(formats),
        default="text",
        callback=_remember_format,
        help="The format of the report.",
    )


def _remember_format(context: click.Context, _parameter: click.Parameter, value: str) -> str:
    # `exit_with_problem` reads this, so that it reports a `Problem` in the chosen format too.
    context.meta["format"] = value
    return value


def hide_secrets_of(catalog: CatalogModel) -> Redactor:
    """Make the command's one redactor, which is applied to all that it prints. Call this once a catalog is loaded."""
    return print_through(for_catalog(catalog))


def print_through(redactor: Redactor) -> Redactor:
    """Make this the command's redactor, and return it."""
    click.get_current_context().meta["redactor"] = redactor
    return redactor


def command_redactor() -> Redactor:
    """Return the command's redactor. Before a catalog is loaded, it knows the secrets of the environment."""
    redactor: Redactor | None = click.get_current_context().meta.get("redactor")
    return redactor or hide_secrets_of(CatalogModel(folder=Path(), settings=CatalogSettings()))


def echo(text: str, *, err: bool = False, nl: bool = True, file: IO[str] | None = None) -> None:
    """Print a text. Commands print only through this module, so that no known secret gets past it."""
    click.echo(command_redactor().prose(text), file, nl, err)  # noqa: TID251


def print_draft(draft: "Draft", catalog: CatalogModel) -> None:
    """Print an entry exactly as it is written, with the steps as their author typed them. Raises `Problem`."""
    click.echo(draft.gated_text(catalog, command_redactor()), nl=False)  # noqa: TID251


def print_findings(findings: Sequence[Finding], *, err: bool = False) -> None:
    """Print diagnostics as text, each with an empty line after it."""
    for finding in findings:
        echo(_coloured_text(command_redactor().finding(finding)) + "\n", err=err)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun, as in "1 file" or "1,200 files"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def exit_with_report(
    report: Report,
    format: str,
    strict: bool,
    closing: str = "",
    *,
    failure: int = _EXIT_ERRORS_FOUND,
    members: Mapping[str, object] | None = None,
) -> NoReturn:
    """Print the report and exit.

    `closing` is the command's own last line, which appears only in the formats that people read.
    `members` are further members of the JSON report.
    The exit status is `failure` if there is an error, or a warning under `strict`. Otherwise it is 0.
    """
    report = command_redactor().report(report)
    error_count = sum(finding.severity == "error" for finding in report.findings)
    warning_count = sum(finding.severity == "warning" for finding in report.findings)
    _print_report(report, format, _with_counts(closing, error_count, warning_count), members or {})
    if error_count or (strict and warning_count):
        sys.exit(failure)
    sys.exit(0)


def _with_counts(closing: str, error_count: int, warning_count: int) -> str:
    """Add a sentence such as "1 error, 2 warnings." to the closing line."""
    counts = []
    if error_count:
        counts.append(counted(error_count, "error"))
    if warning_count:
        counts.append(counted(warning_count, "warning"))
    if not counts:
        return closing
    sentence = ", ".join(counts) + "."
    if not closing:
        return sentence
    return f"{closing} {sentence}"


def _print_report(report: Report, format: str, closing: str, members: Mapping[str, object]) -> None:
    if format == "text":
        print_findings(report.findings)
        echo(closing)
        return
    from refusals.cli import report_formats  # Plain text needs no XML or Markdown library.

    if format == "json":
        echo(report_formats.as_json(report, closing, members))
    else:
        echo(report_formats.RENDERERS[format](report, closing))


def exit_with_problem(problem: Problem) -> NoReturn:
    """Report why a command could not do its work, and exit. Text goes to standard error."""
    meta = click.get_current_context().meta
    if "redactor" not in meta and "folder" in meta:
        # The command has ended before it could name its catalog, and a diagnostic may quote any line of that.
        with contextlib.suppress(Problem, OSError, UnicodeError):
            hide_secrets_of(load_catalog(meta["folder"])[0])
    status = _EXIT_ERRORS_FOUND
    if problem.findings[0].code == "no_catalog":
        status = _EXIT_NO_CATALOG
    format = meta.get("format", "text")
    if format != "text":
        exit_with_report(Report(findings=problem.findings), format, strict=True, failure=status)
    blocks = [_coloured_text(command_redactor().finding(finding)) for finding in problem.findings]
    echo("\n\n".join(blocks), err=True)
    sys.exit(status)


def _coloured_text(finding: Finding) -> str:
    """Render a finding as text, with its label in colour. click removes the colour if the output is not a terminal."""
    text = as_text(finding)
    if os.environ.get("NO_COLOR"):
        return text
    label = f"{finding.severity}[{finding.code}]"
    return click.style(label, fg=_COLOURS[finding.severity], bold=True) + text.removeprefix(label)


@contextlib.contextmanager
def progress_bar(total: int, label: str = "Verifying") -> Iterator[Callable[[Sequence[Outcome]], None] | None]:
    """Show a bar of `total` steps on standard error, and yield the function that advances it by one.

    That function takes the outcomes of the step that has finished. If standard error is not a terminal, yield None.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    failures_column = TextColumn("{task.description}", style="red", markup=False)
    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), failures_column)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        failure_count = 0

        def advance(outcomes: Sequence[Outcome]) -> None:
            nonlocal failure_count
            failure_count += sum(outcome in ("failed", "broken") for outcome in outcomes)
            description = f"{failure_count} failing" if failure_count else ""
            bar.update(task, advance=1, description=description)

        yield advance
