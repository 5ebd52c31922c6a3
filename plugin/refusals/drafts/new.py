"""Drafts an entry from what a wrong call really gets back."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from refusals import redaction
from refusals.calls import CALL_KINDS, describe_call
from refusals.catalog import paths, values
from refusals.catalog.model import CatalogModel, ExecutorConfig
from refusals.diagnostics import NOWHERE, Problem, choose, error
from refusals.drafts.draft import Draft, make_draft
from refusals.drafts.naming import Names, title_for_name
from refusals.drafts.observation import ObservedRefusal, could_be_meant, describing, observe_refusal, reason_keys
from refusals.drafts.shorthand import read_step
from refusals.drafts.verification import executor_key, proven, without_secrets
from refusals.verify.example_run import run_setup
from refusals.verify.parallel import open_pool
from refusals.verify.pool import SessionPool
from refusals.verify.replies import apply_refused_if, describe_reply


class DraftRequest(Struct, frozen=True, kw_only=True):
    """What the user typed."""

    name: str
    before: str
    after: Sequence[str]
    setup: Sequence[str] = ()
    executor: str | None = None
    title: str | None = None


def check_name(catalog: CatalogModel, name: str) -> None:
    """Raises `Problem` if the name is taken."""
    if owner := Names(catalog).owner(name):
        fix = "choose another name, or add --dry-run to print the entry and copy from it."
        raise Problem(error("name_collision", NOWHERE, f'the name "{name}" is taken by {owner}', fix))


def draft_entry(catalog: CatalogModel, wish: DraftRequest) -> tuple[Draft, list[str]]:
    """A verified draft, and advice for its author. Writes nothing. Raises `Problem`."""
    if faults := list(values.name(wish.name, NOWHERE)):
        raise Problem(*faults)
    try:
        with open_pool(catalog) as pool:
            return _drafted(pool, wish, _executor(catalog, wish.executor))
    except Problem as problem:
        raise Problem(*map(redaction.for_catalog(catalog).finding, problem.findings)) from None


def _executor(catalog: CatalogModel, name: str | None) -> ExecutorConfig:
    executors = catalog.settings.executors
    chosen = [name] if name else catalog.settings.executor[:1] or list(executors)
    if len(chosen) == 1 and chosen[0] in executors:
        return executors[chosen[0]]
    message = f'catalog.yml has no executor "{name}"' if name else "catalog.yml names no default executor"
    fix = f"pass --executor: {choose(name or '', executors, 'executors')}"
    fix = fix if executors else "add one to catalog.yml, such as `executors: {local: {uses: cli}}`."
    raise Problem(error("unknown_executor", catalog.settings.where.at("executors"), message, fix))


def _drafted(pool: SessionPool, wish: DraftRequest, config: ExecutorConfig) -> tuple[Draft, list[str]]:
    catalog, name = pool.catalog, wish.name
    steps = _steps(wish, config, pool.bindings[config.name].kind.steps)
    head = {"title": wish.title or title_for_name(name)} | executor_key(catalog, config.name)
    outline = make_draft(catalog, name, head | steps)
    seen = _observed(pool, outline, config)
    steps = without_secrets(catalog, steps, rejected=seen.reply.status == 401)
    if seen.guess.title and not wish.title:
        head["title"] = seen.guess.title

    def attempt(seen: ObservedRefusal) -> Draft:
        return proven(pool, name, head | reason_keys(seen, name, catalog, config) | steps, config.name)

    try:
        draft = attempt(seen)
    except Problem as problem:
        if problem.findings[0].code != "wrong_words":
            raise
        # Something in the words differs from run to run, and a second look shows what.
        draft = attempt(seen.widened(_observed(pool, outline, config)))
    others = [entry for entry in catalog.entries.values() if entry.id != draft.entry.id]
    clashes = paths.check_paths([*others, draft.entry], catalog.settings.base_url)
    if draft.entry.type and (clash := next(clashes, None)):
        raise Problem(structs.replace(clash, fix="add this example to the entry that has the type."))
    return draft, _advice(catalog, config, seen, draft)


def _steps(wish: DraftRequest, config: ExecutorConfig, kinds: Sequence[str]) -> dict[str, Any]:
    typed = {"setup": wish.setup, "before": [wish.before], "after": wish.after}
    steps = {key: [read_step(text, f"--{key}", kinds) for text in texts] for key, texts in typed.items() if texts}
    for key, written in steps.items():
        for kind in (kind for step in written for kind in CALL_KINDS if kind in step and kind not in (*kinds, "run")):
            message = f'--{key} has a `{kind}` step, and the executor "{config.name}" uses {config.uses}'
            fix = f"write the step with {' or '.join(f'`{legal}`' for legal in kinds or ['run'])}, or pass --executor."
            raise Problem(error("unfit_step", NOWHERE, message, fix))
    return steps | {"before": steps["before"][0]}


def _observed(pool: SessionPool, outline: Draft, config: ExecutorConfig) -> ObservedRefusal:
    (example,) = outline.entry.examples
    assert example.before
    with pool.session(config.name, {}) as session:
        run_setup(session, example.setup)
        session.write(example.before.files, example.before.where)
        step = session.resolve(example.before)
        for _ in range(step.repeat):
            reply = session.send(step)
        reply = apply_refused_if(reply, example, config)
        if reply.outcome == "refused" or could_be_meant(reply):
            return observe_refusal(session, step, reply, example.after, ())
        details = (("call", describe_call(step)), ("reply", describe_reply(reply)))
        if reply.outcome == "ok":
            fix = "change it so that the tool refuses it. If the tool reports errors in a success, set `refused_if`."
            raise Problem(error("before_succeeded", NOWHERE, "--before is not refused", fix, details))
        fix = "a crash is not a refusal: mend the call or the tool, or see the executor's `refuses_with`."
        raise Problem(error("call_broken", NOWHERE, f"--before is broken: {reply.reason}", fix, details))


def _advice(catalog: CatalogModel, config: ExecutorConfig, seen: ObservedRefusal, draft: Draft) -> list[str]:
    advice, guess, here = [], seen.guess, f'the executor "{config.name}"'
    if guess.code and guess.code_at and not (config.code_at or config.code_regex):
        advice.append(f"The code is not checked yet: add `code_at: {guess.code_at}` to {here}.")
    # Other entries' messages are found where they are now, and a status's two-word phrase is no message.
    unworded = not any(entry.message for entry in (*catalog.refusals, draft.entry)) and seen.said.count(" ") > 1
    if unworded and guess.message_at and not config.message_at:
        advice.append(f"To hold whole messages to their words, add `message_at: {guess.message_at}` to {here}.")
    if (other := describing(catalog, config, seen.reply)) and other.name != draft.entry.name:
        advice.append(f"{other.where.file} describes this reply too. If they are one refusal, keep one entry.")
    return advice
