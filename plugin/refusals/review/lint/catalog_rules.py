"""The lint rules that read several entries at once, or catalog.yml."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Refusal
from refusals.catalog.user_files import matching_files
from refusals.model.diagnostics import Finding, warning
from refusals.review.lint.shell import check_command, check_steps


def shared_code(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of a refusal that has the same code as another, with no words and no status to tell them apart."""
    by_code: dict[str, list[Refusal]] = {}
    for entry in catalog.refusals:
        if entry.code is not None and not entry.retired:
            by_code.setdefault(entry.code, []).append(entry)
    for code, entries in by_code.items():
        for entry, other in _ambiguous_pairs(entries):
            key = "code" if "code" in entry.where.keys else "title"
            message = f'{other.id} has the code "{code}" too, and no words tell this one from it'
            fix = "give this entry a `message` or `contains` of its own, or merge the two."
            yield warning("shared_code", entry.where.at(key), message, fix)


def _ambiguous_pairs(entries: list[Refusal]) -> Iterator[tuple[Refusal, Refusal]]:
    """Yield each entry with the first other one whose replies would match it too."""
    demands = {entry.id: _demands(entry) for entry in entries}
    for entry in entries:
        for other in entries:
            pairs = itertools.product(demands[entry.id], demands[other.id])
            if other is not entry and any(ours.is_met_by(theirs) for ours, theirs in pairs):
                yield entry, other
                break


class _Demand(NamedTuple):
    """What a reply must have to match one example of an entry."""

    words: set[object]
    status: int | None

    def is_met_by(self, other: "_Demand") -> bool:
        differ_in_status = self.status and other.status and self.status != other.status
        return self.words <= other.words and not differ_in_status


def _demands(entry: Refusal) -> list[_Demand]:
    variants = [entry.for_example(example) for example in entry.examples] or [entry]
    return [_Demand(_required_words(variant), variant.status) for variant in variants]


def _required_words(entry: Refusal) -> set[object]:
    """Return what a reply must hold to match this entry. The names of placeholders are not in a reply."""
    words: set[object] = set(entry.contains)
    if entry.message:
        fixed_parts = messages.split(entry.message)[0]
        words.add(fixed_parts)
    for name, template in entry.headers.items():
        words.add((name.lower(), messages.split(template)[0]))
    return words


def unmatched_source(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of a glob in an executor's `sources` that matches no file."""
    for config in catalog.settings.executors.values():
        for pattern in config.sources:
            if not any(matching_files(pattern, catalog.folder)):
                fix = "write it from the catalog's folder and with no variables, such as ../src/**/*.py."
                where = config.where.at("sources").find(pattern)
                yield warning("unmatched_source", where, f'"{pattern}" matches no file', fix)


def shell_operator_in_settings(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of `|`, `&&` and the like in the commands of an executor or a fixture."""
    for fixture in catalog.settings.fixtures.values():
        yield from check_steps(fixture.setup)
    for config in catalog.settings.executors.values():
        yield from check_steps(config.steps)
        yield from check_command(config.start, config.where.at("start"))
        yield from check_steps(config.service_steps)
        for service in config.services:
            yield from check_command(service.start, service.where.at("start"))
        yield from check_command(config.server_command, config.where.at("command"))
