"""Drafts the entry of an undocumented refusal: the changed call is its `before`, and the working one its `after`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from refusals.authoring.drafts.credentials import without_secrets
from refusals.authoring.drafts.draft import Draft, executor_key, type_collision
from refusals.authoring.drafts.finishing import finish_draft
from refusals.authoring.drafts.naming import TakenNames
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.drafts.reason_keys import reason_keys
from refusals.authoring.drafts.suggested_names import suggested_name, suggested_title
from refusals.authoring.drafts.verification import make_verified_draft
from refusals.authoring.probe.defects import TrialDefect
from refusals.authoring.probe.groups import DefectGroup
from refusals.authoring.probe.mutations import similar_calls
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog import variables
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel, Refusal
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


def write_draft(pool: SessionPool, group: DefectGroup, names: TakenNames) -> DraftOutcome:
    """Write a verified entry for a group's refusal. The members that need the fewest steps are tried as its example."""
    assert group.refusal
    refusal = group.refusal.without_secrets(pool.redactor)
    title = suggested_title(refusal)
    name = names.free_name(suggested_name(refusal))
    first_failure = ""
    for member, after in _attempts(group.members):
        try:
            keys = {"title": title} | _entry_keys(pool.catalog, member, after, refusal, name)
            path = _draft_with_free_type(pool, name, keys, member.trial.executor).write(pool.catalog, pool.redactor)
        except Problem as problem:
            first_failure = first_failure or problem.findings[0].message
            continue
        names.take(name)
        fix = f"its entry is drafted and verified: give {shown_path(path)} a good name, a `why` and a `fix`."
        return DraftOutcome(is_written=True, fix=fix)
    fix = f"write its entry with `refusals new`. A draft was tried, and {first_failure}."
    return DraftOutcome(is_written=False, fix=fix)


def finish_entry(pool: SessionPool, stub: Refusal, groups: Sequence[DefectGroup]) -> DraftOutcome:
    """Give an entry with no example a verified one. `groups` are the wordings and statuses that its code came with."""
    members = [member for group in groups for member in group.members]
    first_failure = ""
    for member, after in _attempts(members):
        own_group = next(group for group in groups if any(other is member for other in group.members))
        assert own_group.refusal
        refusal = own_group.refusal.without_secrets(pool.redactor)
        try:
            keys = _entry_keys(pool.catalog, member, after, refusal, stub.name)
            if refusal.codes and len(groups) > 1:
                keys = _true_of_all_wordings(keys, groups)
            path = _finished_with_free_type(pool, stub, keys, member.trial.executor).write(pool.catalog, pool.redactor)
        except Problem as problem:
            first_failure = first_failure or problem.findings[0].message
            continue
        return DraftOutcome(is_written=True, fix=f"{shown_path(path)} has this code, and now has a verified example.")
    fix = f"finish it with `refusals new {stub.name}`. An example was tried, and {first_failure}."
    return DraftOutcome(is_written=False, fix=fix)


def _true_of_all_wordings(keys: dict[str, Any], groups: Sequence[DefectGroup]) -> dict[str, Any]:
    """Leave out the words, and a status that varies, so that the one entry describes each reply with its code."""
    left_out = ["message", "contains"]
    replies = [group.refusal.reply for group in groups if group.refusal]
    statuses = {(reply.first_reply or reply).status for reply in replies}
    # A 5xx is a refusal only for an entry that has its status.
    if len(statuses) > 1 and all(reply.outcome == "refused" for reply in replies):
        left_out.append("status")
    return {key: value for key, value in keys.items() if key not in left_out}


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
    return member.trial.mutation.kind is MutationKind.TOO_LONG, len(member.trial.preparation.steps)


def _finished_with_free_type(pool: SessionPool, stub: Refusal, keys: dict[str, Any], executor: str) -> Draft:
    draft = finish_draft(pool, stub, keys, executor)
    if _type_is_taken(pool, draft):
        return finish_draft(pool, stub, keys | {"type": None}, executor)
    return draft


def _draft_with_free_type(pool: SessionPool, name: str, keys: dict[str, Any], executor: str) -> Draft:
    """Make a verified draft. Its `type` is null if another entry has that page, or the catalog would not load."""
    draft = make_verified_draft(pool, name, keys, executor)
    if _type_is_taken(pool, draft):
        return make_verified_draft(pool, name, keys | {"type": None}, executor)
    return draft


def _type_is_taken(pool: SessionPool, draft: Draft) -> bool:
    if not draft.entry.type:
        return False
    # The pool's catalog lacks the drafts that this run has written.
    catalog, _ = load_catalog(pool.catalog.folder)
    return type_collision(catalog, draft) is not None


def _entry_keys(
    catalog: CatalogModel, member: TrialDefect, after: Step, refusal: ObservedRefusal, name: str
) -> dict[str, Any]:
    trial = member.trial
    steps = without_secrets(catalog, _example_keys(member, after), refusal.reply)
    keys = reason_keys(refusal, name, catalog, catalog.settings.executors[trial.executor])
    keys |= executor_key(catalog, trial.executor)
    if trial.case.example.refused_if:
        keys["refused_if"] = trial.case.example.refused_if
    if trial.case.example.given:
        keys["given"] = trial.case.example.given
    return keys | steps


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
