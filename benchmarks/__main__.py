"""The command `python -m benchmarks`."""

import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks.measures import MEASURES, Benchmark

_CORES = 2
_PEERS = ("mkdocs-material", "mkdocs-llmstxt", "sybil", "zensical")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--entries", default=1000, show_default=True, help="Entries, of two examples each.")
@click.option("--rounds", default=3, show_default=True, help="Runs of each command. The median counts.")
def main(names: tuple[str, ...], entries: int, rounds: int) -> None:
    """Print the named measures, or all, as a Markdown table."""
    available_cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, available_cores[:_CORES])
    click.echo(_describe_machine() + "\n")
    click.echo("| Measure | refusals | Other | Ratio | Target, at most |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder), entries, rounds)
        for name in names or MEASURES:
            for row in MEASURES[name](benchmark):
                click.echo(f"| {' | '.join(row)} |")


def _describe_machine() -> str:
    cores = len(os.sched_getaffinity(0))
    peers = ", ".join(f"{name} {version(name)}" for name in _PEERS)
    return f"{cores} cores, {platform.machine()}, Python {platform.python_version()}, {peers}"


main()
