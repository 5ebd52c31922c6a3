"""`refusals import`: drafts entries from a file that lists errors."""

from pathlib import Path

import click

from refusals.authoring.importing.plan import ImportPlan, plan_import
from refusals.catalog.loader import load_catalog
from refusals.catalog.user_files import shown_path
from refusals.cli.output import WARNINGS_SHOWN, catalog_option, counted, echo, hide_secrets_of, print_findings
from refusals.cli.traffic_output import import_har_file
from refusals.formats import har
from refusals.model.diagnostics import Problem, has_errors, visible


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Print the drafts, but write no file.")
@click.option(
    "--code-at",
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
        import_har_file(file, folder, dry_run)
        return
    catalog, findings = load_catalog(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        raise Problem(*findings)
    plan = plan_import(catalog, file, code_at, redactor)
    print_findings(plan.warnings[:WARNINGS_SHOWN], err=True)
    for draft in plan.drafts:
        if dry_run:
            path = catalog.folder / draft.entry.path
            echo(f"--- # {visible(shown_path(path))}\n{draft.gated_text(catalog, redactor)}", nl=False)
        else:
            path = draft.write(catalog, redactor)
            echo(f"wrote {visible(shown_path(path))}")
    # In a dry run, the standard output is YAML and nothing else.
    echo(visible(_summary(plan, dry_run)), err=dry_run)


def _summary(plan: ImportPlan, dry_run: bool) -> str:
    verb = "Would draft" if dry_run else "Drafted"
    sentences = [f"{verb} {counted(len(plan.drafts), 'entry', 'entries')}."]
    if plan.already_present:
        sentences.append(f"The catalog already has {plan.already_present:,}.")
    if plan.code_source:
        sentences.append(f"The codes are from {plan.code_source}.")
    if plan.warnings:
        sentences.append(f"{counted(len(plan.warnings), 'warning')}.")
    if len(plan.warnings) > WARNINGS_SHOWN:
        sentences.append(f"The first {WARNINGS_SHOWN} are shown.")
    if plan.unused_headings:
        sentences.append(f"Not read: {', '.join(plan.unused_headings)}.")
    return " ".join(sentences)
