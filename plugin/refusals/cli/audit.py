"""`refusals audit`: grades the replies that a caller gets for the catalog's wrong calls."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from refusals.catalog.model import CatalogModel
from refusals.cli.output import (
    catalog_option,
    counted,
    echo,
    exit_with_report,
    format_option,
    hide_secrets_of,
    print_findings,
    progress_bar,
)
from refusals.cli.report_formats import report_data, within_a_comment
from refusals.judge.replies import describe_reply
from refusals.model.diagnostics import has_errors, shortened, visible
from refusals.model.results import Report
from refusals.recordings.store import Recordings
from refusals.redaction import Redactor
from refusals.render.markdown.commonmark import fenced
from refusals.review.audit.criteria import CRITERIA, HELPFUL_HEADERS
from refusals.review.audit.run import Grade, Shown, audit, with_drafts_to_run
from refusals.run import cases
from refusals.run.preflight import load_checked

_NAMES_SHOWN = 5
_LABEL_WIDTH = max(map(len, CRITERIA)) + 1


@click.command("audit")
@catalog_option
@click.option("--no-verify", is_flag=True, help="Run nothing, and grade the recorded replies.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Examples to run at once. Default: one per core.")
@format_option("text", "json", "markdown")
def command(folder: Path, no_verify: bool, jobs: int | None, format: str) -> None:
    """Grade the reply to each wrong call, and say what to add to it. The worst come first.

    This runs the commands that are written in the catalog. It only advises: no grade makes it fail.
    """
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        exit_with_report(Report(findings=tuple(findings)), format, strict=False, closing="Nothing was graded.")
    # This comes before a run too, so that the redactor learns from the files.
    recordings = Recordings(catalog, redactor=redactor)
    report = Report(tuple(recordings.current.values())) if no_verify else _run(catalog, jobs, redactor)
    grades = audit(catalog, report.results)
    errors = [finding for finding in redactor.report(report).findings if finding.severity == "error"]
    if format == "json":
        refusals = redactor.data([_grade_data(grade, redactor) for grade in grades])
        diagnostics = report_data(Report(findings=tuple(errors)))["diagnostics"]
        echo(json.dumps({"refusals": refusals, "diagnostics": diagnostics}, indent=2))
        return
    blocks = [_grade_text(grade, redactor) for grade in grades if grade.failed]
    closing = _closing(grades, no_verify, len(errors))
    if format == "markdown":
        echo(within_a_comment([_table(grades), fenced(closing), *map(fenced, blocks)]))
    else:
        # If the tool does not start, every example has the same error.
        unanswered = [result for result in report.results if result.findings and not result.exchanges]
        print_findings(unanswered[0].findings if unanswered else (), err=True)
        echo("\n\n".join([*blocks, closing]))


def _run(catalog: CatalogModel, jobs: int | None, redactor: Redactor) -> Report:
    from refusals.run import verification  # Reading recordings needs no executor.

    catalog = with_drafts_to_run(catalog)
    selected = [case for case in cases.select(catalog) if case.example.before]
    executors = {name for case in cases.runnable(selected) for name in case.executors}
    # A topic's example may give out a secret that a refusal repeats.
    topics = verification.revealing_cases(catalog, redactor, executors, besides=selected)
    verification.learn_secrets(catalog, topics, redactor, jobs)
    with progress_bar(len(selected)) as progress:
        return verification.verify(catalog, selected, jobs, progress, redactor=redactor, kept_headers=HELPFUL_HEADERS)


def _reply_text(shown: Shown, redactor: Redactor) -> str:
    # Redacted first, because a secret that is cut in half would not be found.
    return shortened(redactor.prose(describe_reply(shown.reply)).strip(), lines=12, characters=800)


def _grade_data(grade: Grade, redactor: Redactor) -> dict[str, object]:
    replies = [{"reply": _reply_text(shown, redactor), "advice": shown.advice} for shown in grade.replies]
    return {"entry": grade.entry.id, "criteria": grade.criteria, "replies": replies}


def _grade_text(grade: Grade, redactor: Redactor) -> str:
    lines = [f"{grade.entry.id} fails {', '.join(grade.failed)}"]
    for shown in grade.replies:
        for label, text in {"reply": _reply_text(shown, redactor) or "(empty)", **shown.advice}.items():
            # The bar keeps a tool's words from starting a line, where a CI runner would read them as a command.
            lines.append(f"  = {label + ':':{_LABEL_WIDTH}} " + text.replace("\n", f"\n  | {'':{_LABEL_WIDTH}} "))
    return visible("\n".join(lines))


def _table(grades: Sequence[Grade]) -> str:
    rows = ["| Criterion | Met | Failed | Cannot tell |", "| --- | --: | --: | --: |"]
    for name in CRITERIA:
        values = [grade.criteria[name] for grade in grades if grade.replies]
        rows.append(f"| `{name}` | {values.count(True):,} | {values.count(False):,} | {values.count(None):,} |")
    return "\n".join(rows)


def _closing(grades: Sequence[Grade], no_verify: bool, error_count: int) -> str:
    if not grades:
        return "The catalog has no refusals to grade. `refusals probe --write` finds some."
    lines = []
    if error_count:
        lines.append(f"The examples gave {counted(error_count, 'error')}, which `refusals verify` shows.")
    ungraded = [grade.entry.name for grade in grades if not grade.replies]
    if ungraded:
        names = ", ".join(ungraded[:_NAMES_SHOWN])
        if len(ungraded) > _NAMES_SHOWN:
            names += f" and {len(ungraded) - _NAMES_SHOWN:,} more"
        reason = "no current recording, which `refusals verify --record` makes" if no_verify else "no reply"
        lines.append(f"Not graded, with {reason}: {names}.")
    graded = counted(len(grades) - len(ungraded), "refusal")
    lines.append(f"Graded {graded}: {sum(bool(grade.failed) for grade in grades):,} could be better.")
    return "\n".join(lines)
