"""One function a measure. Each yields rows of: measure, ours, peer, result, target."""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from benchmarks import content
from benchmarks.clock import ENV, Cost, Job, once, side_by_side

Row = tuple[str, str, str, str, str]

_SITE = """site_name: Benchmark
site_url: https://example.org/
theme: {name: material, font: false}
markdown_extensions: [admonition, pymdownx.highlight, pymdownx.superfences]
nav: [index.md]
not_in_nav: /refusal/*
"""
_LLMSTXT = "{llmstxt: {full_output: llms-full.txt, sections: {Refusals: [refusal/*.md]}}}"
_BUILD = "mkdocs build --quiet"
_SYBIL = "python -m pytest -q -p no:cacheprovider pages"
_BARE_PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {_SYBIL}"


def _row(measure: str, ours: float, peer: float, target: str, unit: str = "s") -> Row:
    return measure, f"{ours:.3g} {unit}", f"{peer:.3g} {unit}", f"{ours / peer:.2f}", target


class Bench:
    def __init__(self, scratch: Path, entries: int, rounds: int) -> None:
        self.scratch, self.entries, self.rounds = scratch, entries, rounds

    def _project(self, name: str, entries: int) -> Path:
        site = {
            "docs/index.md": "# Home",
            "mkdocs.yml": _SITE + "plugins: [search, refusals]",
            "recorded.yml": _SITE + "plugins: [search, {refusals: {verify: false}}]",
        }
        return content.save(self.scratch / name, content.python_catalog(entries) | site)

    @cached_property
    def ours(self) -> Path:
        return self._project("ours", self.entries)

    @cached_property
    def recorded(self) -> Path:
        folder = self._project("recorded", self.entries)
        once(Job(folder, f"refusals verify --record && {_BUILD} -f recorded.yml"))
        return folder

    @cached_property
    def peers(self) -> Path:
        """Our Markdown twins as an ordinary site's pages, and the same examples as Sybil takes them."""
        twins = [path for path in (self.recorded / "site/refusal").glob("*.md") if path.stem != "index"]
        files = {f"docs/refusal/{path.name}": path.read_text() for path in twins} | {
            "docs/index.md": "# Home",
            "mkdocs.yml": _SITE + "plugins: [search]",
            "llms.yml": _SITE + f"plugins: [search, {_LLMSTXT}]",
        }
        return content.save(self.scratch / "peers", files | content.sybil_pages(self.entries))

    def _time(self, *jobs: Job) -> list[Cost]:
        return side_by_side(*jobs, rounds=self.rounds)

    def whole(self) -> Iterator[Row]:
        ours, peer = self._time(Job(self.ours, _BUILD), Job(self.peers, f"{_BARE_PYTEST} && {_BUILD} -f llms.yml"))
        measure = "Verify and build, against Material + mkdocs-llmstxt and pytest + Sybil"
        yield _row(measure, ours.seconds, peer.seconds, "0.20")

    def build(self) -> Iterator[Row]:
        ours, material, zensical = self._time(
            Job(self.recorded, f"{_BUILD} -f recorded.yml"),
            Job(self.peers, _BUILD),
            Job(self.peers, "zensical build --clean"),
        )
        yield _row("Build from recordings, against Material alone", ours.seconds, material.seconds, "0.60")
        yield _row("The same, against cold Zensical", ours.seconds, zensical.seconds, "none")

    def python(self) -> Iterator[Row]:
        ours, peer = self._time(Job(self.ours, "refusals verify"), Job(self.peers, _BARE_PYTEST))
        yield _row("Verify Python examples, each isolated, against Sybil", ours.seconds, peer.seconds, "1.00")

    def cli(self) -> Iterator[Row]:
        for program in ("ruff", "ls"):
            folder = content.save(self.scratch / program, content.command_catalog(self.entries, program))
            # xargs exits with 123 because half of the commands are refused.
            xargs = Job(folder / "sources", f"xargs -P2 -L1 {program} < ../commands.txt", 123)
            ours, peer = self._time(Job(folder, "refusals verify --jobs 2"), xargs)
            yield _row(f"Verify `{program}` commands, against `xargs -P2`", ours.seconds, peer.seconds, "1.25")

    def scale(self) -> Iterator[Row]:
        folder = self._project("large", self.entries * 10)
        (small,), large = self._time(Job(self.ours, _BUILD)), once(Job(folder, _BUILD))
        per_entry = (large.seconds * 100 / self.entries, small.seconds * 1000 / self.entries)
        yield _row(
            f"Verify and build, an entry: {self.entries * 10:,} against {self.entries:,}", *per_entry, "1.25", "ms"
        )
        yield f"Peak memory at {self.entries * 10:,}", f"{large.megabytes:.0f} MB", "", "", "600 MB"
        size = (folder / "site/search/search_index.json").stat().st_size
        yield f"Search index at {self.entries * 10:,}", f"{size / 1e6:.1f} MB", "", "", "none"

    def guide(self) -> Iterator[Row]:
        name = list(content.samples(self.entries))[self.entries // 2].name
        jobs = Job(self.recorded, f"refusals guide refusal.{name}"), Job(self.recorded, "python -c 'import yaml'")
        ours, peer = side_by_side(*jobs, rounds=self.rounds * 7)
        yield _row("`refusals guide ID`, against `import yaml`", ours.seconds * 1000, peer.seconds * 1000, "5.00", "ms")

    def serve(self) -> Iterator[Row]:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        folder, name = self._project("served", self.entries), next(content.samples(self.entries)).name
        log, entry = folder / "calls.log", folder / f"catalog/refusals/{name}.yml"
        argv, env = ["mkdocs", "serve", "--quiet", "--dev-addr", address], ENV | {"BENCH_LOG": str(log)}
        with subprocess.Popen(argv, cwd=folder, env=env, stderr=subprocess.DEVNULL) as server:
            try:
                _wait_for(f"http://{address}/refusal/{name}.md", name)
                log.write_text("")
                entry.write_text(entry.read_text() + "body: Edited while serving.\n")
                _wait_for(f"http://{address}/refusal/{name}.md", "Edited while serving.")
            finally:
                server.terminate()
        yield "Entries run again by `mkdocs serve` after one edit", str(len(set(log.read_text().split()))), "", "", "1"


def _wait_for(url: str, text: str) -> None:
    for _ in range(3000):
        with suppress(OSError), urllib.request.urlopen(url) as response:
            if text in response.read().decode():
                return
        time.sleep(0.2)
    raise TimeoutError(f"{url} never showed {text!r}")


MEASURES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    measure.__name__: measure
    for measure in (Bench.whole, Bench.build, Bench.python, Bench.cli, Bench.scale, Bench.guide, Bench.serve)
}
