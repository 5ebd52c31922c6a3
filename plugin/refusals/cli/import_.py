"""`refusals import`: drafts entries from a file that lists errors, or from recorded traffic."""

import sys
from pathlib import Path

import click

from refusals.authoring.drafts.draft import Draft
from refusals.authoring.importing.plan import ImportPlan, plan_import
from refusals.authoring.importing.traffic.run import TrafficImport, import_traffic
from refusals.catalog.executor_config import disposable_fix
from refusals.catalog.loader import load_catalog
from refusals.catalog.user_files import shown_path
from refusals.cli.output import TEXT, catalog_option, counted, echo, hide_secrets_of, print_findings
from refusals.formats import har
from refusals.model.diagnostics import Problem, has_errors, visible
from refusals.run.preflight import load_checked

# An import may have a warning for each row of a file.
_WARNINGS_SHOWN = 20
_ORIGINS_SHOWN = 3


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Print the drafts, but write no file.")
@click.option(
    "--code-at",
    type=TEXT,
    metavar="FIELD",
    help="The column, member or enum that holds the codes, if `import` chooses the wrong one.",
)
@catalog_option
def command(file: Path, dry_run: bool, code_at: str | None, folder: Path) -> None:
    """Draft an entry for each error in FILE: an OpenAPI document, or a list of codes.

    A list is CSV, JSON, YAML, Markdown, a protobuf enum, or text with one code on each line.
    Drafts carry `skip` until you give them an example. No entry is ever replaced.

    From a HAR file of recorded requests, it writes entries with examples, and verifies them on a server that it starts.
    """
    if har.recognises(file):
        _import_har_file(file, folder, dry_run)
        return
    catalog, findings = load_catalog(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        raise Problem(*findings)
    plan = plan_import(catalog, file, code_at, redactor)
    print_findings(plan.warnings[:_WARNINGS_SHOWN], err=True)
    for draft in plan.drafts:
        if dry_run:
            path = catalog.folder / draft.entry.path
            echo(f"--- # {visible(shown_path(path))}\n{draft.gated_text(catalog, redactor)}", nl=False)
        else:
            path = draft.write(catalog, redactor)
            echo(f"wrote {visible(shown_path(path))}")
    # In a dry run, the standard output is YAML and nothing else.
    echo(visible(_list_summary(plan, dry_run)), err=dry_run)


def _list_summary(plan: ImportPlan, dry_run: bool) -> str:
    verb = "Would draft" if dry_run else "Drafted"
    sentences = [f"{verb} {counted(len(plan.drafts), 'entry', 'entries')}."]
    if plan.already_present:
        sentences.append(f"The catalog already has {plan.already_present:,}.")
    if plan.code_source:
        sentences.append(f"The codes are from {plan.code_source}.")
    if plan.warnings:
        sentences.append(f"{counted(len(plan.warnings), 'warning')}.")
    if len(plan.warnings) > _WARNINGS_SHOWN:
        sentences.append(f"The first {_WARNINGS_SHOWN} are shown.")
    if plan.unused_headings:
        sentences.append(f"Not read: {', '.join(plan.unused_headings)}.")
    return " ".join(sentences)


def _import_har_file(file: Path, folder: Path, dry_run: bool) -> None:
    """Import the file, and write or print each entry as soon as it is ready. Raises `Problem`."""
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        raise Problem(*findings)
    # While a server runs, `sys.stdout` is the standard error.
    output = sys.stdout

    def keep(draft: Draft) -> None:
        path = visible(shown_path(catalog.folder / draft.entry.path))
        if dry_run:
            echo(f"--- # {path}\n{draft.gated_text(catalog, redactor)}", file=output, nl=False)
            return
        draft.write(catalog, redactor)
        verb = "finished" if draft.replaces_a_file else "wrote"
        state = "a draft" if draft.entry.skip else "verified"
        echo(f"{verb} {path} ({state})", file=output)

    result = import_traffic(catalog, file, redactor, keep)
    print_findings(result.warnings[:_WARNINGS_SHOWN], err=True)
    # In a dry run, the standard output is YAML and nothing else.
    if result.left_out:
        requests = counted(len(result.left_out), "request")
        fix = f"{disposable_fix([result.executor])}, delete their drafts and import again"
        echo(visible(f"Left out {requests} that may change data: {fix}."), err=dry_run)
    echo(visible(_traffic_summary(result, dry_run)), err=dry_run)


def _traffic_summary(result: TrafficImport, dry_run: bool) -> str:
    sentences = [f"Read {counted(result.requests, 'request')} to {result.origin}."]
    if result.other_origins:
        origins = ", ".join(list(result.other_origins)[:_ORIGINS_SHOWN])
        if len(result.other_origins) > _ORIGINS_SHOWN:
            origins += " and others"
        sentences.append(f"Left out {sum(result.other_origins.values()):,} to {origins}.")
    verb = "Would write" if dry_run else "Wrote"
    verified = counted(result.verified, "verified entry", "verified entries")
    sentences.append(f"{verb} {verified} and {counted(result.drafted, 'draft')}.")
    if result.already_present:
        sentences.append(f"The catalog already has {result.already_present:,}.")
    if len(result.warnings) > _WARNINGS_SHOWN:
        sentences.append(f"The first {_WARNINGS_SHOWN} of {len(result.warnings):,} warnings are shown.")
    return " ".join(sentences)
