"""Drafts an entry from what a wrong call really gets back. This is the work of `refusals new`."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct, structs

from refusals.authoring.drafts.credentials import without_secrets
from refusals.authoring.drafts.draft import Draft, executor_key, make_draft
from refusals.authoring.drafts.matching import find_matching_entry, find_unfinished
from refusals.authoring.drafts.naming import TakenNames, title_for_name
from refusals.authoring.drafts.observation import ObservedRefusal, may_be_deliberate, observe_refusal
from refusals.authoring.drafts.pairs import EntryName, ObservedPair, draft_from_pair, unfinished_named
from refusals.authoring.drafts.reason_keys import reads_codes
from refusals.authoring.new.shorthand import read_step
from refusals.catalog import consistency, values
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Example
from refusals.judge.outcomes import apply_refused_if, refused_if_for
from refusals.judge.replies import config_for, exchange_details
from refusals.model.calls import CALL_KINDS, Cause, Reply, Step
from refusals.model.diagnostics import NOWHERE, Problem, error, suggest_choice
from refusals.redaction import Redactor
from refusals.run.pool import SessionPool
from refusals.run.process_state import open_pool
from refusals.run.second_run import wait_for_second_run
from refusals.run.steps import hint_for_broken, run_example_setup
from refusals.run.verification import learn_secrets, revealing_cases, usable_executors


class DraftRequest(Struct, frozen=True, kw_only=True):
    """The arguments of `refusals new`, as the user typed them."""

    name: str
    before: str
    after: Sequence[str] = ()
    retry: str | None = None
    setup: Sequence[str] = ()
    given: Sequence[str] = ()
    executor: str | None = None
    title: str | None = None


class NewEntry(NamedTuple):
    """A verified draft, and sentences of advice for its author."""

    draft: Draft
    advice: list[str]


def check_name_is_free(catalog: CatalogModel, name: str) -> None:
    """Raise `Problem` if an entry, an alias or a file of the site has the name. An unfinished entry may have it."""
    owner = TakenNames(catalog).owner_of(name)
    if owner and unfinished_named(catalog, name) is None:
        fix = "choose another name, or add --dry-run to print the entry and copy from it."
        raise Problem(error("name_collision", NOWHERE, f'the name "{name}" is taken by {owner}', fix))


def draft_entry(catalog: CatalogModel, request: DraftRequest, redactor: Redactor) -> NewEntry:
    """Run the calls, draft the entry and verify it, but write nothing. Raises `Problem`."""
    name_findings = list(values.check_name(request.name, NOWHERE))
    name_findings += consistency.check_fixture_names(request.given, NOWHERE, catalog.settings.fixtures)
    if name_findings:
        raise Problem(*name_findings)
    stub = unfinished_named(catalog, request.name)
    if stub is not None:
        executor = request.executor or next(iter(stub.executor), None)
        given = (*stub.given, *request.given)
        request = structs.replace(request, executor=executor, given=given, retry=stub.retry or request.retry)
    if not request.after and request.retry not in ("never", "later"):
        fix = "add --after with the right call. If there is none, add --retry never, or --retry later if waiting helps."
        raise Problem(error("missing_key", NOWHERE, "the entry needs a right call", fix))
    config = _choose_executor(catalog, request.executor)
    executors = usable_executors(catalog, [config.name], request.executor)
    learn_secrets(catalog, revealing_cases(catalog, redactor, executors), redactor)
    with open_pool(catalog, redactor=redactor) as pool:
        return _draft_on_executor(pool, request, config)


def _choose_executor(catalog: CatalogModel, name: str | None) -> ExecutorConfig:
    executors = catalog.settings.executors
    if name:
        candidates: Sequence[str] = [name]
        message = f'catalog.yml has no executor "{name}"'
    else:
        candidates = catalog.settings.executor[:1] or list(executors)
        message = "catalog.yml names no default executor"
    if len(candidates) == 1 and candidates[0] in executors:
        return executors[candidates[0]]
    if executors:
        fix = f"pass --executor: {suggest_choice(name or '', executors, 'executors')}"
    else:
        fix = "add one to catalog.yml, such as `executors: {local: {uses: cli}}`."
    raise Problem(error("unknown_executor", catalog.settings.where.at("executors"), message, fix))


def _draft_on_executor(pool: SessionPool, request: DraftRequest, config: ExecutorConfig) -> NewEntry:
    catalog = pool.catalog
    name = request.name
    steps = _read_steps(request, config, pool.bindings[config.name].executor_class.steps)
    context: dict[str, Any] = {}
    if request.given:
        context["given"] = tuple(dict.fromkeys(request.given))
    stub = unfinished_named(catalog, name)
    if stub is not None and stub.refused_if:
        context["refused_if"] = stub.refused_if
    if request.retry:
        context["retry"] = request.retry
    # A first draft, with no code or words yet, checks the typed steps and turns them into an example.
    heading = {"title": request.title or title_for_name(name)} | executor_key(catalog, config.name)
    (example,) = make_draft(catalog, name, heading | context | steps).entry.examples
    observed = _run_before(pool, example, config)
    wait_for_second_run(time.monotonic())
    observed = observed.with_what_varies(_run_before(pool, example, config))
    steps = without_secrets(catalog, steps, observed.reply)
    pair = ObservedPair(config=config, refusal=observed, example=context | steps)
    draft = draft_from_pair(catalog, pair, EntryName(name, is_chosen=True, title=request.title), pool)
    return NewEntry(draft, _advice(catalog, config, observed, draft))


def _read_steps(request: DraftRequest, config: ExecutorConfig, kinds: Sequence[str]) -> dict[str, Any]:
    """Return the draft's `setup`, `before` and `after` as data. `kinds` are the steps that the executor takes."""
    typed = {"setup": request.setup, "before": [request.before], "after": request.after}
    steps: dict[str, Any] = {}
    for phase, texts in typed.items():
        if texts:
            steps[phase] = [read_step(text, f"--{phase}", kinds) for text in texts]
    for phase, written in steps.items():
        for step in written:
            _check_executor_takes(step, phase, config, kinds)
    (steps["before"],) = steps["before"]
    return steps


def _check_executor_takes(step: dict[str, Any], phase: str, config: ExecutorConfig, kinds: Sequence[str]) -> None:
    for kind in CALL_KINDS:
        # A command can run beside any executor.
        if kind in step and kind not in kinds and kind != "run":
            message = f'--{phase} has a `{kind}` step, and the executor "{config.name}" uses {config.uses}'
            legal = " or ".join(f"`{name}`" for name in kinds or ["run"])
            raise Problem(error("unfit_step", NOWHERE, message, f"write the step with {legal}, or pass --executor."))


def _run_before(pool: SessionPool, example: Example, config: ExecutorConfig) -> ObservedRefusal:
    """Run the example's `setup` and `before`, and describe the refusal. Raises `Problem` if there is none."""
    assert example.before
    with pool.session(config.name, {}) as session:
        run_example_setup(session, example)
        session.write(example.before.files, example.before.where)
        step = session.resolve(example.before)
        for _ in range(step.repeat):
            reply = session.send(step)
        reply = apply_refused_if(reply, *refused_if_for(step, "before", example, config))
        if reply.outcome != "refused" and not may_be_deliberate(reply):
            raise _not_refused(step, reply)
        return observe_refusal(session, step, reply, example.after)


def _not_refused(step: Step, reply: Reply) -> Problem:
    details = exchange_details(step, reply)
    if reply.outcome == "ok":
        fix = "change it so that the tool refuses it. If the tool reports errors in a success, set `refused_if`."
        return Problem(error("before_succeeded", NOWHERE, "--before is not refused", fix, details))
    fix = hint_for_broken(step, reply, "before")
    return Problem(error("call_broken", NOWHERE, f"--before is broken: {reply.reason}", fix, details))


def _advice(catalog: CatalogModel, config: ExecutorConfig, observed: ObservedRefusal, draft: Draft) -> list[str]:
    advice = []
    guess = observed.guess
    config = config_for(observed.reply, config)
    executor = f'the executor "{config.name}"'
    if guess.code and guess.code_at and not reads_codes(config):
        advice.append(f"The code is not checked yet: add `code_at: {guess.code_at}` to {executor}.")
    if guess.message_at and not config.message_at and _message_at_would_help(catalog, observed, draft):
        advice.append(f"To check whole messages word for word, add `message_at: {guess.message_at}` to {executor}.")
    if observed.reply.cause is Cause.REDIRECT:
        advice.append("The reply is a redirect. If it only leads to the right address, it is no refusal: fix the call.")
    if draft.entry.for_example(draft.entry.examples[0]) is not draft.entry:
        advice.append("The reply has other words or another status than the entry, so the example states its own.")
    other = find_unfinished(catalog, observed) or find_matching_entry(catalog, config, observed.reply)
    if other and other.name != draft.entry.name:
        advice.append(f"{other.where.file} describes this reply too. If they are one refusal, keep one entry.")
    return advice


def _message_at_would_help(catalog: CatalogModel, observed: ObservedRefusal, draft: Draft) -> bool:
    # An entry's `message` is found where it is now, and `message_at` would look elsewhere.
    if any(entry.message for entry in (*catalog.refusals, draft.entry)):
        return False
    # A status's two-word phrase, such as "Not Found", is no message.
    return observed.message.count(" ") > 1
