"""The `refusals init` command."""

import os
import shlex
import textwrap
from importlib.util import find_spec
from pathlib import Path

import click
from click.core import ParameterSource

from refusals.authoring.init.own_tool import OwnTool
from refusals.authoring.init.project import USES, FileAction, InitResult, initialise
from refusals.catalog.user_files import shown_path
from refusals.catalog.variables import split_command
from refusals.cli.output import TEXT, echo
from refusals.executors.mcp import INSTALL_FIX
from refusals.model.diagnostics import visible

_NOTE_WIDTH = 100
_ISOLATE_NOTE = (
    "catalog.yml says `isolate: example`: each example gets a new server, so none can affect another. "
    "If yours is slow to start, choose `isolate: shared` and list the steps that restore its state in `reset`."
)


def _validate_command(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    try:
        words = split_command(value)
    except ValueError:
        raise click.BadParameter("a quotation mark is not closed, or it ends in a backslash.") from None
    if not words:
        raise click.BadParameter("it is empty. Write the server's command, in single quotes.")
    return value


@click.command("init")
@click.argument("root", type=click.Path(path_type=Path, file_okay=False), default=".", metavar="[DIR]")
@click.option(
    "--uses",
    type=click.Choice(USES),
    default="python",
    show_default=True,
    help="How your tool is called. --command implies mcp, and --start implies http.",
)
@click.option(
    "--command",
    "stdio_command",
    type=TEXT,
    callback=_validate_command,
    metavar="COMMAND",
    help="The command of your MCP server, which speaks over stdio.",
)
@click.option(
    "--start",
    type=TEXT,
    callback=_validate_command,
    metavar="COMMAND",
    help="The command that starts your server on ${port}.",
)
@click.option(
    "--openapi", type=TEXT, metavar="PATH", help="Your API's OpenAPI document: a file, or a path on the server."
)
@click.option("--disposable", is_flag=True, help="Your server, as started here, reaches no real data or account.")
def command(
    root: Path, uses: str, stdio_command: str | None, start: str | None, openapi: str | None, disposable: bool
) -> None:
    """Start a site, a catalog and two GitHub workflows, in DIR or here.

    With --command or --start, the catalog is for your own server. Otherwise it gets a tiny tool to verify.
    In an existing project it adds what is missing. It replaces no file.
    """
    tool = None
    if stdio_command or start:
        if click.get_current_context().get_parameter_source("uses") is ParameterSource.DEFAULT:
            uses = "mcp" if stdio_command else "http"
        tool = OwnTool(command=stdio_command, start=start, openapi=openapi, disposable=disposable)
        _require_fit(tool, uses)
    elif openapi or disposable:
        raise click.UsageError("--openapi and --disposable describe your own server: add --command or --start.")
    result = initialise(root, uses, tool)
    for file in result.files:
        echo(visible(f"{file.action.value:8} {shown_path(file.path)}"))
    for note in _notes(result, uses):
        wrapped = textwrap.fill(note, _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
        echo("\n" + visible(wrapped))
    if result.executor_to_add:
        echo("\nThe catalog's settings were kept. Add this to their `executors`:\n")
        echo(visible(result.executor_to_add), nl=False)
    elif all(file.action is FileAction.KEPT for file in result.files):
        echo("\nNothing was missing.")
        return
    echo("\nNext:")
    for next_command in _next_commands(root, result.site_command, tool):
        echo(visible(f"  {next_command}"))
    if uses == "mcp" and not tool:
        echo("\nFor a server in TypeScript, generate a function for each refusal:")
        echo("  refusals generate typescript --output src/errors.ts")


def _require_fit(tool: OwnTool, uses: str) -> None:
    if tool.command and tool.start:
        raise click.UsageError("keep one: --command for a server that speaks over stdio, or --start for one on a port.")
    if uses not in ("http", "mcp"):
        raise click.UsageError(f"--uses {uses} has no server: leave out --command and --start, or choose http or mcp.")
    if tool.command and uses == "http":
        raise click.UsageError("--command is for an MCP server that speaks over stdio. For an API, write --start.")
    if tool.openapi and uses != "http":
        raise click.UsageError("--openapi goes with --uses http. An MCP server lists its own tools.")
    if tool.openapi and not tool.openapi.startswith("/") and not os.path.isfile(tool.openapi):
        raise click.UsageError("--openapi names no file. For a path on the server, start with /, as in /openapi.json.")


def _notes(result: InitResult, uses: str) -> list[str]:
    notes = []
    if result.has_starter and uses in ("http", "mcp"):
        notes.append(_ISOLATE_NOTE)
    notes += result.notes
    if uses == "mcp" and not find_spec("mcp"):
        notes.append(f"To verify an MCP server, {INSTALL_FIX}")
    return notes


def _next_commands(root: Path, site_command: str, tool: OwnTool | None) -> list[str]:
    commands = ["refusals probe --write", "refusals audit"] if tool else ["refusals verify"]
    commands.append(f"{site_command} serve")
    folder = shown_path(root)
    if folder != ".":
        commands.insert(0, f"cd {shlex.quote(folder)}")
    return commands
