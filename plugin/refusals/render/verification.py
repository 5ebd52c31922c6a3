"""Works out what a page may claim about an example, which is never more than was checked."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, Entry, Example, Refusal
from refusals.judge.claims import DESCRIPTIONS, claims_of
from refusals.model.results import Result
from refusals.util.urls import RequestLine

VerificationOutcome = Literal["passed", "failed", "broken", "skipped", "unverified"]
# Chooses the colour: the end of a CSS class such as `rf-passed`.
ProofStyle = Literal["passed", "failed", "unverified"]

# The page that says how examples are run, and what that shows. No entry's name starts with a dash, so it is free.
ABOUT_PATH = "refusal/-/examples"

_WORST_FIRST: tuple[VerificationOutcome, ...] = ("failed", "broken", "skipped")
# What the Markdown version calls a claim, where that is not its key.
_SHORT_NAMES = {
    "contains": "quoted words",
    "fields": "evidence",
    "agreement": "the same message on each",
}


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
    def shown_as_unchecked(self) -> list[str]:
        """The unchecked claims that a page mentions. Nobody needs to be told that a read may have changed something."""
        return [name for name in self.unchecked if name != "landed" or not self.only_reads]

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

    @property
    def line(self) -> str:
        """The summary in few words, for an agent. It leaves out the list of what was checked."""
        sentences = self._outcome_sentences()
        if self.shown_as_unchecked:
            claims = [_SHORT_NAMES.get(name, name) for name in self.shown_as_unchecked]
            sentences.append(f"Not checked: {', '.join(claims)}.")
        return " ".join(sentences)

    def _outcome_sentences(self) -> list[str]:
        if not self.passed_on and self.outcome in ("skipped", "unverified"):
            reason = self.skip or "this example has not been run."
            return [f"Not verified: {reason}"]
        sentences = []
        if self.outcome in ("failed", "broken"):
            sentences.append("Failed verification: the tool does not do what this example says.")
        if self.passed_on:
            sentences.append(self._passed_sentence())
        if self.not_passed_on:
            sentences.append(self._not_passed_sentence())
        return sentences

    def _passed_sentence(self) -> str:
        executors_by_version: dict[str | None, list[str]] = {}
        for executor in self.passed_on:
            executors_by_version.setdefault(self.versions.get(executor), []).append(executor)
        places = ", and ".join(_place(version, executors) for version, executors in executors_by_version.items())
        if self.recorded:
            return f"Verified {places} when recorded."
        return f"Verified {places}."

    def _not_passed_sentence(self) -> str:
        if self.skip:
            return f"Not verified on {_names(self.not_passed_on)}: {self.skip}"
        return f"Not verified on {_names(self.not_passed_on)}."


def _place(version: str | None, executors: Sequence[str]) -> str:
    """Write "on `a`", or "against 1.5.1 on `a`"."""
    if version is None:
        return f"on {_names(executors)}"
    # In these sentences a backtick starts code.
    plain_version = version.replace("`", "'")
    return f"against {plain_version} on {_names(executors)}"


def _names(executors: Sequence[str]) -> str:
    """Write "`a`, `b` and `c`"."""
    *others, last = (f"`{name}`" for name in executors)
    if not others:
        return last
    return f"{', '.join(others)} and {last}"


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
    if example.before.request:
        return RequestLine.parse(example.before.request).is_safe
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


def entry_line(entry: Entry, summaries: Sequence[VerificationSummary]) -> str:
    """Write one line on the verification of all an entry's examples. It takes them one by one unless all passed."""
    if _can_be_merged(summaries):
        return _merged_line(entry, summaries)
    lines = [summary.line for summary in summaries]
    if len(lines) == 1:
        return lines[0]
    if len(set(lines)) == 1:
        return f"Each example: {lines[0]}"
    return " ".join(f"Example {number}: {line}" for number, line in enumerate(lines, 1))


def _can_be_merged(summaries: Sequence[VerificationSummary]) -> bool:
    """They can if all passed, and each executor had the same version of the tool in all of them."""
    versions: dict[str, str | None] = {}
    for summary in summaries:
        if summary.outcome != "passed":
            return False
        for executor in summary.passed_on:
            version = summary.versions.get(executor)
            if versions.setdefault(executor, version) != version:
                return False
    return True


def _merged_line(entry: Entry, summaries: Sequence[VerificationSummary]) -> str:
    unchecked = {*unchecked_in_all(summaries), *_unproven_wordings(entry, summaries)}
    # One example's executors may agree while another's were never compared.
    if any("agreement" in summary.unchecked for summary in summaries):
        unchecked.add("agreement")
    passed_on: list[str] = []
    versions: dict[str, str] = {}
    for summary in summaries:
        passed_on += summary.passed_on
        versions |= summary.versions
    merged = VerificationSummary(
        "passed",
        passed_on=tuple(dict.fromkeys(passed_on)),
        unchecked=tuple(name for name in DESCRIPTIONS if name in unchecked),
        versions=versions,
        recorded=any(summary.recorded for summary in summaries),
        only_reads=all(summary.only_reads for summary in summaries),
    )
    return merged.line


def _unproven_wordings(entry: Entry, summaries: Sequence[VerificationSummary]) -> list[str]:
    """An example may replace a key such as `message`. Return each such key that has a value which none has proven."""
    if not isinstance(entry, Refusal):
        return []
    unproven = []
    for key in REPLACED_BY_AN_EXAMPLE:
        proven = [value for value, _ in proofs_of(key, entry, summaries)]
        stated = [getattr(variant, key) for variant in entry.variants]
        if any(value and value not in proven for value in stated):
            unproven.append(key)
    return unproven


def proofs_of(
    key: str, entry: Refusal, summaries: Sequence[VerificationSummary]
) -> Iterator[tuple[object, VerificationSummary]]:
    """Yield the key's value and the summary, for each example that has proven that key."""
    for example, summary in zip(entry.examples, summaries, strict=True):
        if key in summary.checked:
            yield getattr(entry.for_example(example), key), summary
