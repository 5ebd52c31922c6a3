"""Works out what a page may claim about an example, which is never more than was checked."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from refusals.catalog.model import Entry, Example, Refusal
from refusals.catalog.operations import only_reads
from refusals.judge.claims import DESCRIPTIONS, claims_of
from refusals.model.results import Result

VerificationOutcome = Literal["passed", "failed", "broken", "skipped", "unverified"]
# Chooses the colour: the end of a CSS class such as `rf-passed`.
ProofStyle = Literal["passed", "failed", "unverified"]

# The page that says how examples are run, and what that shows. No entry's name starts with a dash, so it is free.
ABOUT_PATH = "refusal/-/examples"

_WORST_FIRST: tuple[VerificationOutcome, ...] = ("failed", "broken", "skipped")


class VerificationSummary(Struct, frozen=True):
    """The results of one example on all its executors, taken together."""

    outcome: VerificationOutcome
    passed_on: tuple[str, ...] = ()
    not_passed_on: tuple[str, ...] = ()
    # The name of each check, with the executors that made it.
    checked: dict[str, tuple[str, ...]] = {}
    unchecked: tuple[str, ...] = ()
    # The tool's version, for each executor in `passed_on` that has one.
    versions: dict[str, str] = {}
    recorded: bool = False
    skip: str | None = None
    # Whether the entry says that nothing landed, of a wrong call that is declared to change nothing.
    only_reads: bool = False

    @property
    def style(self) -> ProofStyle:
        """The colour in which a page shows the outcome."""
        if self.outcome in ("failed", "broken"):
            return "failed"
        if self.outcome == "passed":
            return "passed"
        return "unverified"

    @property
    def version(self) -> str | None:
        """The version on the first executor that has one."""
        return next(iter(self.versions.values()), None)


def summarize(entry: Entry, example: Example, results: Sequence[Result]) -> VerificationSummary:
    """Combine an example's results, of which there is at most one for each executor."""
    if example.skip:
        return VerificationSummary("skipped", skip=example.skip)
    passed = [result for result in results if result.outcome == "passed"]
    passed_on = tuple(result.executor or "" for result in passed)
    not_passed_on = tuple(name for name in example.executor if name not in passed_on)
    checked = _executors_by_check(example, passed)
    return VerificationSummary(
        outcome=_overall_outcome(results, not_passed_on),
        passed_on=passed_on,
        not_passed_on=not_passed_on,
        checked=checked,
        unchecked=_unchecked(entry, example, checked) if passed else (),
        versions={result.executor or "": result.version for result in passed if result.version},
        recorded=any(result.recorded for result in passed),
        skip=_first_skip_reason(results),
        only_reads=_only_reads(entry, example, passed),
    )


def _only_reads(entry: Entry, example: Example, passed: Sequence[Result]) -> bool:
    if not (isinstance(entry, Refusal) and entry.nothing_landed and example.before and passed):
        return False
    if example.before.is_http:
        return only_reads(example.before)
    return any(result.is_read_only for result in passed)


def _overall_outcome(results: Sequence[Result], not_passed_on: Sequence[str]) -> VerificationOutcome:
    outcomes = {result.outcome for result in results}
    for outcome in _WORST_FIRST:
        if outcome in outcomes:
            return outcome
    if "passed" in outcomes and not not_passed_on:
        return "passed"
    return "unverified"


def _first_skip_reason(results: Sequence[Result]) -> str | None:
    for result in results:
        if result.skip:
            return result.skip
    return None


def _executors_by_check(example: Example, passed: Sequence[Result]) -> dict[str, tuple[str, ...]]:
    checked = {}
    for name in DESCRIPTIONS:
        executors = tuple(result.executor or "" for result in passed if name in result.checked)
        if executors:
            checked[name] = executors
    # Only a run of all the executors together compares them. One that was recorded later, alone, may differ by now.
    if len(checked.get("agreement", ())) < len(example.executor):
        checked.pop("agreement", None)
    return checked


def _unchecked(entry: Entry, example: Example, checked: Collection[str]) -> tuple[str, ...]:
    """Return the claims that no executor has proven. A reader would also assume that several executors agree."""
    names = [claim.key for claim in claims_of(entry.for_example(example))]
    if example.before and len(example.executor) > 1:
        names.append("agreement")
    return tuple(name for name in names if name not in checked)


def entry_outcome(summaries: Sequence[VerificationSummary]) -> VerificationOutcome:
    """Return one outcome for all of an entry's examples. With some passed and some not run, it is `unverified`."""
    outcomes = {summary.outcome for summary in summaries}
    if len(outcomes) == 1:
        return outcomes.pop()
    if "failed" in outcomes:
        return "failed"
    if "broken" in outcomes:
        return "broken"
    return "unverified"


def unchecked_in_all(summaries: Sequence[VerificationSummary]) -> tuple[str, ...]:
    """Return the claims that an example that passed has left unchecked, and that no other has proven."""
    names: list[str] = []
    for summary in summaries:
        names += summary.unchecked
    proven = {name for summary in summaries for name in summary.checked}
    return tuple(name for name in dict.fromkeys(names) if name not in proven)


def proofs_of(
    key: str, entry: Refusal, summaries: Sequence[VerificationSummary]
) -> Iterator[tuple[object, VerificationSummary]]:
    """Yield the key's value and the summary, for each example that has proven that key."""
    for example, summary in zip(entry.examples, summaries, strict=True):
        if key in summary.checked:
            yield getattr(entry.for_example(example), key), summary
