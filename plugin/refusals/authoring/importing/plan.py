"""Drafts an entry for each error that an imported file lists and the catalog lacks."""

import copy
import shlex
from collections import Counter
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from refusals.authoring.drafts.draft import Draft, make_draft
from refusals.authoring.drafts.naming import TakenNames, name_for_code, name_for_words
from refusals.authoring.importing.rows import clean_row, entry_keys
from refusals.catalog import paths
from refusals.catalog.links import names_of
from refusals.catalog.model import NO_EXAMPLE_YET, CatalogModel
from refusals.catalog.user_files import shown_path
from refusals.formats import code_lines, csv_table, markdown_page, openapi, placeholders, protobuf, records
from refusals.formats.code_lists import CodeList, InputFile
from refusals.formats.documents import scalar_text
from refusals.formats.guesses import Undecided, is_one_word, most
from refusals.model.diagnostics import Finding, Location, Problem, error, in_order, warning
from refusals.redaction import Redactor

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_MAX_READINGS = 8
_SAMPLES_SHOWN = 3
_MAX_SAMPLE_LENGTH = 40


class FormatReader(Protocol):
    """The two functions of a reader module in `formats/`. Both may raise `Problem`, and `read` `Undecided`."""

    def recognises(self, file: InputFile) -> bool:
        """Tell whether the file is in this format."""

    def read(self, file: InputFile) -> CodeList:
        """Return the errors that the file lists."""


# The first reader that recognises a file reads it. The last three take any file between them, so add new ones above.
READERS: tuple[FormatReader, ...] = (
    openapi,
    markdown_page,
    protobuf,
    code_lines,
    records,
    csv_table,
)


class ImportPlan(Struct, frozen=True, kw_only=True):
    """What importing a file would do. `already_present` counts the errors that have an entry."""

    drafts: list[Draft]
    already_present: int
    code_source: str
    unused_headings: list[str]
    warnings: list[Finding]


class _ImportedError(Struct, kw_only=True):
    """One distinct error of the file, with the keys of its entry and the name that it would like to have."""

    name: str
    keys: dict[str, Any]
    # Its `type`, unless several codes share that: such a type does not say which of them an entry is.
    unique_type: str | None
    where: Location
    operation: str


def plan_import(catalog: CatalogModel, path: Path, code_at: str | None, redactor: Redactor) -> ImportPlan:
    """Read the file and make its drafts, but write nothing. Raises `Problem`."""
    codes = _read_codes(path, code_at, redactor)
    if not codes.rows:
        fix = "name a file with a row for each code, or an OpenAPI document with 4xx or 5xx responses."
        nothing = error("missing_key", Location(shown_path(path)), "this file lists no errors", fix)
        raise Problem(nothing, *codes.warnings)
    warnings = list(codes.warnings)
    imported = _distinct_errors(codes, redactor, warnings)
    names = TakenNames(catalog)
    missing = _missing_from_catalog(imported, catalog, names)
    for item in missing:
        item.name = names.take_free_name(item.name)
        source = ", ".join(part for part in (scalar_text(path.name), item.operation) if part)
        item.keys["skip"] = f"Imported from {source}. {NO_EXAMPLE_YET}"
    drafts = _make_drafts(catalog, missing, warnings)
    return ImportPlan(
        drafts=drafts,
        already_present=len(imported) - len(missing),
        code_source=codes.code_source,
        unused_headings=codes.unused_headings,
        warnings=in_order(warnings),
    )


def _read_codes(path: Path, code_at: str | None, redactor: Redactor) -> CodeList:
    """Return the errors that a file lists, whatever its format is. Raises `Problem`."""
    file = InputFile(path, code_at)
    if file.suffix in _WORKBOOK_SUFFIXES:
        fix = "save the sheet as CSV UTF-8."
        raise Problem(error("unreadable_file", Location(file.shown), "a workbook is not read", fix))
    try:
        return _read(file)
    except Undecided as doubt:
        readings = _readings(file, doubt.fields, redactor)
        fix = "name a file that lists error codes."
        if readings:
            fix = f"if one of these has the codes, add it: {'; '.join(readings)}."
        raise Problem(error("invalid_value", doubt.where, doubt.message, fix)) from None


def _read(file: InputFile) -> CodeList:
    reader = next(reader for reader in READERS if reader.recognises(file))
    return reader.read(file)


def _readings(file: InputFile, fields: list[str], redactor: Redactor) -> list[str]:
    """Read the file with each field as `--code-at`, and describe those that work. So the advice can be followed."""
    readings = []
    for field in fields[: _MAX_READINGS * 3]:
        trial = copy.copy(file)
        trial.code_at = field
        try:
            rows = _read(trial).rows
        except (Undecided, Problem):
            continue
        codes = list(dict.fromkeys(row.cells["code"] for row in rows if row.cells.get("code")))
        if most(is_one_word, codes) or (codes and len(fields) == 1):
            # Always in quotes, which `shlex` leaves out where it can.
            quoted = shlex.quote(field) if "'" in field else f"'{field}'"
            samples = ", ".join(redactor.prose(code)[:_MAX_SAMPLE_LENGTH] for code in codes[:_SAMPLES_SHOWN])
            more = f" and {len(codes) - _SAMPLES_SHOWN:,} more" if len(codes) > _SAMPLES_SHOWN else ""
            readings.append(f"--code-at {quoted} gives {samples}{more}")
    return readings[:_MAX_READINGS]


def _distinct_errors(codes: CodeList, redactor: Redactor, warnings: list[Finding]) -> list[_ImportedError]:
    """Return an error for each usable row that does not repeat an earlier one."""
    types_and_codes = {(row.cells.get("type"), row.cells.get("code")) for row in codes.rows}
    codes_per_type = Counter(uri for uri, _ in types_and_codes)
    styles = placeholders.styles_in(row.cells.get("message", "") for row in codes.rows)
    names_without_code = TakenNames()
    errors: dict[str, _ImportedError] = {}
    for written in codes.rows:
        row = clean_row(written, redactor)
        keys = entry_keys(row, styles, warnings, is_markdown=codes.is_markdown)
        if keys is None or repr(keys) in errors:
            continue
        name = name_for_code(row.cells.get("name") or keys["code"] or "") or name_for_words(keys["title"]) or "error"
        if keys["code"] is None:
            # A second import can know this error only by its name, so the name must depend on the file alone.
            name = names_without_code.take_free_name(name)
        type_is_unique = codes_per_type[written.cells.get("type")] == 1
        errors[repr(keys)] = _ImportedError(
            name=name,
            keys=keys,
            unique_type=keys.get("type") if type_is_unique else None,
            where=row.where,
            operation=row.cells.get("operation", ""),
        )
    return list(errors.values())


def _missing_from_catalog(
    imported: list[_ImportedError], catalog: CatalogModel, names: TakenNames
) -> list[_ImportedError]:
    """Return the errors that have no entry. One is looked up by its code and its type, or else by its name."""
    identifiers: set[str] = set()
    for entry in catalog.refusals:
        names_of_entry = set(filter(None, names_of(entry)))
        if entry.code is None and entry.is_imported_draft:
            # Its name was made from a description, such as "Not found", and is a real code only by chance.
            names_of_entry.discard(entry.name)
        identifiers |= names_of_entry
    missing = []
    for item in imported:
        code = item.keys["code"]
        if code in identifiers or item.unique_type in identifiers:
            continue
        if code is None and names.owner_of(item.name):
            continue
        missing.append(item)
    return missing


def _make_drafts(catalog: CatalogModel, missing: list[_ImportedError], warnings: list[Finding]) -> list[Draft]:
    """Make the drafts. A `type` under base_url needs a page of its own, and is null if that page is taken."""
    drafts = [make_draft(catalog, item.name, item.keys) for item in missing]
    colliding_files = _files_with_colliding_pages(catalog, drafts)
    for index, item in enumerate(missing):
        if drafts[index].entry.where.file in colliding_files and item.keys.get("type"):
            uri = item.keys["type"]
            # With no key, the site would publish our default type, which this tool does not send.
            item.keys["type"] = None
            message = f'the site has no room for a page at "{uri}", so `type` is null'
            warnings.append(warning("name_collision", item.where, message, "give each error a type of its own."))
            drafts[index] = make_draft(catalog, item.name, item.keys)
    return drafts


def _files_with_colliding_pages(catalog: CatalogModel, drafts: list[Draft]) -> set[str | None]:
    base_url = catalog.settings.base_url
    entries = [draft.entry for draft in drafts]
    # A collision is reported for the later entry, so put those last that can give up a type's page.
    entries.sort(key=lambda entry: bool(paths.type_path(entry, base_url)))
    collisions = paths.check_paths([*catalog.entries.values(), *entries], base_url)
    return {finding.file for finding in collisions}
