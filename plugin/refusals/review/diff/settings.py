"""Compares two versions of catalog.yml. Breaking changes are left to `breaking.py`."""

from collections.abc import Iterator

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogSettings, Fixture
from refusals.model.keys import as_data, declared_keys
from refusals.review.diff.change import SETTINGS, Change, ChangeKind
from refusals.review.diff.comparable import as_one_text, differing, notes_of, parts_of_fixture, plain_text, sorted_json
from refusals.review.diff.markdown import normalized

_WORDING_KEYS = ("title", "summary")
# The keys that are not compared as plain values. Examples inherit `executor`, so it is compared there.
_SPECIAL_KEYS = {*_WORDING_KEYS, "base_url", "executors", "executor", "fixtures", "accept_breaking", "format_version"}


def settings_changes(old: CatalogSettings, new: CatalogSettings) -> Iterator[Change]:
    """Yield the changes to the settings, including those to each executor."""
    for key in _WORDING_KEYS:
        old_text = normalized(getattr(old, key))
        new_text = normalized(getattr(new, key))
        yield from _changed_key(ChangeKind.REWORDED, key, old_text, new_text, new)
    if new.base_url and not old.base_url:
        what = "base_url is set, so refusals have a type URI"
        yield Change(ChangeKind.OTHER, SETTINGS, what, where=new.where.at("base_url"))
    for declared in declared_keys(type(new)):
        if declared.name not in _SPECIAL_KEYS:
            old_text = plain_text(declared.value_in(old))
            new_text = plain_text(declared.value_in(new))
            yield from _changed_key(ChangeKind.OTHER, declared.name, old_text, new_text, new)
    yield from _executor_changes(old, new)
    yield from _fixture_changes(old, new)


def _changed_key(kind: ChangeKind, key: str, old: str, new: str, settings: CatalogSettings) -> Iterator[Change]:
    if old != new:
        yield Change(kind, SETTINGS, key, old=old or None, new=new or None, where=settings.where.at(key))


def _fixture_changes(old: CatalogSettings, new: CatalogSettings) -> Iterator[Change]:
    """A fixture is compared here, and not in each example that is given it."""
    for name, fixture in new.fixtures.items():
        if name in old.fixtures:
            yield from _changes_within_fixture(name, old.fixtures[name], fixture)
        else:
            text = as_one_text(parts_of_fixture(fixture))
            yield Change(ChangeKind.OTHER, SETTINGS, "fixture added", new=text, name=name, where=fixture.where)
    for name in old.fixtures:
        if name not in new.fixtures:
            yield Change(ChangeKind.OTHER, SETTINGS, "fixture removed", name=name, where=new.where.at("fixtures"))


def _changes_within_fixture(name: str, old: Fixture, new: Fixture) -> Iterator[Change]:
    old_parts = parts_of_fixture(old)
    new_parts = parts_of_fixture(new)
    for label in differing(old_parts, new_parts):
        what = f"fixture's {label.what}"
        where = new.where.at(label.key)
        yield Change(ChangeKind.OTHER, SETTINGS, what, old_parts.get(label), new_parts.get(label), name, where)
    old_notes = notes_of(old.setup) or None
    new_notes = notes_of(new.setup) or None
    if old_notes != new_notes:
        yield Change(
            ChangeKind.REWORDED, SETTINGS, "fixture's notes", old_notes, new_notes, name, new.where.at("setup")
        )


def _executor_changes(old: CatalogSettings, new: CatalogSettings) -> Iterator[Change]:
    """Only the names of an executor's keys are shown, because their values may hold secrets."""
    where = new.where.at("executors")
    for name, config in new.executors.items():
        if name not in old.executors:
            yield Change(ChangeKind.OTHER, SETTINGS, "executor added", name=name, where=where)
            continue
        keys = _changed_executor_keys(old.executors[name], config)
        if keys:
            listed = f"{name}: {', '.join(keys)}"
            first_key = config.where.at(keys[0])
            yield Change(ChangeKind.OTHER, SETTINGS, "executor's keys changed", name=listed, where=first_key)
    for name in old.executors:
        if name not in new.executors:
            yield Change(ChangeKind.OTHER, SETTINGS, "executor removed", name=name, where=where)


def _changed_executor_keys(old: ExecutorConfig, new: ExecutorConfig) -> list[str]:
    old_values = _values_as_json(old)
    new_values = _values_as_json(new)
    return [key for key in new_values | old_values if old_values.get(key) != new_values.get(key)]


def _values_as_json(config: ExecutorConfig) -> dict[str, str]:
    return {key: sorted_json(as_data(value)) for key, value in config.all_values.items()}
