"""`refusals probe`: looks for errors that are not in the catalog."""

from pathlib import Path

import click

from refusals.authoring.probe.plan import ProbePlan, plan_probe
from refusals.authoring.probe.run import ProbeResult, run_probe
from refusals.catalog.executor_config import disposable_fix
from refusals.cli.output import (
    TEXT,
    catalog_option,
    counted,
    echo,
    exit_with_report,
    hide_secrets_of,
    progress_bar,
    report_options,
)
from refusals.model.diagnostics import has_errors, in_order, visible
from refusals.model.results import Report
from refusals.run import cases
from refusals.run.preflight import load_checked


@click.command("probe")
@click.argument("ids", type=TEXT, nargs=-1, metavar="[ID]...")
@catalog_option
@click.option("--write", is_flag=True, help="Draft an entry for each refusal that has none, or finish its draft.")
@click.option(
    "--ignore",
    type=TEXT,
    multiple=True,
    metavar="NAME",
    help="Leave out a diagnostic, by its code, the name that it shows, or a pattern with *.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    metavar="N",
    help="The most changed calls to send.",
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="Another seed picks other changes.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Calls to try at once. Default: one a core.")
@click.option("--executor", type=TEXT, metavar="NAME", help="Probe on this executor only.")
@report_options()
def command(
    ids: tuple[str, ...],
    folder: Path,
    write: bool,
    ignore: tuple[str, ...],
    limit: int,
    seed: int,
    jobs: int | None,
    executor: str | None,
    strict: bool,
    format: str,
) -> None:
    """Change working calls in small ways, and report errors that are not in the catalog.

    The calls come from all examples, or from those of the entries named. Each changed call has a new sandbox. A server
    that refusals did not start is never probed. Unless the executor has `disposable: true`, only calls that are
    declared safe are sent.
    """
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        exit_with_report(Report(findings=tuple(findings)), format, strict, "Nothing was run.")
    plan = plan_probe(catalog, cases.select(catalog, ids, executor), redactor, seed, limit, jobs)
    with progress_bar(len(plan.trials)) as advance:

        def after_trial() -> None:
            if advance:
                advance(())

        result = run_probe(
            catalog, plan.trials, redactor, jobs=jobs, write=write, ignore=ignore, after_trial=after_trial
        )
    summary = _calls_sent(plan)
    if write:
        summary += f" Drafted {counted(result.entries_written, 'entry', 'entries')}."
    summary = _with_unfinished_entries(summary, result)
    if plan.left_out:
        calls = counted(plan.left_out.total(), "call")
        line = visible(f"Left out {calls} that may change data: {disposable_fix(plan.left_out)}.")
        if format == "text":
            summary = f"{line}\n{summary}"
        else:
            # Not every format shows the summary.
            echo(line, err=True)
    # An ignore may be meant for a call that was not sent this time.
    if not ids and executor is None and not plan.left_out and len(plan.trials) == plan.possible_trials:
        findings += result.unused_ignores
    all_findings = in_order((*findings, *plan.findings, *result.findings))
    exit_with_report(Report(findings=tuple(all_findings)), format, strict, summary)


def _with_unfinished_entries(summary: str, result: ProbeResult) -> str:
    """Add what became of the entries with no example. It is no warning, because they may be skipped on purpose."""
    lines = []
    finished_count = 0
    not_tried = []
    for name, outcome in result.unfinished.items():
        if outcome is None:
            not_tried.append(name)
        elif outcome.is_written:
            finished_count += 1
        else:
            lines.append(visible(f"{name} still has no example: {outcome.fix}"))
    if not_tried:
        lines.append(f"--write could finish {counted(len(not_tried), 'draft')}: {', '.join(not_tried)}.")
    if finished_count:
        summary += f" Finished {counted(finished_count, 'draft')}."
    return "\n".join([*lines, summary])


def _calls_sent(plan: ProbePlan) -> str:
    sent = f"Sent {counted(len(plan.trials), 'changed call')}"
    if plan.possible_trials > len(plan.trials):
        return f"{sent} of {plan.possible_trials:,}: raise --limit or change --seed for more."
    return f"{sent}."
