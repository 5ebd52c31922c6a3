"""Runs the example of a draft before the draft is written."""

from collections.abc import Callable
from functools import partial
from typing import Any

from refusals.authoring.drafts.draft import Draft, make_draft
from refusals.model.diagnostics import Problem
from refusals.model.results import Result
from refusals.run.cases import Case
from refusals.run.pool import SessionPool
from refusals.run.verification import run_case

# How the claim `landed: nothing` fails: something did land, or the executor's `readback` does not work here.
_LANDED_NOT_SHOWN = ("landed_untrue", "setup_failed", "call_broken")

# Makes a draft from an entry's keys.
_MakeDraft = Callable[[dict[str, Any]], Draft]


def make_verified_draft(pool: SessionPool, name: str, keys: dict[str, Any], executor: str) -> Draft:
    """Make the draft of a new entry, whose exact text has passed on the executor. Raises `Problem` if it does not."""
    return first_that_passes(pool, partial(make_draft, pool.catalog, name), keys, executor)


def first_that_passes(pool: SessionPool, make: _MakeDraft, keys: dict[str, Any], executor: str) -> Draft:
    """Make and run a draft, with as many claims as hold. Raises `Problem` if it does not pass.

    The draft says `landed: nothing` if the executor's `readback` proves that. It says `type: null` if the tool's
    type is another on each run, as it is when it holds an id.
    """
    try:
        return _make_with_landed_if_true(pool, make, keys, executor)
    except Problem as problem:
        if problem.findings[0].code != "wrong_code" or not keys.get("type"):
            raise
    return _make_with_landed_if_true(pool, make, keys | {"type": None}, executor)


def _make_with_landed_if_true(pool: SessionPool, make: _MakeDraft, keys: dict[str, Any], executor: str) -> Draft:
    if pool.catalog.settings.executors[executor].readback:
        draft = make(keys | {"landed": "nothing"})
        try:
            if "landed" in _run(pool, draft, executor).checked:
                return draft
        except Problem as problem:
            if problem.findings[0].code not in _LANDED_NOT_SHOWN:
                raise
    draft = make(keys)
    _run(pool, draft, executor)
    return draft


def _run(pool: SessionPool, draft: Draft, executor: str) -> Result:
    (result,) = run_case(pool, Case(draft.entry, 0, (executor,)))
    if result.outcome != "passed":
        raise Problem(*result.findings)
    return result
