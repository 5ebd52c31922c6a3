"""Takes each passing example of a catalog, makes one thing false at a time, and notes what the verifier says.

Each example first runs once on each of its executors, and the real replies go onto a tape. Then:

- A change that does not alter what is sent runs through the real `ExampleRun` on that tape, for every executor. That is
  a false code, type, status, channel, message, quote, field or advice, and every altered reply. If the run does send a
  call that is not on the tape, it is made again on the real tool.
- A change that alters what is sent runs on the real tool, on the example's cheapest executor. That is `landed` turned
  round where there is a readback, an extra write, a write left out, and skipped steps of a fix.
"""

import enum
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from falsification.changes import Change, Subject
from falsification.entry_changes import entry_changes
from falsification.runs import NotOnTape, Tape, Verdict, run_for_real, run_from_tape
from falsification.survivors import has_a_reason
from falsification.tool_changes import tool_changes
from kit import CASES, ROOT, need
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, Entry
from refusals.refused import ADVICE_MEMBERS
from refusals.run.pool import SessionPool
from refusals.run.preflight import load_checked
from refusals.run.process_state import open_pool
from run.test_cases import PROGRAMS

# The first needs another system. The others start a server that is too slow for so many runs.
_LEFT_OUT = ("windows", "graphql", "s3")
# Django takes seconds to start, so only one example gets the changes that need the real tool.
_ONLY_REAL_RUNS = {"django": "refusal.upload_refused[0] on site"}
# No run can prove these, so they may never be in `checked`.
_ADVICE = set(ADVICE_MEMBERS) - {"landed"}
CATALOGS: dict[str, Path] = {"showcase": ROOT / "catalog"}
for _settings in sorted(CASES.glob("*/catalog.yml")):
    if _settings.parent.name not in _LEFT_OUT:
        CATALOGS[_settings.parent.name] = _settings.parent


class Outcome(enum.StrEnum):
    """What became of a false claim."""

    FAILED = "failed"
    # It was in `checked`, or the entry did not make it, and now it is not in `checked`.
    BECAME_UNCHECKED = "became unchecked"
    # The true claim was unchecked too.
    STAYED_UNCHECKED = "stayed unchecked"
    SURVIVED = "survived"


class Trial(NamedTuple):
    """One change to one subject, and its outcome."""

    subject: Subject
    change: Change
    outcome: Outcome


def falsify(name: str, only_entry: str | None = None, only_claim: str | None = None) -> list[Trial]:
    """Try every change on the catalog that has this name in `CATALOGS`."""
    if name in PROGRAMS:
        need(PROGRAMS[name])
    catalog, _ = load_checked(CATALOGS[name])
    trials = []
    with open_pool(catalog) as pool:
        for subject in _subjects(pool, only_entry):
            for change in (*entry_changes(subject), *tool_changes(subject)):
                if only_claim not in (None, change.claim):
                    continue
                if change.alters_what_is_sent and not _is_worth_a_real_run(name, subject):
                    continue
                verdict = _run_changed(pool, subject, change)
                if change.counts(verdict):
                    trials.append(Trial(subject, change, _outcome(subject, change, verdict)))
    return trials


def unexplained(trials: list[Trial]) -> list[str]:
    """Describe each survivor for which the table has no reason."""
    lines = []
    for subject, change, outcome in trials:
        if outcome is Outcome.SURVIVED and not has_a_reason(subject, change):
            lines.append(f"{subject.name}: `{change.claim}` stays checked after: {change.kind} {change.detail}")
    return lines


def _subjects(pool: SessionPool, only_entry: str | None) -> Iterator[Subject]:
    for entry in pool.catalog.entries.values():
        if entry.name.startswith("bad_") or only_entry not in (None, entry.name):
            continue
        for index, example in enumerate(entry.examples):
            if not example.skip:
                yield from (_taped(pool, entry, index, executor) for executor in example.executor)


def _taped(pool: SessionPool, entry: Entry, index: int, executor: str) -> Subject:
    entry = _with_wording_of_example(entry, index)
    example = entry.examples[index]
    tape = Tape()
    verdict = run_for_real(pool, executor, entry, example, tape=tape)
    subject = Subject(pool.catalog, entry, index, pool.catalog.settings.executors[executor], tape, verdict)
    assert verdict.error is None, f"{subject.name} does not pass: {verdict.error}"
    # Without this control, a tape that made every run fail would look like a perfect verifier.
    assert run_from_tape(tape, entry, example) == verdict, f"{subject.name} gets another verdict from its tape"
    return subject


def _with_wording_of_example(entry: Entry, index: int) -> Entry:
    """Move an example's own `message`, `contains` and `status` to the entry, which is what the changes alter."""
    examples = list(entry.examples)
    example = examples[index]
    keys = {name: position for name, position in example.where.keys.items() if name not in REPLACED_BY_AN_EXAMPLE}
    examples[index] = structs.replace(example, where=structs.replace(example.where, keys=keys))
    return structs.replace(entry.for_example(example), examples=tuple(examples))


def _is_worth_a_real_run(catalog_name: str, subject: Subject) -> bool:
    if catalog_name in _ONLY_REAL_RUNS:
        return subject.name == _ONLY_REAL_RUNS[catalog_name]
    return subject.config is _cheapest_executor(subject)


def _cheapest_executor(subject: Subject) -> ExecutorConfig:
    configs = [subject.catalog.settings.executors[name] for name in subject.example.executor]
    return min(configs, key=lambda config: (config.uses == "mcp" or bool(config.start), config.uses == "http"))


def _run_changed(pool: SessionPool, subject: Subject, change: Change) -> Verdict:
    entry = change.entry or subject.entry
    example = change.example or subject.example
    if not change.alters_what_is_sent:
        try:
            return run_from_tape(subject.tape, entry, example, change.fault, change.refused_if)
        except NotOnTape:
            # An altered reply has changed a saved value, which a later step sends.
            pass
    return run_for_real(pool, subject.config.name, entry, example, change.fault)


def _outcome(subject: Subject, change: Change, verdict: Verdict) -> Outcome:
    if verdict.error:
        return Outcome.FAILED
    if change.claim in verdict.checked or _ADVICE.intersection(verdict.checked):
        return Outcome.SURVIVED
    # A check such as `advice` is no key of the entry, so no change adds it.
    was_claimed = bool(getattr(subject.entry, change.claim, True))
    if was_claimed and change.claim not in subject.verdict.checked:
        return Outcome.STAYED_UNCHECKED
    return Outcome.BECAME_UNCHECKED
