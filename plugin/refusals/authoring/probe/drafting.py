"""Drafts the entry of an undocumented refusal: the changed call is its `before`, and the working one its `after`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from refusals.authoring.drafts.credentials import without_secrets
from refusals.authoring.drafts.naming import TakenNames
from refusals.authoring.drafts.pairs import EntryName, ObservedPair, draft_from_pair
from refusals.authoring.drafts.reason_keys import suggested_name
from refusals.authoring.probe.findings import DefectGroup
from refusals.authoring.probe.mutations import similar_calls
from refusals.authoring.probe.trial import TrialDefect
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog import variables
from refusals.catalog.user_files import shown_path
from refusals.model.calls import Step
from refusals.model.diagnostics import Problem
from refusals.model.keys import as_data
from refusals.run.pool import SessionPool

_MAX_ATTEMPTS = 3
_KEYS_WITHOUT_VARIABLES = ("files", "stdin", "save", "until", "as")


class DraftOutcome(NamedTuple):
    """Whether an entry was written, and what the user should do next."""

    is_written: bool
    fix: str


class DraftWriter:
    """Writes the entries of one probe. Each gets a name and a `type` that those before it have not taken."""

    def __init__(self, pool: SessionPool) -> None:
        self._pool = pool
        self._catalog = pool.catalog
        self._names = TakenNames(pool.catalog)

    def write_new(self, group: DefectGroup) -> DraftOutcome:
        """Write a verified entry for a group's refusal."""
        assert group.refusal
        name = self._names.free_name(suggested_name(group.refusal.without_secrets(self._pool.redactor)))
        try:
            path = self._write(name, [group])
        except Problem as problem:
            fix = f"write its entry with `refusals new`. A draft was tried, and {problem.findings[0].message}."
            return DraftOutcome(is_written=False, fix=fix)
        fix = f"its entry is drafted and verified: give {path} a good name, a `why` and a `fix`."
        return DraftOutcome(is_written=True, fix=fix)

    def finish(self, name: str, groups: Sequence[DefectGroup]) -> DraftOutcome:
        """Give an entry with no example a verified one. `groups` are the wordings and statuses of its code."""
        try:
            path = self._write(name, groups)
        except Problem as problem:
            fix = f"finish it with `refusals new {name}`. An example was tried, and {problem.findings[0].message}."
            return DraftOutcome(is_written=False, fix=fix)
        return DraftOutcome(is_written=True, fix=f"{path} has this code, and now has a verified example.")

    def _write(self, name: str, groups: Sequence[DefectGroup]) -> str:
        """Write the entry with the first example that passes, and return its path. Raises the first `Problem`."""
        problems = []
        for member, after in _attempts([member for group in groups for member in group.members]):
            try:
                pair = self._pair(groups, member, after)
                draft = draft_from_pair(self._catalog, pair, EntryName(name), self._pool)
                path = draft.write(self._catalog, self._pool.redactor)
            except Problem as problem:
                problems.append(problem)
                continue
            self._names.take(name)
            self._catalog = draft.added_to(self._catalog)
            return shown_path(path)
        raise problems[0]

    def _pair(self, groups: Sequence[DefectGroup], member: TrialDefect, after: Step) -> ObservedPair:
        refusal = next(group.refusal for group in groups if any(other is member for other in group.members))
        assert refusal
        example = member.trial.case.example
        context = {key: getattr(example, key) for key in ("refused_if", "given") if getattr(example, key)}
        steps = without_secrets(self._catalog, _example_keys(member, after), refusal.reply)
        return ObservedPair(
            config=self._catalog.settings.executors[member.trial.executor],
            refusal=refusal,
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


def _attempts(members: Sequence[TrialDefect]) -> Iterator[tuple[TrialDefect, Step]]:
    """Yield the members to try as the example, the easiest to read first, each with the step for its `after`."""
    for member in sorted(members, key=_reading_effort)[:_MAX_ATTEMPTS]:
        trial = member.trial
        if trial.mutation.kind is MutationKind.SENT_TWICE:
            # The working call is the refused one here, so the fix is a call with another name or id.
            assert member.defect.refusal
            for after in similar_calls(trial.mutation.step, member.defect.refusal.message)[:_MAX_ATTEMPTS]:
                yield member, after
        yield member, trial.original_step


def _reading_effort(member: TrialDefect) -> tuple[bool, int]:
    # No placeholder fits an empty value, so such a call cannot be the example of a message that has one.
    trial = member.trial
    return trial.mutation.kind in (MutationKind.TOO_LONG, MutationKind.EMPTY), len(trial.preparation.steps)


def _example_keys(member: TrialDefect, working_step: Step) -> dict[str, Any]:
    """Return the files and steps of the draft. The calls that led up to the changed one become its `setup`."""
    trial = member.trial
    preparation = trial.preparation
    inherited = member.inherited_values
    setup = (*preparation.setup, *preparation.after, *preparation.calls)
    after = structs.replace(working_step, save={}, note=None, files={})
    keys = {
        "files": preparation.files,
        "setup": [_step_as_data(step, inherited) for step in setup],
        "before": _step_as_data(trial.mutation.step, inherited),
        "after": _step_as_data(after, inherited),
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
