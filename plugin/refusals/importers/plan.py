"""Turns an OpenAPI document or a list of codes into drafts, for the errors that the catalog lacks."""

import re
import unicodedata
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from typing import Any

from msgspec import Struct

from refusals import redaction
from refusals.catalog import messages, paths, prose
from refusals.catalog.links import names_of
from refusals.catalog.model import CatalogModel
from refusals.diagnostics import Finding, Location, Problem, error, in_order, warning
from refusals.drafts.draft import Draft, make_draft
from refusals.drafts.naming import Names, name_for_code, name_for_words, title_for_name
from refusals.files import read_text, shown_path
from refusals.formats import openapi
from refusals.formats.code_lists import CodeList, CodeRow, read_records, read_table
from refusals.formats.documents import LARGEST, Document, as_words
from refusals.formats.error_bodies import is_uri

_LONGEST_TITLE = 100
_STATUS = re.compile(r"(?i)(?:HTTP )?([1-5][0-9][0-9])(?:[.,]0+)?(?:[ :(-]\D*)?")
_NOISE = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0b-\x1f\x7f]")
_NO_VALUE = ("", "-", "n/a", "na", "none", "null", "#n/a", "\u2013", "\u2014")


class Import(Struct):
    """`known` counts the errors that the catalog has already; `unused` names the columns that were not read."""

    drafts: list[Draft] = []
    known: int = 0
    unused: list[str] = []
    findings: list[Finding] = []


def plan_import(catalog: CatalogModel, path: Path) -> Import:
    """Writes nothing. Raises `Problem`."""
    listing = _read(path)
    if not listing.rows:
        fix = "name a file with a row for each code, or an OpenAPI document with 4xx or 5xx responses."
        nothing = error("missing_key", Location(shown_path(path)), "this file lists no errors", fix)
        raise Problem(nothing, *listing.warnings)
    plan = Import(unused=listing.unused, findings=listing.warnings)
    old, names, uncoded, redactor = Names(catalog), Names(catalog), Names(), redaction.for_catalog(catalog)
    present = {name for entry in catalog.refusals for name in names_of(entry) if name}
    planned: list[tuple[str, dict[str, Any], Location]] = []
    seen: set[str] = set()
    # A type that several codes share does not say which of them an entry is.
    types = Counter(uri for uri, _ in {(row.cells.get("type"), row.cells.get("code")) for row in listing.rows})
    for row in listing.rows:
        cells = {key: _NOISE.sub("", text).strip() for key, text in redactor.data(row.cells).items()}
        if not (keys := _keys(cells, row.where, plan.findings)) or repr(keys) in seen:
            continue
        seen.add(repr(keys))
        wish = name_for_code(cells.get("name") or keys["code"] or "") or name_for_words(keys["title"]) or "error"
        if keys["code"] is None:
            # Its name is all that a second import can know it by.
            uncoded.take(wish := uncoded.free(wish))
        own_type = keys.get("type") if types[row.cells.get("type")] == 1 else None
        if present & {keys["code"], own_type} or (keys["code"] is None and old.owner(wish)):
            plan.known += 1
            continue
        names.take(name := names.free(wish))
        source = ", ".join(filter(None, (as_words(path.name), cells.get("operation"))))
        planned.append((name, keys | {"skip": f"Imported from {source}. It has no example yet."}, row.where))
    plan.drafts = _drafts(catalog, planned, plan.findings)
    plan.findings = in_order(map(redactor.finding, plan.findings))
    return plan


def _read(path: Path) -> CodeList:
    file, suffix = shown_path(path), path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise Problem(
            error("unreadable_file", Location(file), "a workbook is not read", "save the sheet as CSV UTF-8.")
        )
    text = read_text(path, file, LARGEST)
    structured = re.match(r"\s*[{\[]", text) or re.search(r"(?m)^(openapi|swagger):", text)
    if suffix in (".csv", ".tsv") or not (structured or suffix in (".json", ".yml", ".yaml")):
        return read_table(text, file)
    document = Document(path, text)
    if not openapi.is_openapi(document):
        return read_records(document)
    return CodeList([*map(_row, openapi.declared_errors(document))], warnings=document.warnings)


def _row(found: openapi.ErrorCode) -> CodeRow:
    cells = {key: as_words(getattr(found, key)) for key in ("code", "status", "title", "message", "type", "operation")}
    if not found.code and not found.title:
        cells["title"] = next((status.phrase for status in HTTPStatus if status == found.status), "Error")
    return CodeRow({key: text for key, text in cells.items() if text} | {"code": found.code}, found.where)


def _keys(cells: dict[str, str], where: Location, findings: list[Finding]) -> dict[str, Any] | None:
    def left_out(message: str, fix: str) -> None:
        findings.append(warning("invalid_value", where, message, fix))

    if "code" not in cells:
        left_out("this row has no code, so it is left out", "give it a code, or write its entry with `refusals new`.")
        return None
    cells = {key: text for key, text in cells.items() if key == "code" or text.lower() not in _NO_VALUE}
    code, message, title = cells["code"], cells.get("message", ""), cells.get("title", "")
    keys: dict[str, Any] = {"code": code or None} | {key: cells[key] for key in ("why", "fix", "since") if key in cells}
    if len(title) > _LONGEST_TITLE or "\n\n" in title:
        keys.setdefault("why", title)
        title = re.split(r"(?<=\w\w)\.\s|\n\n", title)[0].strip()
        title = title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    keys["title"] = " ".join(title.removesuffix(".").split()) or title_for_name(name_for_code(code) or code) or "Error"
    if status := _STATUS.fullmatch(unicodedata.normalize("NFKC", cells.get("status", ""))):
        keys["status"] = int(status[1])
    elif "status" in cells:
        left_out(f'"{cells["status"]}" is not one HTTP status, so it is left out', "set `status` in the draft.")
    if any(map(str.isalnum, "".join(messages.split(message)[0]))):
        keys["message"] = message
    elif message:
        left_out("this message has no literal words, so it is left out", "set `message` in the draft.")
    if is_uri(cells.get("type", "")):
        keys["type"] = cells["type"]
    if tags := tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[,;]", cells.get("tags", "")))))):
        keys["tags"] = tags
    return keys | {key: _unlinked(keys[key]) for key in ("why", "fix") if key in keys}


def _unlinked(markdown: str) -> str:
    """A relative link led somewhere on another site, and would dangle on ours. A space makes it text."""
    marked = prose.rewrite_links(markdown, lambda to: to if re.match("https?://|mailto:", to) else f"\0{to}")
    return re.sub(r"\]([(:]\s*<?)\0", r"] \1", marked)


def _drafts(
    catalog: CatalogModel, planned: list[tuple[str, dict[str, Any], Location]], findings: list[Finding]
) -> list[Draft]:
    """A `type` under base_url asks for a page of its own, which may have no room."""
    base_url = catalog.settings.base_url
    drafts = [make_draft(catalog, name, keys) for name, keys, _ in planned]
    # Those without such a page go first, so that a clash is laid at the door of a type.
    entries = sorted((draft.entry for draft in drafts), key=lambda entry: bool(paths.type_path(entry, base_url)))
    clashing = {finding.file for finding in paths.check_paths([*catalog.entries.values(), *entries], base_url)}
    for index, (name, keys, where) in enumerate(planned):
        if drafts[index].entry.where.file in clashing and (uri := keys.pop("type", None)):
            message = f'the site has no room for a page at "{uri}", so `type` is left out'
            findings.append(warning("name_collision", where, message, "give each error a type of its own."))
            drafts[index] = make_draft(catalog, name, keys)
    return drafts
