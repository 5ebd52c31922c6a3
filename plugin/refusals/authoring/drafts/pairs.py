"""Turns an observed pair into an entry. `new`, `probe` and a HAR import all draft through `draft_from_pair`."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from msgspec import Struct, structs

from refusals.authoring.drafts.draft import Draft, executor_key, make_draft
from refusals.authoring.drafts.finishing import finished_draft, keys_that_may_not_hold
from refusals.authoring.drafts.headlines import is_status_phrase
from refusals.authoring.drafts.naming import title_for_name
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.drafts.reason_keys import reason_keys, suggested_titles
from refusals.catalog import paths
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, CatalogModel, Example, Refusal
from refusals.model.diagnostics import Problem
from refusals.model.keys import declared_keys
from refusals.model.results import Result
from refusals.run.cases import Case
from refusals.run.pool import SessionPool
from refusals.run.verification import run_case

# How the claim `landed: nothing` fails: something did land, the executor's `readback` does not work here, or the tool
# sends more advice than this claim.
_LANDED_NOT_SHOWN = ("landed_untrue", "setup_failed", "call_broken", "wrong_words")

_EXAMPLE_KEYS = {declared.name for declared in declared_keys(Example)}

# Makes a draft from an entry's keys.
_MakeDraft = Callable[[dict[str, Any]], Draft]


class ObservedPair(Struct, frozen=True, kw_only=True):
    """A wrong call, the refusal that it got, and the right call."""

    config: ExecutorConfig
    refusal: ObservedRefusal
    # The example's keys, such as `given`, `setup`, `before` and `after`. They are written as they are, so they must
    # hold no credential. One with `skip` needs no `after`, and nor does one with `retry: never` or `later`.
    example: dict[str, Any]
    # The entry's keys, such as `message`, in which other replies with the same code differ. They are left out.
    varying_keys: Collection[str] = ()


class EntryName(Struct, frozen=True):
    """What the entry is called. If the catalog has an entry of this name with no example, that one is finished."""

    name: str
    # Whether the user chose the name. It is then the default title, and a `type` that another entry has is an error.
    is_chosen: bool = False
    title: str | None = None


def draft_from_pair(catalog: CatalogModel, pair: ObservedPair, naming: EntryName, pool: SessionPool | None) -> Draft:
    """Return the entry for a pair, whose exact text has passed in `pool`. Raises `Problem` if it does not pass.

    With no pool, nothing is sent and no entry is finished, and the example must have `skip`.
    """
    if pool is None:
        assert "skip" in pair.example
        keys = _entry_keys(catalog, pair, naming)
        return _with_free_type(catalog, naming, partial(make_draft, catalog, naming.name), keys)
    refusal = pair.refusal.without_secrets(pool.redactor)
    while True:
        keys = _entry_keys(catalog, structs.replace(pair, refusal=refusal), naming)
        draft = _verified(catalog, naming, keys, pool, pair.config)
        # The right call has now run too, and may have shown that some of the refusal's words are a secret.
        safer = refusal.without_secrets(pool.redactor)
        if safer == refusal:
            return draft
        refusal = safer


def as_one_entry(catalog: CatalogModel, drafts: Sequence[Draft]) -> Draft:
    """Join the new drafts of one code, each as an example. One with other claims than the first is left out."""

    def claims(draft: Draft) -> dict[str, Any]:
        return {key: value for key, value in draft.keys.items() if key not in _EXAMPLE_KEYS}

    first = drafts[0]
    alike = [draft.keys for draft in drafts if claims(draft) == claims(first)]
    if len(alike) == 1:
        return first
    shared = {key: value for key, value in first.keys.items() if all(keys.get(key) == value for keys in alike)}
    shared = {key: value for key, value in shared.items() if key in REPLACED_BY_AN_EXAMPLE}
    own = _EXAMPLE_KEYS - {"title", *shared}
    examples = [{key: value for key, value in keys.items() if key in own} for keys in alike]
    keys = {"title": first.keys["title"]} | claims(first) | shared | {"examples": examples}
    return make_draft(catalog, first.entry.name, keys)


def unfinished_named(catalog: CatalogModel, name: str) -> Refusal | None:
    """Return the refusal of this name, if it has no example."""
    entry = catalog.entries.get(f"refusal.{name}")
    if isinstance(entry, Refusal) and entry.is_unfinished:
        return entry
    return None


def _entry_keys(catalog: CatalogModel, pair: ObservedPair, naming: EntryName) -> dict[str, Any]:
    keys: dict[str, Any] = {"title": naming.title or _title(catalog, pair, naming)}
    for key, value in reason_keys(pair.refusal, naming.name, catalog, pair.config).items():
        if key not in pair.varying_keys:
            keys[key] = value
    return keys | executor_key(catalog, pair.config.name) | pair.example


def _title(catalog: CatalogModel, pair: ObservedPair, naming: EntryName) -> str:
    """Return the best title that no other entry has, if there is one."""
    titles = suggested_titles(pair.refusal, wording_varies="message" in pair.varying_keys)
    if naming.is_chosen:
        own = pair.refusal.guess.title
        titles = [own] if own and not is_status_phrase(own) else []
        titles.append(title_for_name(naming.name))
    taken = {entry.title for entry in catalog.refusals if entry.name != naming.name}
    return min(titles, key=lambda title: title in taken)


def _verified(
    catalog: CatalogModel, naming: EntryName, keys: dict[str, Any], pool: SessionPool, config: ExecutorConfig
) -> Draft:
    """Verify a new entry, or a finished one. If the latter's words or status fail, its example states its own."""
    stub = unfinished_named(catalog, naming.name)
    replaced: set[str] = set()
    while True:
        make: _MakeDraft = partial(make_draft, catalog, naming.name)
        if stub:
            make = partial(finished_draft, catalog, stub, executor=config.name, replaced=replaced)
        try:
            return _first_that_passes(pool, config, partial(_with_free_type, catalog, naming, make), keys)
        except Problem as problem:
            suspects = keys_that_may_not_hold(stub, problem.findings[0]) if stub else set()
            if suspects <= replaced:
                raise
            replaced |= suspects


def _with_free_type(catalog: CatalogModel, naming: EntryName, make: _MakeDraft, keys: dict[str, Any]) -> Draft:
    """Make the draft. Its `type` is null if another entry has that page, or the catalog would not load."""
    draft = make(keys)
    if not draft.entry.type:
        return draft
    others = [entry for entry in catalog.entries.values() if entry.id != draft.entry.id]
    collision = next(paths.check_paths([*others, draft.entry], catalog.settings.base_url), None)
    if collision is None:
        return draft
    if naming.is_chosen:
        raise Problem(structs.replace(collision, fix="add this example to the entry that has the type."))
    return make(keys | {"type": None})


def _first_that_passes(pool: SessionPool, config: ExecutorConfig, make: _MakeDraft, keys: dict[str, Any]) -> Draft:
    """The draft says `type: null` if the tool's type is another on each run, as it is when it holds an id."""
    try:
        return _with_landed_if_proven(pool, config, make, keys)
    except Problem as problem:
        if problem.findings[0].code != "wrong_code" or not keys.get("type"):
            raise
    return _with_landed_if_proven(pool, config, make, keys | {"type": None})


def _with_landed_if_proven(pool: SessionPool, config: ExecutorConfig, make: _MakeDraft, keys: dict[str, Any]) -> Draft:
    if config.readback:
        draft = make(keys | {"landed": "nothing"})
        try:
            if "landed" in _run(pool, draft, config.name).checked:
                return draft
        except Problem as problem:
            if problem.findings[0].code not in _LANDED_NOT_SHOWN:
                raise
    draft = make(keys)
    _run(pool, draft, config.name)
    return draft


def _run(pool: SessionPool, draft: Draft, executor: str) -> Result:
    (result,) = run_case(pool, Case(draft.entry, 0, (executor,)))
    if result.outcome != "passed":
        raise Problem(*result.findings)
    return result
