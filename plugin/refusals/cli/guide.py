"""`refusals guide`: prints entries as text, or serves them over MCP."""

from pathlib import Path

import click
from click.core import ParameterSource

from refusals.cli.output import TEXT, catalog_option, echo
from refusals.model.diagnostics import NOWHERE, Problem, error
from refusals.render.guide.answers import Answer, Guide, load_guide

ask_option = click.option("--ask", "question", type=TEXT, metavar="QUESTION", help="Print the passages that answer it.")


@click.command("guide")
@click.argument("ids", type=TEXT, nargs=-1, metavar="[ID]...")
@catalog_option
@ask_option
@click.option("--from", "site", type=TEXT, metavar="URL", help="Read a deployed site instead of a folder.")
@click.option("--mcp", "serve", is_flag=True, help="Serve the guide over MCP, on standard input and output.")
@click.pass_context
def command(
    context: click.Context, ids: tuple[str, ...], folder: Path, question: str | None, site: str | None, serve: bool
) -> None:
    """Print entries as an agent gets them, by id, name, code, alias or type URI. With no ID, list them.

    An operation, such as a tool's name or 'GET /docs/{id}', gives its refusals.
    ID#SECTION is one section of a topic. Put -- before a code that starts with a minus sign.
    """
    if site is not None and context.get_parameter_source("folder") is not ParameterSource.DEFAULT:
        raise click.UsageError("give --from or --catalog, not both.")
    if serve and (ids or question is not None):
        raise click.UsageError("--mcp serves the whole guide: leave out the ids and --ask.")

    if serve:
        _serve_over_mcp(_open_guide(folder, site))
    else:
        print_answer(_open_guide(folder, site).answer(ids, question))


def print_answer(answer: Answer) -> None:
    """Print the text that was found, and then raise `Problem` if any id was not found."""
    echo(answer.text, nl=False)
    findings = [error("unknown_entry", NOWHERE, miss.message, miss.fix) for miss in answer.misses]
    if findings:
        raise Problem(*findings)


def _open_guide(folder: Path, site_url: str | None) -> Guide:
    if site_url is None:
        return load_guide(folder)
    from refusals.render.guide.site_source import SiteSource  # Reading a folder needs no HTTP client.

    return Guide(SiteSource(site_url))


def _serve_over_mcp(guide: Guide) -> None:
    try:
        from refusals.runtime.mcp_server import guide_server
    except ImportError as import_error:
        from refusals.executors.mcp import INSTALL_FIX

        raise click.UsageError(f"--mcp needs version 2 of the MCP SDK ({import_error}): {INSTALL_FIX}") from None
    guide_server(guide).run()
