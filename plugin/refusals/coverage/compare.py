"""Compares the codes that a tool can emit with those in the catalog, both ways."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Refusal
from refusals.coverage.sources import FoundCode
from refusals.diagnostics import NOWHERE, Details, Finding, error, nearest, warning

_PLACES_SHOWN = 10
# Each suggestion compares a code with every entry.
_MOST_SUGGESTIONS = 50


class Coverage(Struct, frozen=True):
    """`codes` maps each code that was found to the ids of the entries that document it."""

    codes: dict[str, list[str]]
    findings: list[Finding]


def cover(catalog: CatalogModel, sightings: Sequence[FoundCode], ignore: Sequence[str] = ()) -> Coverage:
    """`ignore` holds codes, or patterns with *, that are left out both ways."""

    def ignoring(code: str) -> list[str]:
        return [pattern for pattern in ignore if code == pattern or fnmatchcase(code, pattern)]

    on_wire, in_source = _indexes(catalog)
    seen: dict[str, list[FoundCode]] = {}
    for sighting in sightings:
        seen.setdefault(sighting.code, []).append(sighting)
    codes: dict[str, list[str]] = {}
    findings: list[Finding] = []
    used = {pattern for code in seen for pattern in ignoring(code)}
    for code, places in seen.items():
        if ignoring(code):
            continue
        named = in_source.get(code, []) if any(place.in_source for place in places) else []
        entries = on_wire.get(code) or named
        codes[code] = [entry.id for entry in entries]
        if not entries:
            likely = nearest(code, on_wire) if len(findings) < _MOST_SUGGESTIONS else []
            fix = "".join(f'did you mean "{match}"? If not, ' for match in likely)
            fix += "write an entry with this `code`, or leave it out with --ignore."
            findings.append(
                error("undocumented_code", places[0].where, f'no entry has the code "{code}"', fix, _at(places))
            )
        elif all(entry.retired for entry in entries):
            message = f'{entries[0].id} is retired, and the tool still has its code "{code}"'
            fix = "remove the code from the tool, or `retired` from the entry."
            findings.append(warning("retired_code", places[0].where, message, fix, _at(places)))
    found = {id for ids in codes.values() for id in ids}
    for entry in catalog.refusals:
        if entry.code is None or entry.retired or entry.id in found:
            continue
        if patterns := ignoring(entry.code):
            used.update(patterns)
        else:
            where = entry.where.at("code" if "code" in entry.where.keys else "title")
            fix = "if the tool no longer emits it, mark the entry as `retired`. Otherwise widen the search."
            findings.append(warning("code_not_found", where, f'the tool shows no sign of the code "{entry.code}"', fix))
    for pattern in (pattern for pattern in ignore if pattern not in used):
        findings.append(warning("unused_ignore", NOWHERE, f'--ignore "{pattern}" matches no code', "remove it."))
    return Coverage(codes, findings)


def _indexes(catalog: CatalogModel) -> tuple[dict[str, list[Refusal]], dict[str, list[Refusal]]]:
    """Entries by what the wire says, and by what `catalog.refuse()` takes."""
    on_wire: dict[str, list[Refusal]] = {}
    in_source: dict[str, list[Refusal]] = {}
    for entry in catalog.refusals:
        for word in {entry.code, entry.type_uri}:
            if word:
                on_wire.setdefault(word, []).append(entry)
        for name in (entry.name, *entry.aliases):
            in_source[name] = in_source[f"refusal.{name}"] = [entry]
    return on_wire, in_source


def _at(places: Sequence[FoundCode]) -> Details:
    def lines() -> Iterator[str]:
        for place in places[1 : _PLACES_SHOWN + 1]:
            yield f"{place.where.file}:{place.where.line}" if place.where.file else place.origin
        if (more := len(places) - _PLACES_SHOWN - 1) > 0:
            yield f"and {more:,} more"

    return tuple((label, text) for label, text in (("in", places[0].origin), ("also", "\n".join(lines()))) if text)
