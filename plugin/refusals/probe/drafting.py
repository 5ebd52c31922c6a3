"""Drafts the entry of an undocumented refusal: the changed call is its `before`, and the working one its `after`."""

import re
from typing import Any, NamedTuple

from msgspec import structs

from refusals.calls import Step
from refusals.catalog import variables
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel
from refusals.diagnostics import Problem
from refusals.drafts.credentials import without_secrets
from refusals.drafts.draft import Draft, executor_key, type_collision
from refusals.drafts.message_templates import key_phrase
from refusals.drafts.naming import TakenNames, name_for_code, name_for_words, title_for_name
from refusals.drafts.observation import ObservedRefusal
from refusals.drafts.reason_keys import reason_keys
from refusals.drafts.verification import make_verified_draft
from refusals.files import shown_path
from refusals.json_values import to_text
from refusals.keys import as_data
from refusals.probe.defects import TrialDefect
from refusals.probe.groups import DefectGroup
from refusals.verify.pool import SessionPool

_MAX_ATTEMPTS = 3
# Matches `not_found` and `NOT_FOUND`, but not `E1001`.
_HAS_WORDS = re.compile("[A-Za-z]{2}.*[a-z_]|[a-z]{2}")
_KEYS_WITHOUT_VARIABLES = ("files", "stdin", "save", "until", "as")


class DraftOutcome(NamedTuple):
    """Whether an entry was written, and what the user should do next."""

    is_written: bool
    fix: str


def write_draft(pool: SessionPool, group: DefectGroup, names: TakenNames) -> DraftOutcome:
    """Write a verified entry for a group's refusal. The members that need the fewest steps are tried as its example."""
    assert group.refusal
    refusal = group.refusal.without_secrets(pool.redactor)
    preferred_name = _preferred_name(refusal)
    title = _title(refusal, preferred_name)
    name = names.free_name(preferred_name)
    shortest_first = sorted(group.members, key=lambda member: len(member.trial.preparation.steps))
    first_failure = ""
    for member in shortest_first[:_MAX_ATTEMPTS]:
        try:
            keys = {"title": title} | _entry_keys(pool.catalog, member, refusal, name)
            path = _draft_with_free_type(pool, name, keys, member.trial.executor).write(pool.catalog)
        except Problem as problem:
            first_failure = first_failure or problem.findings[0].message
            continue
        names.take(name)
        fix = f"its entry is drafted and verified: give {shown_path(path)} a good name, a `why` and a `fix`."
        return DraftOutcome(is_written=True, fix=fix)
    fix = f"write its entry with `refusals new`. A draft was tried, and {first_failure}."
    return DraftOutcome(is_written=False, fix=fix)


def _draft_with_free_type(pool: SessionPool, name: str, keys: dict[str, Any], executor: str) -> Draft:
    """Make a verified draft. Its `type` is null if another entry has that page, or the catalog would not load."""
    draft = make_verified_draft(pool, name, keys, executor)
    if not draft.entry.type:
        return draft
    # The pool's catalog lacks the drafts that this run has written.
    catalog, _ = load_catalog(pool.catalog.folder)
    if type_collision(catalog, draft):
        return make_verified_draft(pool, name, keys | {"type": None}, executor)
    return draft


def _preferred_name(refusal: ObservedRefusal) -> str:
    code = refusal.codes[0] if refusal.codes else refusal.guess.code
    return name_for_code(code) or name_for_words(key_phrase(refusal.template)) or "refusal"


def _title(refusal: ObservedRefusal, name: str) -> str:
    if refusal.guess.title:
        return refusal.guess.title
    if _HAS_WORDS.search(name):
        return title_for_name(name)
    return title_for_name(key_phrase(refusal.template) or name)


def _entry_keys(catalog: CatalogModel, member: TrialDefect, refusal: ObservedRefusal, name: str) -> dict[str, Any]:
    trial = member.trial
    steps = without_secrets(catalog, _example_keys(member), refusal.reply)
    keys = reason_keys(refusal, name, catalog, catalog.settings.executors[trial.executor])
    keys |= executor_key(catalog, trial.executor)
    if trial.case.example.refused_if:
        keys["refused_if"] = trial.case.example.refused_if
    if trial.case.example.given:
        keys["given"] = trial.case.example.given
    return keys | steps


def _example_keys(member: TrialDefect) -> dict[str, Any]:
    """Return the files and steps of the draft. The calls that led up to the changed one become its `setup`."""
    trial = member.trial
    preparation = trial.preparation
    inherited = member.inherited_values
    setup = (*preparation.setup, *preparation.after, *preparation.calls)
    after = structs.replace(trial.original_step, save={}, note=None, files={})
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
        if key not in _KEYS_WITHOUT_VARIABLES:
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
    return variables.VARIABLE.sub(lambda found: to_text(inherited.get(found[1], found[0])), value)
