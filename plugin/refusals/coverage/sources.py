"""Finds the codes that a tool can emit: in its source, in a command's output, or in its OpenAPI document."""

import contextlib
import glob
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from refusals import limits
from refusals.diagnostics import NOWHERE, Finding, Location, Problem, error, warning
from refusals.executors.cleanup import kill_group
from refusals.files import decode, shown_path
from refusals.formats import openapi
from refusals.json_values import parse_json, to_text

COMMAND_SECONDS = 120
_NOT_SOURCE = ("node_modules", "__pycache__")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class FoundCode(Struct, frozen=True):
    """`origin` says where it was seen, if that is not a file. In source, an entry's name may stand for its code."""

    code: str
    where: Location = NOWHERE
    origin: str = ""
    in_source: bool = False


def _none_found(what: str, fix: str, where: Location = NOWHERE) -> Problem:
    """A search that finds nothing would otherwise pass for full coverage."""
    return Problem(error("no_codes", where, what, fix))


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, int, int]]:
    """The code, line and column of each match. The code is the first group that took part, or else the match."""
    line, position = 1, 0
    for found in pattern.finditer(text):
        group = next((number for number in range(1, pattern.groups + 1) if found[number]), 0)
        if found[group] and (group or not pattern.groups):
            start = found.start(group)
            line += text.count("\n", position, start) - text.count("\n", start, position)
            position = start
            yield found[group], line, start - text.rfind("\n", 0, start)


def in_sources(paths: Sequence[str], pattern: re.Pattern[str], catalog: Path) -> tuple[list[FoundCode], list[Finding]]:
    """`paths` are files, folders or globs. The catalog's own files are left out: they name every code."""
    sightings: list[FoundCode] = []
    findings: list[Finding] = []
    files = {file.resolve(): file for path in paths for file in _files(path, catalog.resolve())}
    for file in files.values():
        shown = shown_path(file)
        try:
            text = _source(file, shown)
        except OSError as failure:
            message = f"cannot read this file, so its codes are left out: {failure.strerror}"
            findings.append(warning("unreadable_file", Location(shown), message, "check it, or name other paths."))
            continue
        for code, line, column in _matches(pattern, text):
            sightings.append(FoundCode(code, Location(shown, text, line, column, len(code)), in_source=True))
    if not sightings:
        searched = "the one file" if len(files) == 1 else f"{len(files):,} files"
        raise _none_found(f"the regex finds no code in {searched}", "check the paths, and the regex and its quotes.")
    return sightings, findings


def _files(path: str, catalog: Path) -> Iterator[Path]:
    found = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    if not found:
        raise _none_found(f'no file or folder matches "{path}"', "give a path or a glob from the working folder.")
    ours = [catalog / part for part in ("refusals", "topics", "replies", "catalog.yml", "catalog.yaml")]
    for top in map(Path, found):
        for file in _walked(top) if top.is_dir() else [top]:
            if file.is_file() and not any(map(file.resolve().is_relative_to, ours)):
                yield file


def _walked(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        here = Path(folder)
        # A virtual environment is someone else's code, and a built site is the catalog over again.
        foreign = "pyvenv.cfg" in names or {"catalog.json", "llms-full.txt"} <= set(names)
        if foreign and here != top:
            inner.clear()
            continue
        inner[:] = sorted(name for name in inner if name not in _NOT_SOURCE and not name.startswith("."))
        yield from (here / name for name in sorted(names) if not name.startswith(".") and not name.endswith("~"))


def _source(file: Path, shown: str) -> str:
    """An empty string for a binary file. Codes are mostly ASCII, so a legacy encoding does no harm."""
    with file.open("rb") as stream:
        data = stream.read(8192)
        if "\0" in _decoded(data, shown):
            return ""
        data += stream.read(limits.REPLY_BYTES)
        if stream.read(1):
            raise OSError(0, f"it is larger than {limits.REPLY_BYTES // limits.MIB} MiB")
    return _decoded(data, shown)


def _decoded(data: bytes, shown: str) -> str:
    # The first bytes of a file may end in the middle of a UTF-16 pair.
    for attempt in (data, data[:-2] if b"\0" in data else data.decode("cp1252", "replace").encode()):
        with contextlib.suppress(Problem):
            return decode(attempt, shown)
    return data.decode("utf-8", "replace")


def from_command(argv: Sequence[str], pattern: re.Pattern[str] | None) -> list[FoundCode]:
    """With no `pattern`, the output is a JSON list of codes or of objects with a `code`, or else one code a line."""
    text, name = _COLOUR.sub("", _output(argv)), f"the output of {Path(argv[0]).name}"
    if pattern:
        found = [(code, f"line {line}") for code, line, _ in _matches(pattern, text)]
    elif isinstance(listed := parse_json(text), list):
        found = [(_code_of(item), f"item {number}") for number, item in enumerate(listed, 1)]
    elif isinstance(listed, dict):
        found = []
    else:
        found = [(line.strip(), f"line {number}") for number, line in enumerate(text.split("\n"), 1)]
    if sightings := [FoundCode(code, origin=f"{place} of {name}") for code, place in found if code]:
        return sightings
    raise _none_found(f"{name} holds no code", "make it print one code a line or a JSON list, or give --regex.")


def _code_of(item: Any) -> str:
    code = item.get("code") if isinstance(item, dict) else item
    return to_text(code) if isinstance(code, str | int) else ""


def _output(argv: Sequence[str]) -> str:
    def read(file: IO[bytes]) -> str:
        file.seek(0)
        return _decoded(file.read(limits.REPLY_BYTES), "")

    # Files, and not pipes, which a child that the command leaves behind would hold open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            status = _run(argv, out, err)
            what = f"ended with status {status}" if status else ""
        except subprocess.TimeoutExpired:
            what = f"took more than {COMMAND_SECONDS} seconds"
        except OSError as failure:
            what = f"cannot be run: {failure.strerror}"
        if not what and os.fstat(out.fileno()).st_size > limits.REPLY_BYTES:
            what = f"printed more than {limits.REPLY_BYTES // limits.MIB} MiB"
        if what:
            details = (("stderr", said),) if (said := read(err).strip()) else ()
            fix = "make it list the codes and exit 0. No shell runs it: for a pipe, use `sh -c '…'`."
            raise Problem(error("call_broken", NOWHERE, f"{shlex.quote(argv[0])} {what}", fix, details))
        return read(out)


def _run(argv: Sequence[str], out: IO[bytes], err: IO[bytes]) -> int:
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True) as process:
        try:
            return process.wait(COMMAND_SECONDS)
        finally:
            kill_group(process.pid)


def in_openapi(path: Path) -> tuple[list[FoundCode], list[Finding]]:
    document = openapi.read_document(path)
    sightings = [FoundCode(found.code, found.where, found.operation) for found in openapi.error_codes(document)]
    if not sightings:
        fix = "list them in an enum of the error's `code` or `type`, or give examples of the error responses."
        problem = _none_found("this document names no error code", fix, Location(document.file))
        raise Problem(*problem.findings, *document.warnings)
    return sightings, document.warnings
