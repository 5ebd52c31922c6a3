"""The `refusals init` command."""

import shlex
import textwrap
from importlib.util import find_spec
from pathlib import Path

import click

from refusals.authoring.init.project import USES, FileAction, InitResult, initialise
from refusals.catalog.user_files import shown_path
from refusals.cli.output import echo
from refusals.executors.mcp import INSTALL_FIX
from refusals.model.diagnostics import visible

_NOTE_WIDTH = 100
_ISOLATE_NOTE = (
    "catalog.yml says `isolate: example`: each example gets a new server, so none can affect another. "
    "If yours is slow to start, choose `isolate: shared` and list the steps that restore its state in `reset`."
)


@click.command("init")
@click.argument("root", type=click.Path(path_type=Path, file_okay=False), default=".", metavar="[DIR]")
@click.option("--uses", type=click.Choice(USES), default="python", show_default=True, help="How your tool is called.")
def command(root: Path, uses: str) -> None:
    """Start a site, a catalog with a tiny tool to verify, and two GitHub workflows, in DIR or here.

    In an existing project it adds what is missing. It replaces no file.
    """
    result = initialise(root, uses)
    for file in result.files:
        echo(visible(f"{file.action.value:8} {shown_path(file.path)}"))
    for note in _notes(result, uses):
        wrapped = textwrap.fill(note, _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
        echo("\n" + visible(wrapped))
    if all(file.action is FileAction.KEPT for file in result.files):
        echo("\nNothing was missing.")
        return
    echo("\nNext:")
    for next_command in _next_commands(root, result.site_command):
        echo(visible(f"  {next_command}"))
    if uses == "mcp":
        echo("\nFor a server in TypeScript, generate a function for each refusal:")
        echo("  refusals generate typescript --output src/errors.ts")


def _notes(result: InitResult, uses: str) -> list[str]:
    notes = []
    if result.has_starter and uses in ("http", "mcp"):
        notes.append(_ISOLATE_NOTE)
    notes += result.notes
    if uses == "mcp" and not find_spec("mcp"):
        notes.append(f"To verify an MCP server, {INSTALL_FIX}")
    return notes


def _next_commands(root: Path, site_command: str) -> list[str]:
    commands = ["refusals verify", f"{site_command} serve"]
    folder = shown_path(root)
    if folder != ".":
        commands.insert(0, f"cd {shlex.quote(folder)}")
    return commands
