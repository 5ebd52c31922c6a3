"""Keeps the catalog's replies/ folder up to date with its entries, and with what the tool really answers."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from refusals import redaction
from refusals.catalog.loader import RECORDINGS_FOLDER
from refusals.catalog.model import CatalogModel, Entry
from refusals.catalog.user_files import shown_path, unwritable
from refusals.judge.comparison import Difference, first_difference, may_reveal_a_secret, shows_a_secret
from refusals.model.diagnostics import Finding, Location, Problem, warning
from refusals.model.results import Exchange, RedactedResult, Report, Result, ResultKey
from refusals.recordings import file_format
from refusals.recordings.digest import Digests
from refusals.recordings.file_format import StoredRun
from refusals.recordings.judged import Contradicted, judge_again, judged_live
from refusals.util.atomic_write import write_atomically

_RECORD_FIX = "run `refusals verify --record`, and commit the result."
_DELETE_FIX = "delete this file."


class Slot(NamedTuple):
    """A run that an entry's recording may hold: one example, on one executor, as it is written now."""

    example_index: int
    executor: str
    digest: str


class Recordings:
    """The recordings of some entries, or of all. The files are read once, when this is made.

    `stored` maps an entry's id to all the runs in its file. `current` has only those that still fit their example.

    A recording may be older than our knowledge that a value in it is a secret. So `redactor` learns from the files, and
    `current` is redacted when it is first used. Make this before a run, and use it afterwards. `stored` is as it was.
    """

    def __init__(
        self,
        catalog: CatalogModel,
        entries: Iterable[Entry] | None = None,
        redactor: redaction.Redactor | None = None,
    ) -> None:
        self.redactor = redactor or redaction.for_catalog(catalog)
        self.stored: dict[str, list[StoredRun]] = {}
        self.catalog = catalog
        self._folder = catalog.folder / RECORDINGS_FOLDER
        self._entries = list(catalog.entries.values() if entries is None else entries)
        self._slots: dict[str, list[Slot]] = {}
        self._unreadable: dict[str, Finding] = {}
        # Why a run with the right digest is not in `current`, by the result that it would be.
        self._rejected: dict[ResultKey, str] = {}
        if self._folder.is_dir():
            for entry in self._entries:
                self._read(entry)
        self._digests = Digests(catalog, {run.digest for runs in self.stored.values() for run in runs})

    def path(self, entry: Entry) -> Path:
        """Return the file for the entry's recording, whether or not it exists."""
        return self._folder / entry.family / f"{entry.name}.json"

    def slots(self, entry: Entry) -> list[Slot]:
        """Return a slot for each executor of each example that is not skipped."""
        if entry.id not in self._slots:
            self._slots[entry.id] = list(self._make_slots(entry))
        return self._slots[entry.id]

    @cached_property
    def current(self) -> dict[ResultKey, RedactedResult]:
        """The recorded results that are of the example as it is written now, and that still show it to be true."""
        results = {}
        for entry in self._entries:
            if entry.id not in self.stored:
                continue
            for slot in self.slots(entry):
                result = self._accepted_result(entry, slot)
                if result is not None:
                    results[result.key] = result
        return results

    def findings(self, live: Iterable[Result] = ()) -> Iterator[Finding]:
        """Report the recordings that are damaged, stale, orphaned, or different from the `live` results."""
        live = list(live)
        for entry in self._entries:
            yield from self._check_file(entry)
        yield from self._report_rejected(live)
        for path in self._orphans():
            message = "this recording belongs to no entry"
            yield warning("recording_orphaned", Location(shown_path(path)), message, _DELETE_FIX)
        for result in live:
            yield from self._check_against(result)

    def differs(self, live: Result) -> bool:
        """Tell whether a live result has a current recording, with replies that differ as far as is known."""
        return self._difference(live) is not None

    def would_store(self, live: Result) -> bool:
        """Tell whether `record` would store the replies of a passed result, as far as is known."""
        entry = self.catalog.entries[live.entry]
        stored = self._stored_run_of(live)
        recorded = self.current.get(live.key)
        return stored is None or _is_news(live, recorded) or self._without_secrets(entry, stored, recorded) != stored

    def record(self, results: Sequence[RedactedResult]) -> int:
        """Store the examples that passed, and mark those that failed. Return how many files changed.

        Stale runs are dropped, except from the file of an entry that has just failed. Raises `Problem`. Hold
        `files.locked` on the catalog's folder from before this object is made, or another run's recordings may be lost.
        """
        from_newer_version = [finding for finding in self._unreadable.values() if finding.severity == "error"]
        if from_newer_version:
            raise Problem(*from_newer_version)
        ids_that_ran = {result.entry for result in results}
        # An example is stored only if it has passed on every executor.
        not_passed = {(result.entry, result.index) for result in results if result.outcome != "passed"}
        passed = {result.key: result for result in results if (result.entry, result.index) not in not_passed}
        failed = {result.key for result in results if result.outcome in ("failed", "broken")}
        # None for a file to delete.
        texts: dict[Path, str | None] = {}
        for entry in self._entries:
            if entry.id in ids_that_ran or not self.slots(entry):
                runs = self._new_runs(entry, passed, failed)
                if runs != self.stored.get(entry.id, []):
                    texts[self.path(entry)] = self._gated_text(entry, runs) if runs else None
        # Only a file that reads as a recording is ours to delete.
        texts |= dict.fromkeys(filter(_is_a_recording, self._orphans()))
        for path, text in texts.items():
            _replace_file(path, text)
        return len(texts)

    def _gated_text(self, entry: Entry, runs: list[StoredRun]) -> str:
        text = file_format.to_text(runs)
        self.redactor.gate(text, f"the recording of {entry.id}", entry.where)
        return text

    def _accepted_result(self, entry: Entry, slot: Slot) -> RedactedResult | None:
        run = self._stored_run(entry, slot)
        if run is None:
            return None
        result = file_format.to_result(run, entry.id, slot.example_index, self.catalog.settings.base_url)
        if run.failed:
            self._rejected[result.key] = "failed the last time that it was recorded"
            return None
        try:
            return self.redactor.result(judge_again(self.catalog, result, run.judged_live))
        except Contradicted as contradiction:
            self._rejected[result.key] = f"has recorded replies that contradict it, in `{contradiction}`"
            return None

    def _report_rejected(self, live: list[Result]) -> Iterator[Finding]:
        # An example that fails now has a diagnostic of its own.
        explained = self.current.keys() | {result.key for result in live if result.outcome != "passed"}
        for key, why in self._rejected.items():
            if key not in explained:
                where = Location(shown_path(self.path(self.catalog.entries[key.entry])))
                yield warning("recording_stale", where, f"an example of {key.entry} {why}", _RECORD_FIX)

    def _read(self, entry: Entry) -> None:
        path = self.path(entry)
        # If its folder cannot be searched, reading the file gives the diagnostic.
        with contextlib.suppress(OSError):
            if not path.exists():
                return
        try:
            self.stored[entry.id] = file_format.read(path)
        except Problem as problem:
            self._unreadable[entry.id] = problem.findings[0]
            return
        for run in self.stored[entry.id]:
            redaction.learn_from_recording(self.redactor, self.catalog, file_format.to_result(run, entry.id, 0, None))

    def _make_slots(self, entry: Entry) -> Iterator[Slot]:
        for index, example in enumerate(entry.examples):
            if not example.skip:
                for executor in example.executor:
                    yield Slot(index, executor, self._digests.of(entry, example, executor))

    def _stored_run(self, entry: Entry, slot: Slot) -> StoredRun | None:
        for run in reversed(self.stored.get(entry.id, [])):
            if run.executor == slot.executor and run.digest == slot.digest:
                return run
        return None

    def _stored_run_of(self, live: Result) -> StoredRun | None:
        entry = self.catalog.entries[live.entry]
        slot = next(slot for slot in self.slots(entry) if slot[:2] == (live.index, live.executor))
        return self._stored_run(entry, slot)

    def _check_file(self, entry: Entry) -> Iterator[Finding]:
        unreadable = self._unreadable.get(entry.id)
        if unreadable:
            if unreadable.severity == "warning" and not self.slots(entry):
                # With no example to run, `--record` would not write it again.
                unreadable = structs.replace(unreadable, fix=_DELETE_FIX)
            yield unreadable
        if entry.id not in self.stored:
            return
        wanted = {(slot.executor, slot.digest) for slot in self.slots(entry)}
        if any((run.executor, run.digest) not in wanted for run in self.stored[entry.id]):
            message = f"{entry.id}, or its executor, has changed since this was recorded"
            yield warning("recording_stale", Location(shown_path(self.path(entry))), message, _RECORD_FIX)

    def _difference(self, live: Result) -> Difference | None:
        recorded = self.current.get(live.key)
        if recorded is None or live.outcome != "passed":
            return None
        return first_difference(recorded, live)

    def _check_against(self, live: Result) -> Iterator[Finding]:
        difference = self._difference(live)
        if difference is None:
            return
        exchange, details = difference
        if exchange and exchange.varies is None:
            details = (*details, ("second run", "failed, so it could not show what varies"))
        fix = f"if the change is meant, {_RECORD_FIX} If a value changes by itself, `save` or `redact` it."
        message = f'"{live.executor}" no longer answers as recorded'
        finding = warning("recording_differs", self._where_sent(live, exchange), message, fix, details)
        stored = self._stored_run_of(live)
        if stored and stored.judged_live is None:
            # Such a recording holds refusals as an older runtime sent them, and an upgrade must not fail `--strict`.
            message += ". An older version of refusals made this recording"
            finding = structs.replace(finding, severity="note", message=message)
        yield finding

    def _where_sent(self, live: Result, exchange: Exchange | None) -> Location:
        """Return the place of the step that got this reply, or else that of its example."""
        example = self.catalog.entries[live.entry].examples[live.index or 0]
        if exchange is None:
            return example.where
        readback = example.readback or self.catalog.settings.executors[live.executor or ""].readback
        steps = {"before": [example.before], "readback": [readback], "after": example.after, "calls": example.calls}
        step = steps[exchange.phase][exchange.step]
        assert step
        return step.where

    def _orphans(self) -> list[Path]:
        """Return the files that belong to no entry. They are looked for only when all entries are."""
        if len(self._entries) < len(self.catalog.entries):
            return []
        owned = {f"{entry.family}/{entry.name}.json" for entry in (*self._entries, *self.catalog.invalid_entries)}
        files = []
        for family in ("refusal", "topic"):
            files += sorted(self._folder.glob(f"{family}/[!.]*.json"))
        return [path for path in files if f"{path.parent.name}/{path.name}" not in owned]

    def _new_runs(
        self, entry: Entry, passed: dict[ResultKey, RedactedResult], failed: set[ResultKey]
    ) -> list[StoredRun]:
        """Return the runs that the entry's file is to hold."""
        old_runs = self.stored.get(entry.id, [])
        # Two examples that differ only in their prose have the same digest, and share one run.
        runs: dict[tuple[str, str], StoredRun] = {}
        has_failed = False
        for slot in self.slots(entry):
            key = ResultKey(entry.id, slot.example_index, slot.executor)
            live = passed.get(key)
            as_stored = self._stored_run(entry, slot)
            old_run = as_stored and self._without_secrets(entry, as_stored, self.current.get(key))
            has_failed = has_failed or key in failed
            if live and self.would_store(live):
                runs[slot.executor, slot.digest] = self._to_stored(live, slot)
            elif live and old_run and live.version != old_run.version:
                runs[slot.executor, slot.digest] = structs.replace(old_run, version=live.version)
            elif old_run and key in failed:
                runs[slot.executor, slot.digest] = structs.replace(old_run, failed=True)
            elif old_run:
                runs.setdefault((slot.executor, slot.digest), old_run)
        new_runs = list(runs.values())
        if has_failed:
            # The failure may come from an edit, and undoing that makes these current again.
            stale_runs = [run for run in old_runs if (run.executor, run.digest) not in runs]
            new_runs += [self._without_secrets(entry, run, None) for run in stale_runs]
            if all(run in old_runs for run in new_runs):
                return old_runs
        return new_runs

    def _without_secrets(self, entry: Entry, run: StoredRun, current: RedactedResult | None) -> StoredRun:
        """Return a stored run with no secret that is known now. `current` is its result, if it has one."""
        base_url = self.catalog.settings.base_url
        result = file_format.to_result(run, entry.id, 0, base_url)
        redacted = self.redactor.result(result)
        if (redacted.exchanges, redacted.saved, redacted.version) == (result.exchanges, result.saved, result.version):
            return run
        if current is not None:
            return self._to_stored(current, Slot(current.index or 0, run.executor, run.digest))
        stored = file_format.to_stored(redacted, run.digest, base_url)
        return structs.replace(run, version=stored.version, saved=stored.saved, replies=stored.replies)

    def _to_stored(self, live: RedactedResult, slot: Slot) -> StoredRun:
        base_url = self.catalog.settings.base_url
        run = file_format.to_stored(live, slot.digest, base_url)
        for reply in run.replies:
            # A place has the names of members, and one may have become known as a secret.
            reply.varies = [place for place in reply.varies if not self.redactor.replacements_in(place)]
        as_read_back = file_format.to_result(run, live.entry, slot.example_index, base_url)
        return structs.replace(run, judged_live=judged_live(self.catalog, as_read_back))


def recorded_report(
    catalog: CatalogModel, entries: Iterable[Entry] | None = None, redactor: redaction.Redactor | None = None
) -> Report:
    """Return the current recordings of `entries`, or of all, as a report. Nothing is run, and it has no findings."""
    return Report(tuple(Recordings(catalog, entries, redactor).current.values()))


def _is_a_recording(path: Path) -> bool:
    try:
        file_format.read(path)
    except Problem:
        return False
    return True


def _replace_file(path: Path, text: str | None) -> None:
    try:
        if text is None:
            path.unlink()
        else:
            write_atomically(path, text.encode())
    except OSError as failure:
        raise unwritable(path, failure) from None


def _has_varying_places(result: Result) -> bool:
    return any(exchange.varies for exchange in result.exchanges)


def _is_news(live: Result, recorded: Result | None) -> bool:
    """Tell whether the live result has other replies than the recording, hides more, or has proven other things."""
    if recorded is None or first_difference(recorded, live) or shows_a_secret(recorded, live):
        return True
    if live.is_read_only != recorded.is_read_only or live.python_forms != recorded.python_forms:
        return True
    if may_reveal_a_secret(live) and not may_reveal_a_secret(recorded):
        return True
    # What varies is stored once.
    if _has_varying_places(live) and not _has_varying_places(recorded):
        return True
    newly_proven = set(live.checked) - set(recorded.checked)
    # A run on one executor alone cannot compare it with the others, which is no reason to forget that they agreed.
    no_longer_proven = set(recorded.checked) - set(live.checked) - {"agreement"}
    return bool(newly_proven or no_longer_proven)
