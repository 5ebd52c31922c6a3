"""Drafts the entry of an undocumented refusal: the changed call is its `before`, and the working one its `after`."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, structs

from refusals.authoring.drafts.credentials import without_secrets
from refusals.authoring.drafts.draft import Draft
from refusals.authoring.drafts.naming import TakenNames
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.drafts.pairs import EntryName, ObservedPair, as_one_entry, draft_from_pair
from refusals.authoring.drafts.reason_keys import suggested_name
from refusals.authoring.probe.findings import DefectGroup, reading_effort
from refusals.authoring.probe.mutations import similar_calls
from refusals.authoring.probe.trial import TrialDefect
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog import variables
from refusals.catalog.model import NO_RIGHT_CALL_YET, CatalogModel, Refusal
from refusals.catalog.user_files import shown_path
from refusals.model.calls import Step
from refusals.model.diagnostics import Problem, shortened, visible
from refusals.model.keys import as_data
from refusals.redaction import Redactor
from refusals.run.pool import SessionPool
from refusals.run.process_state import in_parallel

_MAX_ATTEMPTS = 3
_MAX_EXAMPLES = 3
_KEYS_WITHOUT_VARIABLES = ("files", "stdin", "save", "until", "as")


class DraftOutcome(NamedTuple):
    """Whether an entry was written, and what the user should do next."""

    is_written: bool
    fix: str
    is_verified: bool = True


class Cause(Struct):
    """What becomes one entry: the wordings and statuses of a code, or one wording if there is no code."""

    groups: list[DefectGroup]
    # The entry with no example that has the code.
    stub: Refusal | None
    name: str = ""
    outcome: DraftOutcome | None = None

    @property
    def refusal(self) -> ObservedRefusal:
        """The first of its refusals."""
        assert self.groups[0].refusal
        return self.groups[0].refusal


def causes_of(groups: Sequence[DefectGroup]) -> list[Cause]:
    """Return the causes of the groups that are refusals."""
    causes: dict[object, Cause] = {}
    for group in groups:
        if group.refusal:
            stub = group.members[0].defect.unfinished
            identity = stub.id if stub else group.refusal.likeliest_code or id(group)
            causes.setdefault(identity, Cause([], stub)).groups.append(group)
    return list(causes.values())


class DraftWriter:
    """Writes the entries of one probe. Each gets a name and a `type` that those before it have not taken."""

    def __init__(self, catalog: CatalogModel, redactor: Redactor, causes: Sequence[Cause]) -> None:
        self._catalog = catalog
        self._redactor = redactor
        self._causes = causes
        self._lock = threading.Lock()
        names = TakenNames(catalog)
        owners = {entry.code: entry for entry in catalog.refusals if entry.code and not entry.retired}
        for cause in causes:
            owner = owners.get(cause.refusal.likeliest_code)
            if cause.stub:
                cause.name = cause.stub.name
            elif owner:
                fix = f"{owner.where.file} has this code: give it an example with these words, or loosen its own."
                cause.outcome = DraftOutcome(is_written=False, fix=fix)
            else:
                cause.name = names.take_free_name(suggested_name(cause.refusal.without_secrets(redactor)))

    def write(self, pool: SessionPool, jobs: int | None, after_each: Callable[[], None]) -> None:
        """Write a verified entry for each cause, or a skipped one where there is no right call."""

        def run_batch(indexes: list[int]) -> None:
            for cause in (self._causes[index] for index in indexes):
                cause.outcome = cause.outcome or self._verified(cause, pool)
                after_each()

        # The first entry to have a type or a title keeps it, so those that share one are written in turn.
        guesses = [cause.refusal.guess for cause in self._causes]
        counts = Counter(text for guess in guesses for text in (guess.type, guess.title) if text)
        batches: dict[int | None, list[int]] = {}
        for index, guess in enumerate(guesses):
            shares_one = any(counts[text] > 1 for text in (guess.type, guess.title) if text)
            batches.setdefault(None if shares_one else index, []).append(index)
        in_parallel(pool, run_batch, list(batches.values()), jobs)

    def write_the_rest_unverified(self) -> None:
        """Keep what an interrupted probe has found, and send nothing."""
        for cause in self._causes:
            if cause.outcome is None and cause.stub is None:
                cause.outcome = self._unverified(cause, "The probe was interrupted before it verified this.")

    def _verified(self, cause: Cause, pool: SessionPool) -> DraftOutcome:
        by_group = [[item for item in group.members if item.trial.original_reply] for group in cause.groups]
        by_group = sorted(filter(None, by_group), key=lambda members: min(map(reading_effort, members)))
        if not by_group and not cause.stub:
            return self._unverified(cause, NO_RIGHT_CALL_YET)
        if not by_group:
            return DraftOutcome(is_written=False, fix=f"finish it with `refusals new {cause.name}`: no call worked.")
        if cause.stub:
            by_group = [list(itertools.chain.from_iterable(by_group))]
        try:
            path = self._save(as_one_entry(self._catalog, self._drafts(cause, by_group[:_MAX_EXAMPLES], pool)))
        except Problem as problem:
            why = problem.findings[0].message
            fix = f"write its entry with `refusals new`. A draft was tried, and {why}."
            if cause.stub:
                fix = f"finish it with `refusals new {cause.name}`. An example was tried, and {why}."
            return DraftOutcome(is_written=False, fix=fix)
        if cause.stub:
            return DraftOutcome(is_written=True, fix=f"{path} has this code, and now has a verified example.")
        fix = f"its entry is drafted and verified: give {path} a good name, a `why` and a `fix`."
        return DraftOutcome(is_written=True, fix=fix)

    def _drafts(self, cause: Cause, by_group: Sequence[Sequence[TrialDefect]], pool: SessionPool) -> list[Draft]:
        """Return the first draft of each group that passes. Raises the first `Problem` if none does."""
        drafts = []
        problems = []
        for members in by_group:
            for member, after in _attempts(members):
                try:
                    pair = self._pair(cause.groups, member, after)
                    drafts.append(draft_from_pair(self._catalog, pair, EntryName(cause.name), pool))
                    break
                except Problem as problem:
                    problems.append(problem)
        if not drafts:
            raise problems[0]
        return drafts

    def _unverified(self, cause: Cause, reason: str) -> DraftOutcome:
        member = cause.groups[0].members[0]
        after = (*member.trial.mutation.repair, member.trial.original_step) if member.trial.original_reply else ()
        reply = self._redactor.text(shortened(dict(member.details)["reply"]))
        comment = "".join(f"# {visible(line)}\n" for line in ["The real reply:", *reply.splitlines()])
        try:
            pair = self._pair(cause.groups, member, after)
            pair = structs.replace(pair, example={"skip": reason} | pair.example)
            draft = draft_from_pair(self._catalog, pair, EntryName(cause.name), None)
            path = self._save(structs.replace(draft, text=draft.text + comment))
        except Problem as problem:
            fix = f"write its entry with `refusals new`. A draft was tried, and {problem.findings[0].message}."
            return DraftOutcome(is_written=False, fix=fix)
        fix = f"it is kept in {path}, which is not verified: {'check' if after else 'add'} `after`, and remove `skip`."
        return DraftOutcome(is_written=True, fix=fix, is_verified=False)

    def _save(self, draft: Draft) -> str:
        with self._lock:
            path = draft.write(self._catalog, self._redactor)
            self._catalog = draft.added_to(self._catalog)
        return shown_path(path)

    def _pair(self, groups: Sequence[DefectGroup], member: TrialDefect, after: Sequence[Step]) -> ObservedPair:
        refusal = next(group.refusal for group in groups if any(other is member for other in group.members))
        assert refusal
        example = member.trial.case.example
        refused_if = " || ".join(filter(None, (example.refused_if, member.refused_if)))
        context = {key: value for key, value in (("refused_if", refused_if), ("given", example.given)) if value}
        steps = without_secrets(self._catalog, _example_keys(member, after), refusal.reply)
        return ObservedPair(
            config=self._catalog.settings.executors[member.trial.executor],
            refusal=refusal.without_secrets(self._redactor),
            example=context | steps,
            varying_keys=_varying_keys(groups) if refusal.codes and len(groups) > 1 else (),
        )


def _varying_keys(groups: Sequence[DefectGroup]) -> list[str]:
    """Return the words, and a status that varies. Without them, the one entry describes each reply with its code."""
    keys = ["message", "contains"]
    replies = [group.refusal.reply for group in groups if group.refusal]
    statuses = {(reply.first_reply or reply).status for reply in replies}
    # A 5xx is a refusal only for an entry that has its status.
    if len(statuses) > 1 and all(reply.outcome == "refused" for reply in replies):
        keys.append("status")
    return keys


def _attempts(members: Sequence[TrialDefect]) -> Iterator[tuple[TrialDefect, tuple[Step, ...]]]:
    """Yield the members to try as the example, the easiest to read first, each with the steps of its `after`."""
    for member in sorted(members, key=reading_effort)[:_MAX_ATTEMPTS]:
        mutation = member.trial.mutation
        if mutation.kind is MutationKind.SENT_TWICE and not mutation.repair:
            # The working call is the refused one here, so the fix is a call with another name or id.
            assert member.defect.refusal
            for after in similar_calls(mutation.step, member.defect.refusal.message)[:_MAX_ATTEMPTS]:
                yield member, (after,)
        yield member, (*mutation.repair, member.trial.original_step)


def _example_keys(member: TrialDefect, right_calls: Sequence[Step]) -> dict[str, Any]:
    """Return the files and steps of the draft. The calls that led up to the changed one become its `setup`."""
    trial = member.trial
    preparation = trial.preparation
    inherited = member.inherited_values
    setup = (*preparation.setup, *preparation.after, *preparation.calls)
    after = [*right_calls[:-1], *(structs.replace(step, save={}, note=None, files={}) for step in right_calls[-1:])]
    keys = {
        "files": preparation.files,
        "setup": [_step_as_data(step, inherited) for step in setup],
        "before": _step_as_data(trial.mutation.step, inherited),
        "after": [_step_as_data(step, inherited) for step in after],
    }
    return {key: value for key, value in keys.items() if value}


def _step_as_data(step: Step, inherited: dict[str, Any]) -> dict[str, Any]:
    """Return the step as data, with values in place of the variables that the draft cannot save."""
    data: dict[str, Any] = as_data(step)
    expect = data.get("expect", {})
    for key in ("contains", "lacks"):
        if len(expect.get(key, ())) == 1:
            expect[key] = expect[key][0]
    for key, value in data.items():
        if key == "request":
            data[key] = variables.request_with_values(value, inherited)
        elif key not in _KEYS_WITHOUT_VARIABLES:
            data[key] = _fill_in(value, inherited)
    return data


def _fill_in(value: Any, inherited: dict[str, Any]) -> Any:
    """Replace the inherited variables. Unlike `variables.fill`, this leaves other variables and escapes as written."""
    if isinstance(value, dict):
        return {key: _fill_in(item, inherited) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill_in(item, inherited) for item in value]
    if not isinstance(value, str):
        return value
    alone = variables.VARIABLE.fullmatch(value)
    if alone and alone[1] in inherited:
        return inherited[alone[1]]
    return variables.text_with_values(value, inherited)
