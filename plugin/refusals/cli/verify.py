"""`refusals verify`: runs the examples, and records their replies or compares them with the recordings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from refusals.catalog.model import Entry
from refusals.catalog.user_files import locked
from refusals.cli.output import (
    TEXT,
    catalog_option,
    counted,
    exit_with_report,
    hide_secrets_of,
    progress_bar,
    report_options,
)
from refusals.model.diagnostics import has_errors, visible
from refusals.model.results import Report, Result
from refusals.recordings.operation_names import store_names
from refusals.recordings.store import Recordings
from refusals.redaction import exposed_secrets
from refusals.review.lint.run import apply_ignore_lists
from refusals.run import cases
from refusals.run.preflight import load_checked
from refusals.run.process_state import sigterm_as_exit
from refusals.run.second_run import with_what_varies
from refusals.run.served_names import changed_names, served_names
from refusals.run.verification import learn_secrets, revealing_cases, usable_executors, verify

_MAX_SKIPS_SHOWN = 20
_SHARD = re.compile(r"(?P<number>\d{1,9})/(?P<total>\d{1,9})")


class Shard(NamedTuple):
    """The value of `--shard`: part `number` of `total`, counted from 1."""

    number: int
    total: int


def _parse_shard(_context: click.Context, _parameter: click.Parameter, value: str | None) -> Shard:
    match = _SHARD.fullmatch(value or "1/1")
    if match:
        shard = Shard(int(match["number"]), int(match["total"]))
        if 1 <= shard.number <= shard.total:
            return shard
    raise click.BadParameter("write K/N with K from 1 to N, such as 2/4.")


@click.command("verify")
@click.argument("ids", type=TEXT, nargs=-1, metavar="[ID]...")
@catalog_option
@click.option("--record", is_flag=True, help="Write the replies of passing examples to replies/ in the catalog.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Examples to run at once. Default: one per core.")
@click.option("--shard", callback=_parse_shard, metavar="K/N", help="Split the examples into N parts, and run part K.")
@click.option("--executor", type=TEXT, metavar="NAME", help="Run on this executor only.")
@report_options("junit")
def command(
    ids: tuple[str, ...],
    folder: Path,
    record: bool,
    jobs: int | None,
    shard: Shard,
    executor: str | None,
    strict: bool,
    format: str,
) -> None:
    """Run the examples against the real tool: all of them, or only those of the given entries.

    This runs the commands that are written in the catalog.
    """
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        exit_with_report(Report(findings=tuple(findings)), format, strict, "Nothing was run.")

    selected = cases.select(catalog, ids, executor)
    if not cases.runnable(selected):
        findings.append(cases.nothing_ran(catalog, selected or cases.select(catalog, ids)))
    in_shard = cases.shard(selected, shard.number, shard.total)
    # None means the recordings of the whole catalog.
    entries = _entries_of(selected) if ids else None
    recordings = Recordings(catalog, entries, redactor)

    def learn_from_the_rest() -> None:
        if ids or shard.total > 1:
            executors = usable_executors(catalog, [name for case in in_shard for name in case.executors], executor)
            rest = revealing_cases(catalog, redactor, executors, besides=in_shard, with_unrecorded=record)
            learn_secrets(catalog, rest, redactor, jobs)

    def run_again(wanted: list[cases.Case]) -> Sequence[Result]:
        return verify(catalog, wanted, jobs, redactor=redactor).results

    if record:
        learn_from_the_rest()
    with progress_bar(len(in_shard)) as progress:
        report = verify(catalog, in_shard, jobs, progress, redactor=redactor)
        report = apply_ignore_lists(catalog, report)
        is_wanted = recordings.would_store if record else recordings.differs
        results = with_what_varies(catalog, report.results, is_wanted, run_again)
    findings += report.findings
    names = served_names(catalog, results, findings)
    changed_files = None
    if record:
        # The files are read again, because another run may have recorded since.
        with sigterm_as_exit(), locked(catalog.folder):
            changed_files = Recordings(catalog, entries, redactor).record(results)
            changed_files += store_names(catalog, names, redactor)
    else:
        findings += recordings.findings(results)
        findings += changed_names(catalog, names)
        # Only a diagnostic's details show a reply.
        if any(finding.details for finding in findings):
            learn_from_the_rest()
    findings += exposed_secrets(catalog, redactor)
    exit_with_report(Report(report.results, tuple(findings)), format, strict, _closing(report, format, changed_files))


def _entries_of(selected: Sequence[cases.Case]) -> list[Entry]:
    entries_by_id = {case.entry.id: case.entry for case in selected}
    return list(entries_by_id.values())


def _closing(report: Report, format: str, changed_files: int | None) -> str:
    """Write the last lines of the output. `changed_files` is None without `--record`."""
    lines = []
    if format == "text":
        lines += _skip_lines(report)
        if changed_files is not None:
            lines.append(f"Recorded: {counted(changed_files, 'file')} changed.")
    totals = [f"{number} {outcome}" for outcome, number in report.summary.items()]
    last_line = ", ".join(totals) + "."
    unchecked_count = _count_unchecked(report)
    if unchecked_count:
        last_line += f" {counted(unchecked_count, 'claim')} unchecked."
    return "\n".join([*lines, last_line])


def _count_unchecked(report: Report) -> int:
    """Count the claims of passed examples that none of the example's executors has proven."""
    unchecked: dict[tuple[str, int | None], set[str]] = {}
    for result in report.results:
        if result.outcome == "passed":
            example = (result.entry, result.index)
            unchecked.setdefault(example, set(result.unchecked)).intersection_update(result.unchecked)
    return sum(len(claims) for claims in unchecked.values())


def _skip_lines(report: Report) -> list[str]:
    """List the skipped entries. Examples of one entry that are skipped for the same reason share a line."""
    lines = []
    for result in report.results:
        if result.skip:
            reason = " ".join(result.skip.split())
            lines.append(f"skipped {result.entry}: {reason}")
    distinct = list(dict.fromkeys(lines))
    shown = [visible(line) for line in distinct[:_MAX_SKIPS_SHOWN]]
    hidden_count = len(distinct) - len(shown)
    if hidden_count:
        shown.append(f"… and {hidden_count:,} more skipped.")
    return shown
