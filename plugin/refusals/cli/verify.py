import re
from pathlib import Path

import click

from refusals.cli.output import catalog_option, counted, finish, judging_options
from refusals.cli.progress import progress_bar
from refusals.diagnostics import has_errors, in_order, visible
from refusals.lint.run import lint_run
from refusals.recordings.store import Recordings
from refusals.results import Report
from refusals.verify import cases
from refusals.verify.parallel import sigterm_as_exit
from refusals.verify.preflight import load_checked
from refusals.verify.run import verify

_SKIPS_SHOWN = 20


def _shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", value or "1/1")
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write K/N with K from 1 to N, such as 2/4.")
    return int(found[1]), int(found[2])


@click.command("verify")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@catalog_option
@click.option("--record", is_flag=True, help="Write the replies of passing examples to replies/ in the catalog.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Examples to play at once. Default: one a core.")
@click.option("--shard", callback=_shard, metavar="K/N", help="Play only part K of N.")
@click.option("--executor", metavar="NAME", help="Play on this executor only.")
@judging_options("junit")
def command(
    ids: tuple[str, ...],
    folder: Path,
    record: bool,
    jobs: int | None,
    shard: tuple[int, int],
    executor: str | None,
    strict: bool,
    format: str,
) -> None:
    """Play the examples against the real tool: all of them, or those of the entries named.

    This runs the commands that the catalog holds.
    """
    catalog, findings = load_checked(folder)
    if has_errors(findings):
        finish(Report(findings=tuple(findings)), format, strict, "Nothing was run.")
    chosen = cases.select(catalog, ids, executor)
    if not cases.runnable(chosen):
        findings.append(cases.nothing_ran(catalog, chosen or cases.select(catalog, ids)))
    entries = {case.entry.id: case.entry for case in chosen}.values() if ids else None
    chosen = cases.shard(chosen, *shard)
    with progress_bar(len(chosen)) as progress:
        report = lint_run(catalog, verify(catalog, chosen, jobs, progress))
    lines = _skips(report) if format == "text" else []
    if record:
        with sigterm_as_exit():
            changed = Recordings(catalog, entries).record(report.results)
        lines += [f"Recorded: {counted(changed, 'file')} changed."] if format == "text" else []
    else:
        findings += Recordings(catalog, entries).findings(report.results)
    lines.append(", ".join(f"{number} {outcome}" for outcome, number in report.summary.items()) + ".")
    finish(Report(report.results, tuple(in_order((*findings, *report.findings)))), format, strict, "\n".join(lines))


def _skips(report: Report) -> list[str]:
    reasons = {
        f"skipped {result.entry}: {' '.join(result.skip.split())}": None for result in report.results if result.skip
    }
    more = [f"… and {len(reasons) - _SKIPS_SHOWN:,} more skipped."] if len(reasons) > _SKIPS_SHOWN else []
    return [*map(visible, list(reasons)[:_SKIPS_SHOWN]), *more]
