from pathlib import Path

import click

from refusals.catalog.loader import load_catalog
from refusals.cli.output import catalog_option, counted, styled
from refusals.diagnostics import Problem, has_errors, visible
from refusals.files import shown_path
from refusals.importers.plan import plan_import

_WARNINGS_SHOWN = 20


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Print the drafts, but write no file.")
@catalog_option
def command(file: Path, dry_run: bool, folder: Path) -> None:
    """Draft an entry for each error in FILE: an OpenAPI document, or a CSV, JSON or YAML list of codes.

    Drafts carry `skip` until you give them an example. No entry is ever replaced.
    """
    catalog, findings = load_catalog(folder)
    if has_errors(findings):
        raise Problem(*findings)
    plan = plan_import(catalog, file)
    for finding in plan.findings[:_WARNINGS_SHOWN]:
        click.echo(styled(finding) + "\n", err=True)
    for draft in plan.drafts:
        if dry_run:
            click.echo(f"--- # {visible(shown_path(catalog.folder / draft.entry.path))}\n{draft.text}", nl=False)
        else:
            click.echo(f"wrote {visible(shown_path(draft.keep(catalog)))}")
    closing = [f"{'Would draft' if dry_run else 'Drafted'} {counted(len(plan.drafts), 'entry', 'entries')}."]
    closing += [f"The catalog already has {plan.known:,}."] if plan.known else []
    closing += [f"{counted(len(plan.findings), 'warning')}."] if plan.findings else []
    closing += [f"The first {_WARNINGS_SHOWN} are shown."] if plan.findings[_WARNINGS_SHOWN:] else []
    closing += [f"Not read: {', '.join(plan.unused)}."] if plan.unused else []
    click.echo(visible(" ".join(closing)), err=dry_run)
