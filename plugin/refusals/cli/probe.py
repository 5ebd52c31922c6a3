from pathlib import Path

import click

from refusals.cli.output import catalog_option, counted, finish, judging_options
from refusals.cli.progress import progress_bar
from refusals.diagnostics import has_errors, in_order
from refusals.probe.run import plan_probe, probe
from refusals.results import Report
from refusals.verify import cases
from refusals.verify.preflight import load_checked


@click.command("probe")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@catalog_option
@click.option("--write", is_flag=True, help="Draft an entry for each refusal that has none.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    metavar="N",
    help="The most bent calls to send.",
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="Another seed picks other bends.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Calls to try at once. Default: one a core.")
@click.option("--executor", metavar="NAME", help="Probe on this executor only.")
@judging_options()
def command(
    ids: tuple[str, ...],
    folder: Path,
    write: bool,
    limit: int,
    seed: int,
    jobs: int | None,
    executor: str | None,
    strict: bool,
    format: str,
) -> None:
    """Bend the calls that work, in all examples or those of the entries named, and report what nobody documented.

    Each bent call has a new sandbox. A server that refusals did not start is never probed.
    """
    catalog, findings = load_checked(folder)
    if has_errors(findings):
        finish(Report(findings=tuple(findings)), format, strict, "Nothing was run.")
    plan = plan_probe(catalog, cases.select(catalog, ids, executor), seed, limit, jobs)
    with progress_bar(len(plan.trials)) as progress:
        found, written = probe(catalog, plan.trials, jobs, write, lambda: progress(()) if progress else None)
    closing = f"Sent {counted(len(plan.trials), 'bent call')}"
    closing += f" of {plan.possible:,}: raise --limit or change --seed for more." if plan.possible > limit else "."
    closing += f" Drafted {counted(written, 'entry', 'entries')}." if write else ""
    finish(Report(findings=tuple(in_order((*findings, *plan.findings, *found)))), format, strict, closing)
