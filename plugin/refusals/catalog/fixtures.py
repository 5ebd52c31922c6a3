"""Turns the names in `given` into the fixtures to run, and checks those names."""

from collections.abc import Iterable, Iterator, Mapping

from refusals.catalog.model import Fixture
from refusals.model.diagnostics import Finding, Location, error, suggest_choice


def in_running_order(names: Iterable[str], fixtures: Mapping[str, Fixture]) -> tuple[Fixture, ...]:
    """Return the named fixtures and all that they are `given`, each once and after those that it needs.

    Unknown names and cycles are passed over, because `check_names` and `check_cycles` report them.
    """
    ordered: list[Fixture] = []
    seen: set[str] = set()
    # Each item is a name, and whether all that it needs has been dealt with.
    pending = [(name, False) for name in reversed(list(names))]
    while pending:
        name, is_ready = pending.pop()
        if is_ready:
            ordered.append(fixtures[name])
        elif name in fixtures and name not in seen:
            seen.add(name)
            pending.append((name, True))
            pending += [(needed, False) for needed in reversed(fixtures[name].given)]
    return tuple(ordered)


def check_names(names: Iterable[str], where: Location, fixtures: Mapping[str, Fixture]) -> Iterator[Finding]:
    """Report each name in a `given` that catalog.yml has no fixture for."""
    for name in names:
        if name not in fixtures:
            fix = suggest_choice(name, fixtures, "fixtures")
            if not fixtures:
                fix = f"define it in catalog.yml: `fixtures: {{{name}: {{setup: [...]}}}}`."
            yield error("invalid_value", where.find(name), f'catalog.yml has no fixture "{name}"', fix)


def check_cycles(fixtures: Mapping[str, Fixture]) -> Iterator[Finding]:
    """Report each fixture that is given itself, directly or through others."""
    for name, fixture in fixtures.items():
        if any(needed.name == name for needed in in_running_order(fixture.given, fixtures)):
            message = f'the fixture "{name}" needs itself'
            yield error("invalid_value", fixture.where.at("given"), message, "remove one of the `given` in the cycle.")
