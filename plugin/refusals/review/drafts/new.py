"""Drafts an entry from what a wrong call really gets back."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from refusals.calls import CALL_KINDS, describe
from refusals.catalog import paths, redaction, values
from refusals.catalog.model import Catalog, ExecutorConfig
from refusals.diagnostics import NOWHERE, Problem, choose, error
from refusals.review.drafts.draft import Draft, make_draft
from refusals.review.drafts.naming import Names, title_for_name
from refusals.review.drafts.proving import executor_key, proven, without_secrets
from refusals.review.drafts.shorthand import read_step
from refusals.review.drafts.sighting import Sighting, could_be_meant, describing, reason_keys, sight
from refusals.verify.play import prepare
from refusals.verify.replies import evaluate, shown
from refusals.verify.running import open_theatre
from refusals.verify.theatre import Theatre


class Wish(Struct, frozen=True, kw_only=True):
    """What the user typed."""

    name: str
    before: str
    after: Sequence[str]
    setup: Sequence[str] = ()
    executor: str | None = None
    title: str | None = None


def check_name(catalog: Catalog, name: str) -> None:
    """Raises `Problem` if the name is taken."""
    if owner := Names(catalog).owner(name):
        fix = "choose another name, or add --dry-run to print the entry and copy from it."
        raise Problem(error("name_collision", NOWHERE, f'the name "{name}" is taken by {owner}', fix))


def draft_entry(catalog: Catalog, wish: Wish) -> tuple[Draft, list[str]]:
    """A verified draft, and advice for its author. Writes nothing. Raises `Problem`."""
    if faults := list(values.name(wish.name, NOWHERE)):
        raise Problem(*faults)
    try:
        with open_theatre(catalog) as theatre:
            return _drafted(theatre, wish, _executor(catalog, wish.executor))
    except Problem as problem:
        raise Problem(*map(redaction.for_catalog(catalog).finding, problem.findings)) from None


def _executor(catalog: Catalog, name: str | None) -> ExecutorConfig:
    executors = catalog.settings.executors
    chosen = [name] if name else catalog.settings.executor[:1] or list(executors)
    if len(chosen) == 1 and chosen[0] in executors:
        return executors[chosen[0]]
    message = f'catalog.yml has no executor "{name}"' if name else "catalog.yml names no default executor"
    fix = f"pass --executor: {choose(name or '', executors, 'executors')}"
    fix = fix if executors else "add one to catalog.yml, such as `executors: {local: {uses: cli}}`."
    raise Problem(error("unknown_executor", catalog.settings.where.at("executors"), message, fix))


def _drafted(theatre: Theatre, wish: Wish, config: ExecutorConfig) -> tuple[Draft, list[str]]:
    catalog, name = theatre.catalog, wish.name
    steps = _steps(wish, config, theatre.bindings[config.name].kind.steps)
    head = {"title": wish.title or title_for_name(name)} | executor_key(catalog, config.name)
    outline = make_draft(catalog, name, head | steps)
    seen = _observed(theatre, outline, config)
    steps = without_secrets(catalog, steps, rejected=seen.reply.status == 401)
    if seen.guess.title and not wish.title:
        head["title"] = seen.guess.title

    def attempt(seen: Sighting) -> Draft:
        return proven(theatre, name, head | reason_keys(seen, name, catalog, config) | steps, config.name)

    try:
        draft = attempt(seen)
    except Problem as problem:
        if problem.findings[0].code != "wrong_words":
            raise
        # Something in the words differs from run to run, and a second look shows what.
        draft = attempt(seen.widened(_observed(theatre, outline, config)))
    others = [entry for entry in catalog.entries.values() if entry.id != draft.entry.id]
    clashes = paths.check_paths([*others, draft.entry], catalog.settings.base_url)
    if draft.entry.type and (clash := next(clashes, None)):
        raise Problem(structs.replace(clash, fix="add this example to the entry that has the type."))
    return draft, _advice(catalog, config, seen, draft)


def _steps(wish: Wish, config: ExecutorConfig, kinds: Sequence[str]) -> dict[str, Any]:
    typed = {"setup": wish.setup, "before": [wish.before], "after": wish.after}
    steps = {key: [read_step(text, f"--{key}", kinds) for text in texts] for key, texts in typed.items() if texts}
    for key, written in steps.items():
        for kind in (kind for step in written for kind in CALL_KINDS if kind in step and kind not in (*kinds, "run")):
            message = f'--{key} has a `{kind}` step, and the executor "{config.name}" uses {config.uses}'
            fix = f"write the step with {' or '.join(f'`{legal}`' for legal in kinds or ['run'])}, or pass --executor."
            raise Problem(error("unfit_step", NOWHERE, message, fix))
    return steps | {"before": steps["before"][0]}


def _observed(theatre: Theatre, outline: Draft, config: ExecutorConfig) -> Sighting:
    (example,) = outline.entry.examples
    assert example.before
    with theatre.stage(config.name, {}) as stage:
        prepare(stage, example.setup)
        stage.write(example.before.files, example.before.where)
        step = stage.resolve(example.before)
        for _ in range(step.repeat):
            reply = stage.send(step)
        if reply.outcome == "ok" and config.refused_if and evaluate(config.refused_if, reply):
            reply = structs.replace(reply, outcome="refused")
        if reply.outcome == "refused" or could_be_meant(reply):
            return sight(stage, step, reply, example.after, ())
        details = (("call", describe(step)), ("reply", shown(reply)))
        if reply.outcome == "ok":
            fix = "change it so that the tool refuses it. If the tool reports errors in a success, set `refused_if`."
            raise Problem(error("before_succeeded", NOWHERE, "--before is not refused", fix, details))
        fix = "a crash is not a refusal: mend the call or the tool, or see the executor's `refuses_with`."
        raise Problem(error("call_broken", NOWHERE, f"--before is broken: {reply.reason}", fix, details))


def _advice(catalog: Catalog, config: ExecutorConfig, seen: Sighting, draft: Draft) -> list[str]:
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
