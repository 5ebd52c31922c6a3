import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks.measures import MEASURES, Bench


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--entries", default=1000, show_default=True, help="Entries, of two examples each.")
@click.option("--rounds", default=3, show_default=True, help="Runs of each command. The median counts.")
def main(names: tuple[str, ...], entries: int, rounds: int) -> None:
    """Print the named measures, or all, as a Markdown table."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    peers = ", ".join(f"{name} {version(name)}" for name in ("mkdocs-material", "mkdocs-llmstxt", "sybil", "zensical"))
    click.echo(
        f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}, Python {platform.python_version()}, {peers}\n"
    )
    click.echo("| Measure | Ours | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), entries, rounds)
        for name in names or MEASURES:
            for row in MEASURES[name](bench):
                click.echo(f"| {' | '.join(row)} |")


main()
