"""`refusals probe`: looks for errors that are not in the catalog."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import click
from msgspec import structs

from refusals.authoring.probe.plan import executors_to_explore, nothing_to_probe, plan_probe
from refusals.authoring.probe.run import Probe, ProbeOptions
from refusals.catalog.executor_config import disposable_fix
from refusals.cli.output import (
    TEXT,
    catalog_option,
    command_redactor,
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
    help="The most changed calls of examples to send, and the most findings to confirm.",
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
    """Find working calls, change them in small ways, and report errors that are not in the catalog.

    The calls come from the examples, and from tools/list or the executor's `openapi` for each operation that has none.
    If entries are named, only their examples are used. A server that refusals did not start is never probed. Unless the
    executor has `disposable: true`, only calls that are declared safe are sent.
    """
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        exit_with_report(Report(findings=tuple(findings)), format, strict, "Nothing was run.")
    plan = plan_probe(catalog, cases.select(catalog, ids, executor), redactor, seed, limit, jobs)
    to_explore, not_ours = ([], []) if ids else executors_to_explore(catalog, executor)
    probe = Probe(catalog, plan, redactor, ProbeOptions(seed, limit, jobs, write, ignore), _progress)
    probe.run(to_explore)
    for finding in dict.fromkeys((*plan.findings, *not_ours, *probe.findings())):
        # Another server is an error only if it leaves nothing to probe.
        if finding.code == "external_server":
            finding = structs.replace(finding, severity="warning" if probe.calls_sent else "error")
        if finding not in findings:
            findings.append(finding)
    if not probe.calls_sent and not has_errors(findings) and not probe.is_interrupted:
        findings.append(nothing_to_probe(catalog, probe.left_out))
    # An ignore may be meant for a call that was not sent this time.
    if not (ids or executor or probe.left_out or probe.calls_not_sent or probe.is_interrupted):
        findings += probe.unused_ignores()
    notes = _notes(probe)
    if format != "text" and notes:
        # Not every format shows the closing lines.
        echo("\n".join(notes), err=True)
        notes = []
    closing = "\n".join([*notes, *_unfinished_entries(probe), _summary(probe, write)])
    operations = probe.operations()
    members = {"operations": {"total": len(operations), "working": sum(operations.values())}}
    try:
        exit_with_report(Report(findings=tuple(in_order(findings))), format, strict, closing, members=members)
    finally:
        if probe.is_interrupted:
            raise KeyboardInterrupt


@contextlib.contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    with progress_bar(total, label) as advance:
        yield lambda: advance(()) if advance else None


def _notes(probe: Probe) -> list[str]:
    """Say what was not probed."""
    notes = []
    for executor, found in probe.explorations.items():
        names = [item.name for item in found.operations if item not in found.working and item not in found.left_out]
        if names and not probe.is_interrupted:
            notes.append(f'No working call was found on "{executor}" for: {", ".join(names)}. An example would help.')
    if probe.left_out:
        calls = counted(probe.left_out.total(), "call")
        notes.append(f"Left out {calls} that may change data: {disposable_fix(probe.left_out)}.")
    if probe.is_interrupted:
        notes.append("The probe did not finish, so some of this is not confirmed in a new sandbox.")
    return [visible(command_redactor().text(note)) for note in notes]


def _unfinished_entries(probe: Probe) -> list[str]:
    """Say what became of the entries with no example. It is no warning, because they may be skipped on purpose."""
    outcomes = {cause.stub.name: cause.outcome for cause in probe.causes if cause.stub}
    lines = []
    not_tried = []
    for name, outcome in sorted(outcomes.items()):
        if outcome is None:
            not_tried.append(name)
        elif not outcome.is_written:
            lines.append(visible(f"{name} still has no example: {outcome.fix}"))
    if not_tried:
        lines.append(f"--write could finish {counted(len(not_tried), 'draft')}: {', '.join(not_tried)}.")
    return lines


def _summary(probe: Probe, write: bool) -> str:
    sentences = []
    operations = probe.operations()
    if any(found.operations for found in probe.explorations.values()):
        sentences.append(f"Working calls for {sum(operations.values())} of {counted(len(operations), 'operation')}.")
    sent = f"Sent {counted(probe.calls_sent, 'changed call')}"
    if probe.calls_not_sent:
        sent += f" of {probe.calls_sent + probe.calls_not_sent:,}: raise --limit or change --seed for more"
    sentences.append(f"{sent}.")
    written = [(cause.stub, cause.outcome) for cause in probe.causes if cause.outcome and cause.outcome.is_written]
    finished = sum(stub is not None for stub, _ in written)
    unverified = sum(not outcome.is_verified for _, outcome in written)
    if write:
        sentences.append(f"Drafted {counted(len(written) - finished - unverified, 'entry', 'entries')}.")
    if unverified:
        sentences.append(f"Kept {counted(unverified, 'unverified draft')}.")
    if finished:
        sentences.append(f"Finished {counted(finished, 'draft')}.")
    return " ".join(sentences)
