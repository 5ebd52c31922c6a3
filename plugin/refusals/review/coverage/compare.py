"""Compares the codes that a tool can send with those in the catalog, both ways."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Refusal
from refusals.model.diagnostics import Details, Finding, Location, error, nearest, warning
from refusals.recordings.store import Recordings
from refusals.review.coverage.sources import FoundCode

_MAX_OTHER_PLACES = 10
# Each suggestion compares a code with every entry, which is slow.
_MAX_SUGGESTIONS = 50


class Coverage(Struct, frozen=True):
    """The result of a comparison. `codes` maps each code that was found to the ids of the entries that document it."""

    codes: dict[str, list[str]]
    findings: list[Finding]

    @property
    def documented(self) -> int:
        """How many of the codes have an entry."""
        return sum(1 for ids in self.codes.values() if ids)


class _EntryLookup:
    """Finds the refusals that document a code."""

    def __init__(self, catalog: CatalogModel) -> None:
        # By what a reply holds: the code or the type URI.
        self.by_code: dict[str, list[Refusal]] = {}
        # By what `catalog.refuse()` takes: a name, an alias or an id.
        self.by_name: dict[str, Refusal] = {}
        for entry in catalog.refusals:
            for code in {entry.code, entry.type_uri}:
                if code:
                    self.by_code.setdefault(code, []).append(entry)
            for name in (entry.name, *entry.aliases):
                self.by_name[name] = entry
                self.by_name[f"refusal.{name}"] = entry

    def entries_for(self, code: str, places: Sequence[FoundCode]) -> list[Refusal]:
        if code in self.by_code:
            return self.by_code[code]
        if code in self.by_name and any(place.in_source for place in places):
            return [self.by_name[code]]
        return []


class _IgnoreList:
    """The patterns to ignore, each with its place. It remembers which of them have matched a code."""

    def __init__(self, patterns: Mapping[str, Location]) -> None:
        self.patterns = patterns
        self.used: set[str] = set()

    def covers(self, code: str) -> bool:
        matching = [pattern for pattern in self.patterns if code == pattern or fnmatchcase(code, pattern)]
        self.used.update(matching)
        return bool(matching)

    def unused_warnings(self) -> Iterator[Finding]:
        for pattern, where in self.patterns.items():
            if pattern not in self.used:
                name = "`ignore`" if where.file else "--ignore"
                yield warning("unused_ignore", where, f'{name} "{pattern}" matches no code', "remove it.")


def measure_coverage(catalog: CatalogModel, found: Sequence[FoundCode], ignore: Mapping[str, Location]) -> Coverage:
    """Report each code that has no entry, and each entry whose code was not found.

    `ignore` holds codes, or patterns with *, that are left out both ways.
    """
    lookup = _EntryLookup(catalog)
    ignore_list = _IgnoreList(ignore)
    codes: dict[str, list[str]] = {}
    findings: list[Finding] = []
    for code, places in _group_by_code(found).items():
        if ignore_list.covers(code):
            continue
        entries = lookup.entries_for(code, places)
        codes[code] = [entry.id for entry in entries]
        mistakes = [mistake for place in places for mistake in place.mistakes]
        findings += mistakes
        if not entries and not mistakes:
            suggestions = nearest(code, lookup.by_code) if len(findings) < _MAX_SUGGESTIONS else []
            findings.append(_undocumented_code(code, places, suggestions))
        elif entries and all(entry.retired for entry in entries):
            message = f'{entries[0].id} is retired, and the tool still has its code "{code}"'
            fix = "remove the code from the tool, or `retired` from the entry."
            findings.append(warning("retired_code", places[0].where, message, fix, _details(places)))
    findings += _codes_not_found(catalog, codes, ignore_list)
    findings += ignore_list.unused_warnings()
    return Coverage(codes, findings)


def _group_by_code(found: Sequence[FoundCode]) -> dict[str, list[FoundCode]]:
    places: dict[str, list[FoundCode]] = {}
    for place in found:
        places.setdefault(place.code, []).append(place)
    return places


def _undocumented_code(code: str, places: Sequence[FoundCode], suggestions: list[str]) -> Finding:
    fix = "write an entry with this `code`, or leave it out with --ignore or `coverage.ignore`."
    if suggestions:
        fix = f'did you mean "{suggestions[0]}"? If not, {fix}'
    return error("undocumented_code", places[0].where, f'no entry has the code "{code}"', fix, _details(places))


def _codes_not_found(catalog: CatalogModel, codes: dict[str, list[str]], ignore_list: _IgnoreList) -> Iterator[Finding]:
    found_ids = set()
    for ids in codes.values():
        found_ids.update(ids)
    for entry in catalog.refusals:
        if entry.code is None or entry.retired or entry.id in found_ids or ignore_list.covers(entry.code):
            continue
        key = "code" if "code" in entry.where.keys else "title"
        fix = "if the tool no longer emits it, mark the entry as `retired`. Otherwise widen the search."
        yield warning("code_not_found", entry.where.at(key), f'the tool shows no sign of the code "{entry.code}"', fix)


def _details(places: Sequence[FoundCode]) -> Details:
    """A diagnostic points to the first place. Its details list the others."""
    first, *others = places
    lines = [_describe_place(place) for place in others[:_MAX_OTHER_PLACES]]
    if len(others) > _MAX_OTHER_PLACES:
        lines.append(f"and {len(others) - _MAX_OTHER_PLACES:,} more")
    details = []
    if first.origin:
        details.append(("in", first.origin))
    if lines:
        details.append(("also", "\n".join(lines)))
    return tuple(details)


def _describe_place(place: FoundCode) -> str:
    if place.where.file:
        return f"{place.where.file}:{place.where.line}"
    return place.origin


class ProofCounts(NamedTuple):
    """The documented codes, by the best that is known of each. Nothing is run, so only a recording shows a pass."""

    verified: int
    not_recorded: int
    only_listed: int


def count_by_proof(catalog: CatalogModel, codes: dict[str, list[str]]) -> ProofCounts:
    """Count the codes that have an entry. `codes` maps each code to the ids of its entries."""
    recorded_ids = {result.entry for result in Recordings(catalog).current.values()}
    verified = 0
    not_recorded = 0
    only_listed = 0
    for ids in codes.values():
        if not recorded_ids.isdisjoint(ids):
            verified += 1
        elif any(not example.skip for id in ids for example in catalog.entries[id].examples):
            not_recorded += 1
        elif ids:
            only_listed += 1
    return ProofCounts(verified, not_recorded, only_listed)
