"""Compares two versions of catalog.yml. Breaking changes are left to `breaking.py`."""

from collections.abc import Iterator

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogSettings
from refusals.diff.change import SETTINGS, Change, ChangeKind
from refusals.diff.comparable import plain_text, sorted_json
from refusals.diff.markdown import normalized
from refusals.keys import as_data, declared_keys

_WORDING_KEYS = ("title", "summary")
# The keys that are not compared as plain values. Examples inherit `executor`, so it is compared there.
_SPECIAL_KEYS = {*_WORDING_KEYS, "base_url", "executors", "executor", "accept_breaking", "format_version"}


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


def _changed_key(kind: ChangeKind, key: str, old: str, new: str, settings: CatalogSettings) -> Iterator[Change]:
    if old != new:
        yield Change(kind, SETTINGS, key, old=old or None, new=new or None, where=settings.where.at(key))


def _executor_changes(old: CatalogSettings, new: CatalogSettings) -> Iterator[Change]:
    """Only the names of an executor's keys are shown, because their values may hold secrets."""
    where = new.where.at("executors")
    for name, config in new.executors.items():
        if name not in old.executors:
            yield Change(ChangeKind.OTHER, SETTINGS, "executor added", name=name, where=where)
            continue
        keys = ", ".join(_changed_executor_keys(old.executors[name], config))
        if keys:
            yield Change(ChangeKind.OTHER, SETTINGS, "executor's keys changed", name=f"{name}: {keys}", where=where)
    for name in old.executors:
        if name not in new.executors:
            yield Change(ChangeKind.OTHER, SETTINGS, "executor removed", name=name, where=where)


def _changed_executor_keys(old: ExecutorConfig, new: ExecutorConfig) -> list[str]:
    old_values = _values_as_json(old)
    new_values = _values_as_json(new)
    return [key for key in new_values | old_values if old_values.get(key) != new_values.get(key)]


def _values_as_json(config: ExecutorConfig) -> dict[str, str]:
    values = {declared.name: declared.value_in(config) for declared in declared_keys(type(config))}
    values |= config.own
    return {key: sorted_json(as_data(value)) for key, value in values.items()}
