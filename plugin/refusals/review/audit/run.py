"""Grades each refusal of a catalog from the results of its examples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from refusals.catalog.model import NO_RIGHT_CALL_YET, CatalogModel, Example, Refusal
from refusals.model.calls import Reply
from refusals.model.results import RedactedResult
from refusals.render.steps import list_steps, replies_by_step
from refusals.review.audit.correction import correction_of
from refusals.review.audit.criteria import CRITERIA, Received, fingerprint


class Shown(Struct, frozen=True):
    """A reply, with what to add to it under the name of each criterion that it fails."""

    reply: Reply
    advice: dict[str, str]


class Grade(Struct, frozen=True, kw_only=True):
    """A refusal fails a criterion if the reply in any of its examples does. With no `replies`, it is not graded."""

    entry: Refusal
    criteria: dict[str, bool | None]
    # The worst reply, and then each that fails a further criterion.
    replies: list[Shown]

    @property
    def failed(self) -> list[str]:
        """The names of the criteria that are false."""
        return [name for name, is_met in self.criteria.items() if is_met is False]


def with_drafts_to_run(catalog: CatalogModel) -> CatalogModel:
    """Lift the `skip` that `probe` gives a wrong call with no right one, if any call may be sent to its tool."""

    def runnable(example: Example) -> Example:
        is_disposable = all(catalog.settings.executors[name].disposable for name in example.executor)
        if example.skip == NO_RIGHT_CALL_YET and is_disposable:
            return structs.replace(example, skip=None)
        return example

    entries = {}
    for id, entry in catalog.entries.items():
        entries[id] = structs.replace(entry, examples=tuple(map(runnable, entry.examples)))
    return structs.replace(catalog, entries=entries)


def audit(catalog: CatalogModel, results: Iterable[RedactedResult]) -> list[Grade]:
    """Grade each refusal that is not retired. The worst come first, and those with no reply last."""
    received: dict[str, list[Received]] = defaultdict(list)
    for item in _with_twins(list(_replies_to_wrong_calls(catalog, results))):
        received[item.entry.id].append(item)
    grades = [_grade(entry, received[entry.id]) for entry in catalog.refusals if not entry.retired]
    return sorted(grades, key=lambda grade: (_badness(grade.failed), bool(grade.replies)), reverse=True)


def _replies_to_wrong_calls(catalog: CatalogModel, results: Iterable[RedactedResult]) -> Iterator[Received]:
    """An example that fails counts too, because its caller has still received that reply."""
    executors = catalog.settings.executors
    for result in results:
        entry = catalog.entries[result.entry]
        if not isinstance(entry, Refusal) or result.index is None or result.executor is None:
            continue
        example = entry.examples[result.index]
        replies = replies_by_step(example, [result], executors)
        if ("before", 0) in replies:
            config = executors[result.executor]
            correction = correction_of(list_steps(example, config, replies, result.saved))
            yield Received(entry=entry, config=config, reply=replies["before", 0][config.name], correction=correction)


def _with_twins(received: Sequence[Received]) -> Iterator[Received]:
    fingerprints = list(map(fingerprint, received))
    ids: dict[object, list[str]] = defaultdict(list)
    for item, key in zip(received, fingerprints, strict=True):
        ids[key].append(item.entry.id)
    for item, key in zip(received, fingerprints, strict=True):
        yield structs.replace(item, same_as=tuple(id for id in ids[key] if id != item.entry.id))


def _grade(entry: Refusal, received: Sequence[Received]) -> Grade:
    criteria: dict[str, bool | None] = dict.fromkeys(CRITERIA)
    graded = []
    for item in received:
        advice = {}
        for name, criterion in CRITERIA.items():
            is_met = criterion.grade(item)
            if is_met is not None and criteria[name] is not False:
                criteria[name] = is_met
            if is_met is False:
                advice[name] = criterion.advice(item)
        graded.append(Shown(item.reply, advice))
    replies: list[Shown] = []
    for shown in sorted(graded, key=lambda shown: _badness(shown.advice), reverse=True):
        if not replies or shown.advice.keys() - {name for earlier in replies for name in earlier.advice}:
            replies.append(shown)
    return Grade(entry=entry, criteria=criteria, replies=replies)


def _badness(failed: Iterable[str]) -> tuple[int, list[int]]:
    harms = sorted((CRITERIA[name].harm for name in failed), reverse=True)
    return len(harms), harms
