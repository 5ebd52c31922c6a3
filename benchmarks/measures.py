"""The things that are measured. Each is a method of `Benchmark` that yields rows of the table."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks import content
from benchmarks.timing import Job, edit_while_serving, peak_megabytes, processor_seconds, run_in_turns, run_once

_SITE = """site_name: Benchmark
site_url: https://example.org/
theme: {name: material, font: false}
markdown_extensions: [admonition, pymdownx.highlight, pymdownx.superfences]
nav: [index.md]
not_in_nav: /refusal/*
"""
_LLMSTXT = "{llmstxt: {full_output: llms-full.txt, sections: {Refusals: [refusal/*.md]}}}"
_BUILD = "mkdocs build --quiet"
_BUILD_FROM_RECORDINGS = f"{_BUILD} -f recorded.yml"
_ZENSICAL = "zensical build --clean"
_SYBIL = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider pages"
# xargs exits with this because half of the commands are refused.
_XARGS_SOME_FAILED = 123
_MCP_EXAMPLES = 100
_EDITS = 5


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
        ours, stack, zensical = self._time(
            Job(self._project, _BUILD),
            Job(self._peer_project, f"{_SYBIL} && {_BUILD} -f llms.yml"),
            Job(self._peer_project, _ZENSICAL),
        )
        yield _comparison("Verify and build, against Material + mkdocs-llmstxt and pytest + Sybil", ours, stack, "0.20")
        yield _comparison("The same, against cold Zensical, which verifies nothing", ours, zensical, "none")

    def build_from_recordings(self) -> Iterator[BenchmarkRow]:
        """Time a build that runs no example, against builds of the same text as ordinary pages."""
        ours, material, zensical = self._time(
            Job(self._recorded_project, _BUILD_FROM_RECORDINGS),
            Job(self._peer_project, _BUILD),
            Job(self._peer_project, _ZENSICAL),
        )
        yield _comparison("Build from recordings, against Material alone", ours, material, "none")
        yield _comparison("The same, against cold Zensical", ours, zensical, "0.67")

    def build_with_zensical(self) -> Iterator[BenchmarkRow]:
        """Time our build with Zensical, from recordings, against its own build of ordinary pages."""
        ours, zensical = self._time(
            Job(self._recorded_project, f"refusals {_ZENSICAL} -f recorded.yml"), Job(self._peer_project, _ZENSICAL)
        )
        yield _comparison("`refusals zensical build` from recordings, against cold Zensical", ours, zensical, "1.50")

    def export(self) -> Iterator[BenchmarkRow]:
        """Measure the processor time of an export, against that of reading and checking the same catalog."""
        count = self._entries * 3
        folder = self._write_recorded_project("exported", count)
        # Each run gets an empty folder, because an export leaves unchanged files alone.
        jobs = Job(folder, 'refusals export --no-verify "$(mktemp -d -p .)"'), Job(folder, "refusals check")
        export, check = run_in_turns(*jobs, rounds=self._rounds, measure=processor_seconds)
        measure = f"`refusals export` of {count:,} recorded entries, against `check`, in processor time"
        yield _comparison(measure, export, check, "3.00")

    def verify_python(self) -> Iterator[BenchmarkRow]:
        """Time `refusals verify` on a Python tool."""
        loop_folder = content.write_files(self._folder / "loop", content.bare_loop(self._entries))
        ours, loop, sybil = self._time(
            Job(self._project, "refusals verify"), Job(loop_folder, "python loop.py"), Job(self._peer_project, _SYBIL)
        )
        yield _comparison("Verify Python examples, each isolated, against a bare loop that forks", ours, loop, "1.50")
        yield _comparison("The same, against Sybil, which isolates nothing", ours, sybil, "none")

    def verify_mcp(self) -> Iterator[BenchmarkRow]:
        """Time `refusals verify` on a Python MCP server that is forked for each example, against starting it anew."""
        jobs = []
        for key in ("app", "command"):
            folder = content.write_files(self._folder / key, content.mcp_catalog(_MCP_EXAMPLES, key))
            jobs.append(Job(folder, "refusals verify"))
        # One round with `command` takes minutes.
        app, command = run_in_turns(*jobs, rounds=1)
        yield _comparison(
            f"Verify {_MCP_EXAMPLES} isolated MCP examples: `app` against `command`", app, command, "0.10"
        )

    def verify_commands(self) -> Iterator[BenchmarkRow]:
        """Time `refusals verify` on an ordinary command and on a very quick one, against only running them."""
        for program in ("ruff", "ls"):
            folder = content.write_files(self._folder / program, content.command_catalog(self._entries, program))
            xargs = Job(folder / "sources", f"xargs -P2 -L1 {program} < ../commands.txt", _XARGS_SOME_FAILED)
            ours, peer, loop = self._time(Job(folder, "refusals verify --jobs 2"), xargs, Job(folder, "python loop.py"))
            yield _comparison(f"Verify `{program}` commands, against `xargs -P2`", ours, peer, "1.25")
            yield _comparison("The same, against a bare Python loop on two threads", ours, loop, "none")

    def large_catalog(self) -> Iterator[BenchmarkRow]:
        """Measure a catalog that has ten times as many entries."""
        large_count = self._entries * 10
        folder = self._write_project("large", large_count)
        small = self._time(Job(self._project, _BUILD))[0]
        large = run_once(Job(folder, _BUILD))
        large_ms = large * 1000 / large_count
        small_ms = small * 1000 / self._entries
        measure = f"Verify and build, an entry: {large_count:,} against {self._entries:,}"
        yield _comparison(measure, large_ms, small_ms, "1.10", unit="ms")
        megabytes = peak_megabytes(Job(folder, _BUILD))
        yield BenchmarkRow(f"Peak memory of all processes at {large_count:,}", f"{megabytes:.0f} MB", target="600 MB")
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
        yield _comparison(measure, ours, peer, "5.00")

    def edit_while_serving(self) -> Iterator[BenchmarkRow]:
        """Time `mkdocs serve` from saving an entry to its new page, and count the entries that it runs again."""
        folder = self._write_project("served", self._entries)
        names = [entry.name for entry in content.sample_entries(self._entries)]
        edit = edit_while_serving(folder, names[:: self._entries // _EDITS])
        yield BenchmarkRow("`mkdocs serve`, from saving an entry to its new page", f"{edit.seconds:.3g} s")
        yield BenchmarkRow("Entries run again by `mkdocs serve` after one edit", str(edit.entries_run), target="1")

    def _time(self, *jobs: Job) -> list[float]:
        return run_in_turns(*jobs, rounds=self._rounds)

    def _write_project(self, name: str, entries: int) -> Path:
        site = {
            "docs/index.md": "# Home",
            "mkdocs.yml": _SITE + "plugins: [search, refusals]",
            "recorded.yml": _SITE + "plugins: [search, {refusals: {verify: false}}]",
        }
        return content.write_files(self._folder / name, content.python_catalog(entries) | site)

    def _write_recorded_project(self, name: str, entries: int) -> Path:
        folder = self._write_project(name, entries)
        run_once(Job(folder, "refusals verify --record"))
        return folder

    @cached_property
    def _project(self) -> Path:
        return self._write_project("ours", self._entries)

    @cached_property
    def _recorded_project(self) -> Path:
        return self._write_recorded_project("recorded", self._entries)

    @cached_property
    def _peer_project(self) -> Path:
        """Write the same entries as an ordinary site's pages, and the same examples for Sybil."""
        site = {
            "docs/index.md": "# Home",
            "mkdocs.yml": _SITE + "plugins: [search]",
            "llms.yml": _SITE + f"plugins: [search, {_LLMSTXT}]",
        }
        pages = content.plain_pages(self._entries) | content.sybil_pages(self._entries)
        return content.write_files(self._folder / "peers", site | pages)


# By the name that the command line takes.
MEASURES: dict[str, Callable[[Benchmark], Iterator[BenchmarkRow]]] = {
    "whole": Benchmark.verify_and_build,
    "build": Benchmark.build_from_recordings,
    "zensical": Benchmark.build_with_zensical,
    "export": Benchmark.export,
    "python": Benchmark.verify_python,
    "mcp": Benchmark.verify_mcp,
    "cli": Benchmark.verify_commands,
    "scale": Benchmark.large_catalog,
    "guide": Benchmark.guide_lookup,
    "serve": Benchmark.edit_while_serving,
}


def _comparison(measure: str, ours: float, peer: float, target: str, unit: str = "s") -> BenchmarkRow:
    return BenchmarkRow(measure, f"{ours:.3g} {unit}", f"{peer:.3g} {unit}", f"{ours / peer:.2f}", target)
