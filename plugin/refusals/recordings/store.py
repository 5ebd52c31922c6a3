"""Keeps catalog/replies/ in step with the catalog and with what the tool really answers."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from refusals.catalog.model import CatalogModel, Entry
from refusals.diagnostics import Details, Finding, Location, Problem, warning
from refusals.files import shown_path
from refusals.json_values import to_text
from refusals.recordings import file_format
from refusals.recordings.digest import Digests
from refusals.recordings.file_format import StoredRun
from refusals.results import Report, Result

Key = tuple[str, int | None, str | None]
_RECORD = "run `refusals verify --record`, and commit the result."
_DELETE = "delete this file."


def key_of(result: Result) -> Key:
    return result.entry, result.index, result.executor


def recorded_report(catalog: CatalogModel, entries: Iterable[Entry] | None = None) -> Report:
    """The current recordings of `entries`, or of all. Nothing is run, and nothing is reported."""
    return Report(tuple(Recordings(catalog, entries).current.values()))


class Recordings:
    def __init__(self, catalog: CatalogModel, entries: Iterable[Entry] | None = None) -> None:
        self.catalog, self.folder, self.digests = catalog, catalog.folder / "replies", Digests(catalog)
        self.entries = list(catalog.entries.values() if entries is None else entries)
        self.stored: dict[str, list[StoredRun]] = {}
        self._slots: dict[str, list[tuple[int, str, str]]] = {}
        self.unreadable: dict[str, Finding] = {}
        for entry in self.entries if self.folder.is_dir() else ():
            if (path := self.path(entry)).exists():
                try:
                    self.stored[entry.id] = file_format.read(path)
                except Problem as problem:
                    self.unreadable[entry.id] = problem.findings[0]

    def path(self, entry: Entry) -> Path:
        return self.folder / entry.family / f"{entry.name}.json"

    def slots(self, entry: Entry) -> list[tuple[int, str, str]]:
        """The index, executor and digest of each run that the entry's file may hold."""
        if entry.id not in self._slots:
            self._slots[entry.id] = [
                (index, executor, self.digests.of(entry, example, executor))
                for index, example in enumerate(entry.examples)
                for executor in (() if example.skip else example.executor)
            ]
        return self._slots[entry.id]

    @cached_property
    def current(self) -> dict[Key, Result]:
        """The recordings whose digest still holds."""
        found: dict[Key, Result] = {}
        for entry in self.entries:
            if runs := {(run.executor, run.digest): run for run in self.stored.get(entry.id, ())}:
                for index, executor, digest in self.slots(entry):
                    if run := runs.get((executor, digest)):
                        result = file_format.to_result(run, entry.id, index, self.catalog.settings.base_url)
                        found[entry.id, index, executor] = result
        return found

    def findings(self, live: Iterable[Result] = ()) -> Iterator[Finding]:
        """What is damaged, stale, orphaned, or unlike the `live` results."""
        for entry in self.entries:
            if damaged := self.unreadable.get(entry.id):
                yield (
                    damaged
                    if self.slots(entry) or damaged.severity == "error"
                    else structs.replace(damaged, fix=_DELETE)
                )
            stored = {(run.executor, run.digest) for run in self.stored.get(entry.id, ())}
            if stored and not stored <= {(executor, digest) for _, executor, digest in self.slots(entry)}:
                message = f"{entry.id}, or its executor, has changed since this was recorded"
                yield warning("recording_stale", Location(shown_path(self.path(entry))), message, _RECORD)
        for path in self.orphans():
            yield warning(
                "recording_orphaned", Location(shown_path(path)), "this recording belongs to no entry", _DELETE
            )
        for result in live:
            recorded = self.current.get(key_of(result))
            if recorded and result.outcome == "passed" and (details := difference(recorded, result)):
                where = self.catalog.entries[result.entry].examples[result.index or 0].where
                fix = f"if the change is meant, {_RECORD} If a value differs on every run, `save` or `redact` it."
                yield warning(
                    "recording_differs", where, f'"{result.executor}" no longer answers as recorded', fix, details
                )

    def orphans(self) -> list[Path]:
        if len(self.entries) < len(self.catalog.entries):
            return []
        owned = {f"{entry.family}/{entry.name}.json" for entry in (*self.entries, *self.catalog.faulty)}
        files = [path for family in ("refusal", "topic") for path in sorted(self.folder.glob(f"{family}/[!.]*.json"))]
        return [path for path in files if f"{path.parent.name}/{path.name}" not in owned]

    def record(self, results: Iterable[Result]) -> int:
        """Stores the examples that passed, drops what is stale, and counts the changed files. Raises `Problem`."""
        if newer := [finding for finding in self.unreadable.values() if finding.severity == "error"]:
            raise Problem(*newer)
        live = {key_of(result): result for result in results}
        spoilt = {key[:2] for key, result in live.items() if result.outcome != "passed"}
        played = {id for id, _, _ in live}
        passed = {key: result for key, result in live.items() if key[:2] not in spoilt}
        changed = 0
        for entry in self.entries:
            if entry.id in played or not self.slots(entry):
                changed += self._record_entry(entry, passed)
        for path in self.orphans():
            # Only a file that reads as a recording is ours to delete.
            with contextlib.suppress(Problem):
                file_format.read(path)
                path.unlink()
                changed += 1
        return changed

    def _record_entry(self, entry: Entry, passed: dict[Key, Result]) -> bool:
        before = self.stored.get(entry.id, [])
        old = {(run.executor, run.digest): run for run in before}
        runs: dict[tuple[str, str], StoredRun] = {}
        for index, executor, digest in self.slots(entry):
            result, recorded = passed.get((entry.id, index, executor)), self.current.get((entry.id, index, executor))
            if result and (not recorded or difference(recorded, result) or set(result.checked) - set(recorded.checked)):
                runs[executor, digest] = file_format.to_stored(result, digest, self.catalog.settings.base_url)
            elif recorded:
                runs.setdefault((executor, digest), old[executor, digest])
        if list(runs.values()) == before:
            return False
        if runs:
            file_format.write(self.path(entry), list(runs.values()))
        else:
            self.path(entry).unlink()
        return True


def difference(recorded: Result, live: Result) -> Details:
    """The first part of a reply that differs by more than saved values, or nothing."""
    from refusals.recordings.comparison import mask_saved_values  # `guide` reads recordings, and needs no JMESPath.

    def parts(result: Result) -> list[Any]:
        replies = [exchange.reply for exchange in result.exchanges]
        return [part for reply in replies for part in (reply.text, reply.json, reply.headers, f"status {reply.status}")]

    old, new = parts(recorded), parts(live)
    if len(old) != len(new):
        return ("recorded", f"{len(recorded.exchanges)} replies"), ("now", f"{len(live.exchanges)} replies")
    for pair in zip(old, new, strict=True):
        first, second = mask_saved_values(pair, recorded.saved, live.saved) if pair[0] != pair[1] else pair
        if json.dumps(first, sort_keys=True) != json.dumps(second, sort_keys=True):
            return ("recorded", to_text(pair[0])), ("now", to_text(pair[1]))
    return ()
