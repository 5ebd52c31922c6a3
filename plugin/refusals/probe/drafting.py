"""Drafts the entry of an undocumented refusal: the bent call is its `before`, and the right one its `after`."""

import re
from typing import Any

from msgspec import structs

from refusals.calls import Step
from refusals.catalog import variables
from refusals.diagnostics import Problem
from refusals.drafts.message_templates import gist
from refusals.drafts.naming import Names, name_for_code, name_for_words, title_for_name
from refusals.drafts.observation import ObservedRefusal, reason_keys
from refusals.drafts.verification import executor_key, proven, without_secrets
from refusals.files import shown_path
from refusals.json_values import to_text
from refusals.keys import as_data
from refusals.probe.findings import Group
from refusals.probe.trial import Seen
from refusals.verify.pool import SessionPool

_TRIES = 3


def write_draft(pool: SessionPool, group: Group, names: Names) -> tuple[bool, str]:
    """Whether an entry was written, and what to tell the user."""
    assert group.sighting
    sighting, catalog = group.sighting, pool.catalog
    code = next(iter(sighting.codes), sighting.guess.code)
    wish = name_for_code(code) or name_for_words(gist(sighting.template)) or "refusal"
    wordy = re.search("[A-Za-z]{2}.*[a-z_]|[a-z]{2}", wish)
    title = sighting.guess.title or title_for_name(wish if wordy else gist(sighting.template) or wish)
    name, why_not = names.free(wish), ""
    for seen in sorted(group.members, key=lambda seen: len(seen.trial.lead_in.steps))[:_TRIES]:
        try:
            keys = {"title": title} | _keys(pool, seen, sighting, name)
            path = proven(pool, name, keys, seen.trial.executor).keep(catalog)
        except Problem as problem:
            why_not = why_not or problem.findings[0].message
            continue
        names.take(name)
        return True, f"its entry is drafted and verified: give {shown_path(path)} a good name, a `why` and a `fix`."
    return False, f"write its entry with `refusals new`. A draft was tried, and {why_not}."


def _keys(pool: SessionPool, seen: Seen, sighting: ObservedRefusal, name: str) -> dict[str, Any]:
    trial, catalog = seen.trial, pool.catalog
    example = trial.lead_in
    steps = {
        "files": example.files,
        "setup": [_written(step, seen.inherited) for step in (*example.setup, *example.after, *example.calls)],
        "before": _written(trial.bend.step, seen.inherited),
        "after": _written(structs.replace(trial.right, save={}, note=None, files={}), seen.inherited),
    }
    steps = {key: value for key, value in steps.items() if value}
    steps = without_secrets(catalog, steps, rejected=sighting.reply.status == 401)
    reason = reason_keys(sighting, name, catalog, catalog.settings.executors[trial.executor])
    condition = {"refused_if": example.refused_if} if example.refused_if else {}
    return reason | executor_key(catalog, trial.executor) | condition | steps


def _written(step: Step, inherited: dict[str, Any]) -> dict[str, Any]:
    """The step as data, with values in place of the variables that the draft cannot save."""

    def inlined(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: inlined(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(inlined, value))
        if not isinstance(value, str):
            return value
        if (alone := variables.VARIABLE.fullmatch(value)) and alone[1] in inherited:
            return inherited[alone[1]]
        return variables.VARIABLE.sub(lambda found: to_text(inherited.get(found[1], found[0])), value)

    data = as_data(step)
    for key, texts in data.get("expect", {}).items():
        if key in ("contains", "lacks") and len(texts) == 1:
            data["expect"][key] = texts[0]
    return {key: value if key in ("files", "stdin", "save") else inlined(value) for key, value in data.items()}
