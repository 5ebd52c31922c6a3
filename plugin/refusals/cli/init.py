import shlex
import textwrap
from importlib.util import find_spec
from pathlib import Path

import click

from refusals.diagnostics import visible
from refusals.executors.mcp import INSTALL_FIX
from refusals.files import shown_path
from refusals.scaffold.project import USES, initialise

_ISOLATE = (
    "catalog/catalog.yml says `isolate: example`: each example gets a new server, so none can affect another. "
    "If yours is slow to start, choose `isolate: shared` and list the steps that restore its state in `reset`."
)


@click.command("init")
@click.argument("root", type=click.Path(path_type=Path, file_okay=False), default=".", metavar="[DIR]")
@click.option("--uses", type=click.Choice(USES), default="python", show_default=True, help="How your tool is called.")
def command(root: Path, uses: str) -> None:
    """Start a site, a catalog with a tiny tool to verify, and two GitHub workflows, in DIR or here.

    In an existing project it adds what is missing. It replaces no file.
    """
    outcome = initialise(root, uses)
    for verb, path in outcome.files:
        click.echo(visible(f"{verb:8} {shown_path(path)}"))
    notes = [*([_ISOLATE] if outcome.has_starter and uses in ("http", "mcp") else []), *outcome.notes]
    if uses == "mcp" and not find_spec("mcp"):
        notes.append(f"To verify an MCP server, {INSTALL_FIX}")
    for note in notes:
        click.echo("\n" + visible(textwrap.fill(note, 100, break_long_words=False, break_on_hyphens=False)))
    steps = ["refusals verify", "mkdocs serve"]
    if (folder := shown_path(root)) != ".":
        steps.insert(0, f"cd {shlex.quote(folder)}")
    changed = any(verb != "kept" for verb, _ in outcome.files)
    click.echo(visible("\n  ".join(["\nNext:", *steps])) if changed else "\nNothing was missing.")
