"""Finds the codes that a tool can send: in its source, in a command's output, or in its OpenAPI document."""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from refusals.catalog.loader import CATALOG_PARTS
from refusals.catalog.user_files import decode, shown_path
from refusals.executors.runner import run_process
from refusals.formats import openapi
from refusals.formats.documents import Document
from refusals.model import limits
from refusals.model.diagnostics import NOWHERE, Details, Finding, Location, Problem, error, warning
from refusals.runtime.generate.module_file import is_generated
from refusals.util.json_values import parse_json, to_text
from refusals.util.terminal_text import plain_text

COMMAND_SECONDS = 120
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")
# A file counts as binary if these first bytes hold a null character.
_SAMPLE_BYTES = 8192


class FoundCode(Struct, frozen=True):
    """One place where the tool has a code."""

    code: str
    where: Location = NOWHERE
    # The place in words, such as a line of a command's output or an operation of the API.
    origin: str = ""
    # In source code, an entry's name may stand for its code.
    in_source: bool = False
    # What is wrong with the name or the values of a call at this place.
    mistakes: tuple[Finding, ...] = ()


class CodeSearch(NamedTuple):
    """The codes that one search found, and its warnings."""

    codes: list[FoundCode]
    warnings: list[Finding]


class _RegexMatch(NamedTuple):
    code: str
    line: int
    column: int


def in_sources(paths: Sequence[str], pattern: re.Pattern[str], catalog_folder: Path) -> CodeSearch:
    """Search files, folders and globs with a regex. Raises `Problem` if it finds no code."""
    files = distinct_files(paths, catalog_folder)
    codes = []
    warnings: list[Finding] = []
    for file, text in read_each(files, warnings):
        # A generated module repeats the catalog.
        if is_generated(text):
            continue
        shown = shown_path(file)
        for match in _matches(pattern, text):
            where = Location(shown, text, match.line, match.column, width=len(match.code))
            codes.append(FoundCode(match.code, where, in_source=True))
    if not codes:
        searched = "the one file" if len(files) == 1 else f"{len(files):,} files"
        fix = "check the paths, and the regex and its quotes."
        raise Problem(_no_codes(f"the regex finds no code in {searched}", fix))
    return CodeSearch(codes, warnings)


def read_each(files: Sequence[Path], warnings: list[Finding]) -> Iterator[tuple[Path, str]]:
    """Yield each file with its text. For a file that cannot be read, add to `warnings`."""
    for file in files:
        try:
            yield file, _read_source(file)
        except OSError as failure:
            warnings.append(left_out(Location(shown_path(file)), failure.strerror))


def left_out(where: Location, why: str | None) -> Finding:
    """Make the warning for a source file that could not be searched."""
    message = f"cannot read this file, so its codes are left out: {why}"
    return warning("unreadable_file", where, message, "check it, or name other paths.")


def distinct_files(paths: Sequence[str], catalog_folder: Path) -> list[Path]:
    """Return each source file that these paths and globs name, once. Raises `Problem` if one names nothing."""
    # The catalog's own files name every code.
    catalog_parts = [catalog_folder.resolve() / name for name in CATALOG_PARTS]
    by_real_path = {}
    for path in paths:
        matches = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
        if not matches:
            fix = "give a path or a glob from the working folder, or in catalog.yml from the catalog's folder."
            raise Problem(_no_codes(f'no file or folder matches "{path}"', fix))
        for match in matches:
            for file in filter(Path.is_file, _walk(Path(match))):
                real_path = file.resolve()
                if not any(real_path.is_relative_to(part) for part in catalog_parts):
                    by_real_path[real_path] = file
    return list(by_real_path.values())


def _walk(top: Path) -> Iterator[Path]:
    if not top.is_dir():
        yield top
        return
    for folder, subfolders, names in os.walk(top):
        if Path(folder) != top and _holds_no_source(names):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS and not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and not name.endswith("~"):
                yield Path(folder, name)


def _holds_no_source(file_names: list[str]) -> bool:
    """A virtual environment holds other people's code, and a built site repeats the catalog."""
    is_virtual_environment = "pyvenv.cfg" in file_names
    is_built_site = "catalog.json" in file_names and "llms-full.txt" in file_names
    return is_virtual_environment or is_built_site


def _read_source(file: Path) -> str:
    """Return a file's text, or an empty string for a binary file. Raises `OSError`."""
    with file.open("rb") as stream:
        data = stream.read(_SAMPLE_BYTES)
        # The sample may end in the middle of a UTF-16 pair.
        if "\0" in _text_of(data) and "\0" in _text_of(data[:-2]):
            return ""
        data += stream.read(limits.REPLY_BYTES)
        if stream.read(1):
            raise OSError(0, f"it is larger than {limits.REPLY_BYTES // limits.MIB} MiB")
    return _text_of(data)


def _text_of(data: bytes) -> str:
    """Decode as we do a catalog's file. Codes are mostly ASCII, so a file in a legacy encoding is searched too."""
    try:
        return decode(data, "")
    except Problem:
        return data.decode("utf-8", "replace").replace("\r\n", "\n")


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[_RegexMatch]:
    line = 1
    previous_start = 0
    for found in pattern.finditer(text):
        group = _code_group(found)
        if group is None:
            continue
        start = found.start(group)
        line += text.count("\n", previous_start, start)
        # A group inside a lookbehind may start before the previous code does.
        line -= text.count("\n", start, previous_start)
        previous_start = start
        column = start - text.rfind("\n", 0, start)
        yield _RegexMatch(found[group], line, column)


def _code_group(found: re.Match[str]) -> int | None:
    """The code is the first group that is not empty. If the regex has no groups, it is the whole match."""
    groups = range(1, found.re.groups + 1) or [0]
    for group in groups:
        if found[group]:
            return group
    return None


def from_command(argv: Sequence[str], pattern: re.Pattern[str] | None, cwd: Path) -> CodeSearch:
    """Run a command that prints the codes. Raises `Problem` if it fails or prints none.

    With no `pattern`, the output is a JSON list of codes or of objects with a `code`, or else one code on each line.
    """
    output = plain_text(_run_command(argv, cwd))
    name = f"the output of {Path(argv[0]).name}"
    codes = []
    for code, place in _codes_in_output(output, pattern):
        if code:
            codes.append(FoundCode(code, origin=f"{place} of {name}"))
    if not codes:
        fix = "make it print one code a line or a JSON list, or give a regex."
        raise Problem(_no_codes(f"{name} holds no code", fix))
    return CodeSearch(codes, [])


def _codes_in_output(output: str, pattern: re.Pattern[str] | None) -> Iterator[tuple[str, str]]:
    """Yield each code, which may be empty, with its place in words."""
    if pattern:
        for match in _matches(pattern, output):
            yield match.code, f"line {match.line}"
        return
    data = parse_json(output)
    if isinstance(data, list):
        for number, item in enumerate(data, 1):
            yield _code_of_item(item), f"item {number}"
    elif not isinstance(data, dict):
        for number, line in enumerate(output.split("\n"), 1):
            yield line.strip(), f"line {number}"


def _code_of_item(item: Any) -> str:
    if isinstance(item, dict):
        item = item.get("code")
    if isinstance(item, str | int):
        return to_text(item)
    return ""


def _run_command(argv: Sequence[str], cwd: Path) -> str:
    try:
        done = run_process(argv, timeout=COMMAND_SECONDS, cwd=cwd)
    except OSError as failure:
        raise _command_failed(argv, f"cannot be run: {failure.strerror}", b"") from None
    if done.timed_out:
        raise _command_failed(argv, f"took more than {COMMAND_SECONDS} seconds", done.stderr)
    if done.too_large:
        raise _command_failed(argv, f"printed more than {limits.REPLY_BYTES // limits.MIB} MiB", done.stderr)
    if done.status != 0:
        raise _command_failed(argv, f"ended with status {done.status}", done.stderr)
    return _text_of(done.stdout)


def _command_failed(argv: Sequence[str], how: str, stderr: bytes) -> Problem:
    details: Details = ()
    stderr_text = _text_of(stderr).strip()
    if stderr_text:
        details = (("stderr", stderr_text),)
    fix = "make it list the codes and exit 0. No shell runs it: for a pipe, use `sh -c '…'`."
    return Problem(error("call_broken", NOWHERE, f"{shlex.quote(argv[0])} {how}", fix, details))


def in_openapi(path: Path) -> CodeSearch:
    """Read the codes of the error responses in an OpenAPI document. Raises `Problem` if it has none."""
    document = openapi.read_document(path)
    search = in_document(document)
    if not search.codes:
        fix = "list them in an enum of the error's `code` or `type`, or give examples of the error responses."
        raise Problem(_no_codes("this document names no error code", fix, Location(document.file)), *document.warnings)
    return search


def in_document(document: Document) -> CodeSearch:
    """Return the codes of the error responses in an OpenAPI document, which may have none."""
    codes = [FoundCode(found.code, found.where, origin=found.operation) for found in openapi.error_codes(document)]
    return CodeSearch(codes, document.warnings)


def _no_codes(message: str, fix: str, where: Location = NOWHERE) -> Finding:
    """A search that finds nothing is an error, because it would otherwise look like full coverage."""
    return error("no_codes", where, message, fix)
