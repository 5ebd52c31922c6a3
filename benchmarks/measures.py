"""The things that are measured. Each is a method of `Benchmark` that yields rows of the table."""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks import content
from benchmarks.timing import ENV, Cost, Job, run_in_turns, run_once

_SITE = """site_name: Benchmark
site_url: https://example.org/
theme: {name: material, font: false}
markdown_extensions: [admonition, pymdownx.highlight, pymdownx.superfences]
nav: [index.md]
not_in_nav: /refusal/*
"""
_LLMSTXT = "{llmstxt: {full_output: llms-full.txt, sections: {Refusals: [refusal/*.md]}}}"
_BUILD = "mkdocs build --quiet"
_SYBIL = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider pages"
# xargs exits with this because half of the commands are refused.
_XARGS_SOME_FAILED = 123


class BenchmarkRow(NamedTuple):
    """The cells of one row of the table."""

    measure: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = "none"


class Benchmark:
    """Writes projects into a folder as they are needed, and times commands in them."""

    def __init__(self, folder: Path, entries: int, rounds: int) -> None:
        self._folder = folder
        self._entries = entries
        self._rounds = rounds

    def verify_and_build(self) -> Iterator[BenchmarkRow]:
        """Time a build that also verifies, against the tools that together do the same."""
        ours, peer = self._time(
            Job(self._project, _BUILD), Job(self._peer_project, f"{_SYBIL} && {_BUILD} -f llms.yml")
        )
        measure = "Verify and build, against Material + mkdocs-llmstxt and pytest + Sybil"
        yield _comparison(measure, ours.seconds, peer.seconds, "0.20")

    def build_from_recordings(self) -> Iterator[BenchmarkRow]:
        """Time a build that runs no example, against builds of the same text as ordinary pages."""
        ours, material, zensical = self._time(
            Job(self._recorded_project, f"{_BUILD} -f recorded.yml"),
            Job(self._peer_project, _BUILD),
            Job(self._peer_project, "zensical build --clean"),
        )
        yield _comparison("Build from recordings, against Material alone", ours.seconds, material.seconds, "0.60")
        yield _comparison("The same, against cold Zensical", ours.seconds, zensical.seconds, "none")

    def verify_python(self) -> Iterator[BenchmarkRow]:
        """Time `refusals verify` on a Python tool."""
        ours, peer = self._time(Job(self._project, "refusals verify"), Job(self._peer_project, _SYBIL))
        yield _comparison("Verify Python examples, each isolated, against Sybil", ours.seconds, peer.seconds, "1.00")

    def verify_commands(self) -> Iterator[BenchmarkRow]:
        """Time `refusals verify` on an ordinary command and on a very quick one, against only running them."""
        for program in ("ruff", "ls"):
            folder = content.write_files(self._folder / program, content.command_catalog(self._entries, program))
            xargs = Job(folder / "sources", f"xargs -P2 -L1 {program} < ../commands.txt", _XARGS_SOME_FAILED)
            ours, peer = self._time(Job(folder, "refusals verify --jobs 2"), xargs)
            yield _comparison(f"Verify `{program}` commands, against `xargs -P2`", ours.seconds, peer.seconds, "1.25")

    def large_catalog(self) -> Iterator[BenchmarkRow]:
        """Measure a catalog that has ten times as many entries."""
        large_count = self._entries * 10
        folder = self._write_project("large", large_count)
        small = self._time(Job(self._project, _BUILD))[0]
        large = run_once(Job(folder, _BUILD))
        large_ms = large.seconds * 1000 / large_count
        small_ms = small.seconds * 1000 / self._entries
        measure = f"Verify and build, an entry: {large_count:,} against {self._entries:,}"
        yield _comparison(measure, large_ms, small_ms, "1.25", unit="ms")
        yield BenchmarkRow(f"Peak memory at {large_count:,}", f"{large.megabytes:.0f} MB", target="600 MB")
        index_bytes = (folder / "site/search/search_index.json").stat().st_size
        yield BenchmarkRow(f"Search index at {large_count:,}", f"{index_bytes / 1e6:.1f} MB")

    def guide_lookup(self) -> Iterator[BenchmarkRow]:
        """Time `refusals guide` for one entry, against starting Python with a YAML reader."""
        entries = list(content.sample_entries(self._entries))
        name = entries[self._entries // 2].name
        ours, peer = run_in_turns(
            Job(self._recorded_project, f"refusals guide refusal.{name}"),
            Job(self._recorded_project, "python -c 'import yaml'"),
            # Such short times vary more.
            rounds=self._rounds * 7,
        )
        measure = "`refusals guide ID`, against `import yaml`"
        yield _comparison(measure, ours.seconds * 1000, peer.seconds * 1000, "5.00", unit="ms")

    def edit_while_serving(self) -> Iterator[BenchmarkRow]:
        """Count the entries whose examples `mkdocs serve` runs again after one entry is edited."""
        folder = self._write_project("served", self._entries)
        name = next(content.sample_entries(self._entries)).name
        entry_file = folder / f"catalog/refusals/{name}.yml"
        # The tool writes the entry's name here for each call.
        call_log = folder / "calls.log"
        address = _free_address()
        url = f"http://{address}/refusal/{name}.md"
        argv = ["mkdocs", "serve", "--quiet", "--dev-addr", address]
        env = ENV | {"BENCH_LOG": str(call_log)}
        with subprocess.Popen(argv, cwd=folder, env=env, stderr=subprocess.DEVNULL) as server:
            try:
                _wait_for_text(url, name)
                call_log.write_text("")
                entry_file.write_text(entry_file.read_text() + "body: Edited while serving.\n")
                _wait_for_text(url, "Edited while serving.")
            finally:
                server.terminate()
        entries_run = set(call_log.read_text().split())
        yield BenchmarkRow("Entries run again by `mkdocs serve` after one edit", str(len(entries_run)), target="1")

    def _time(self, *jobs: Job) -> list[Cost]:
        return run_in_turns(*jobs, rounds=self._rounds)

    def _write_project(self, name: str, entries: int) -> Path:
        site = {
            "docs/index.md": "# Home",
            "mkdocs.yml": _SITE + "plugins: [search, refusals]",
            "recorded.yml": _SITE + "plugins: [search, {refusals: {verify: false}}]",
        }
        return content.write_files(self._folder / name, content.python_catalog(entries) | site)

    @cached_property
    def _project(self) -> Path:
        return self._write_project("ours", self._entries)

    @cached_property
    def _recorded_project(self) -> Path:
        folder = self._write_project("recorded", self._entries)
        run_once(Job(folder, f"refusals verify --record && {_BUILD} -f recorded.yml"))
        return folder

    @cached_property
    def _peer_project(self) -> Path:
        """The Markdown versions of our entries as an ordinary site's pages, and the same examples for Sybil."""
        files = {
            "docs/index.md": "# Home",
            "mkdocs.yml": _SITE + "plugins: [search]",
            "llms.yml": _SITE + f"plugins: [search, {_LLMSTXT}]",
        }
        for path in (self._recorded_project / "site/refusal").glob("*.md"):
            if path.stem != "index":
                files[f"docs/refusal/{path.name}"] = path.read_text()
        return content.write_files(self._folder / "peers", files | content.sybil_pages(self._entries))


# By the name that the command line takes.
MEASURES: dict[str, Callable[[Benchmark], Iterator[BenchmarkRow]]] = {
    "whole": Benchmark.verify_and_build,
    "build": Benchmark.build_from_recordings,
    "python": Benchmark.verify_python,
    "cli": Benchmark.verify_commands,
    "scale": Benchmark.large_catalog,
    "guide": Benchmark.guide_lookup,
    "serve": Benchmark.edit_while_serving,
}


def _comparison(measure: str, ours: float, peer: float, target: str, unit: str = "s") -> BenchmarkRow:
    return BenchmarkRow(measure, f"{ours:.3g} {unit}", f"{peer:.3g} {unit}", f"{ours / peer:.2f}", target)


def _free_address() -> str:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{unused.getsockname()[1]}"


def _wait_for_text(url: str, text: str) -> None:
    for _ in range(3000):
        with suppress(OSError), urllib.request.urlopen(url) as response:
            if text in response.read().decode():
                return
        time.sleep(0.2)
    raise TimeoutError(f"{url} never showed {text!r}")
