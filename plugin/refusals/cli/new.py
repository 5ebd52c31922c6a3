"""`refusals new`: writes an entry from the real reply to a wrong call."""

from pathlib import Path

import click

from refusals.authoring.new.run import DraftRequest, check_name_is_free, draft_entry
from refusals.catalog.user_files import shown_path
from refusals.cli.output import TEXT, catalog_option, echo, hide_secrets_of, print_draft
from refusals.model.diagnostics import Problem, has_errors, visible
from refusals.run.preflight import load_checked


@click.command("new")
@click.argument("name", type=TEXT)
@click.option("--before", type=TEXT, required=True, metavar="STEP", help="The wrong call, which the tool refuses.")
@click.option("--after", type=TEXT, multiple=True, metavar="STEP", help="The right call. May be repeated.")
@click.option(
    "--retry",
    type=click.Choice(["later", "never"]),
    help="For a refusal with no right call: only waiting helps, or nothing does.",
)
@click.option(
    "--setup", type=TEXT, multiple=True, metavar="STEP", help="A call that prepares the state. May be repeated."
)
@click.option(
    "--given", type=TEXT, multiple=True, metavar="NAME", help="A fixture of catalog.yml to start from. May be repeated."
)
@click.option("--executor", type=TEXT, metavar="NAME", help="The executor to run on. Default: the catalog's.")
@click.option(
    "--title",
    type=TEXT,
    help="The entry's title. Default: the reply's own, else the name. An existing entry keeps its own.",
)
@click.option("--dry-run", is_flag=True, help="Run the calls and print the entry, but write no file.")
@catalog_option
def command(
    name: str,
    before: str,
    after: tuple[str, ...],
    retry: str | None,
    setup: tuple[str, ...],
    given: tuple[str, ...],
    executor: str | None,
    title: str | None,
    dry_run: bool,
    folder: Path,
) -> None:
    """Run a wrong call and a right one, and write the entry from what came back. It is verified first.

    If the entry NAME exists and has no example, it gets this one, and keeps all that it says.

    \b
    A STEP, in single quotes for the shell, is one of:
      git switch feat                        a command
      PUT /docs/1 If-Match:v1 title=Mine     a request, with headers and JSON
      read_file path=a.txt                   a tool, with arguments
      {request: GET /docs, save: {id: ...}}  any step, as YAML
    """
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        raise Problem(*findings)
    if not dry_run:
        check_name_is_free(catalog, name)
    request = DraftRequest(
        name=name, before=before, after=after, retry=retry, setup=setup, given=given, executor=executor, title=title
    )
    draft, advice = draft_entry(catalog, request, redactor)
    if dry_run:
        summary = "Verified, and not written."
    else:
        path = draft.write(catalog, redactor)
        summary = f"Verified, and written to {shown_path(path)}."
        missing = [f"`{key}`" for key in ("why", "fix") if not getattr(draft.entry, key)]
        if missing:
            summary += f" Now fill in {' and '.join(missing)}."
    print_draft(draft, catalog)
    echo(visible("\n".join(["", summary, *advice])), err=True)
