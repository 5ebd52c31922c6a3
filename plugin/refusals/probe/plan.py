"""Chooses what to probe: examples whose server is ours, and of their bends a seeded few."""

import itertools
import re
from collections.abc import Iterator, Sequence
from random import Random

from msgspec import Struct, structs

from refusals.calls import Step
from refusals.catalog.model import CatalogModel, Example, ExecutorConfig
from refusals.diagnostics import Finding, Location, error, warning
from refusals.probe.mutations import Mutation, mutations_of, operation
from refusals.results import Result
from refusals.verify.cases import Case

_LOOPBACK = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\]|0\.0\.0\.0)(:(\d+|\$\{port2?\}))?(/|$)")
_OUR_PORT = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\]):\$\{port2?\}(/|$)")


class Trial(Struct, frozen=True):
    """One bend of step number `position` of an example's `after` or `calls`. `passed` is its unbent run."""

    case: Case
    position: int
    bend: Mutation
    passed: Result

    @property
    def executor(self) -> str:
        return self.case.executors[0]

    @property
    def right(self) -> Step:
        return right_steps(self.case.example)[self.position]

    @property
    def lead_in(self) -> Example:
        """The example, up to the step that is bent."""
        example = self.case.example
        return structs.replace(example, after=example.after[: self.position], calls=example.calls[: self.position])


def right_steps(example: Example) -> tuple[Step, ...]:
    return example.after or example.calls


def ours_only(catalog: CatalogModel, cases: Sequence[Case]) -> tuple[list[Case], list[Finding]]:
    """A case for each executor on which there is a call to bend, and a finding for each server that is not ours."""
    kept: list[Case] = []
    foreign: dict[str, Location] = {}
    for case in cases:
        if case.example.skip or not any(step.tool or step.request for step in right_steps(case.example)):
            continue
        for name in case.executors:
            reasons = dict(_foreign(catalog.settings.executors[name], case))
            foreign |= reasons
            kept += [] if reasons else [structs.replace(case, executors=(name,))]
    fix = "add an executor that starts a copy of the server, with `start` and ${port}, `app` or `command`."
    findings = []
    for what, where in foreign.items():
        message = f"{what} a server that we did not start, and a bent call could damage its data"
        findings.append(
            warning("external_server", where, message, fix) if kept else error("external_server", where, message, fix)
        )
    return kept, findings


def _foreign(config: ExecutorConfig, case: Case) -> Iterator[tuple[str, Location]]:
    url = config.own.get("url")
    if url is not None and not (_LOOPBACK if config.start else _OUR_PORT).match(str(url)):
        yield f'the executor "{config.name}" is not probed: it talks to', config.where.at("url")
        return
    for step in (*config.steps, *case.example.steps):
        target = (step.request or "/").split(maxsplit=1)[-1]
        if target.startswith(("http", "${env.")) and not _OUR_PORT.match(target):
            yield f"{case.entry.id} is not probed: a step names", step.where.at("request")


def choose_trials(passed: Sequence[tuple[Case, Result]], seed: int, limit: int) -> tuple[list[Trial], int]:
    """At most `limit` trials, spread over the operations, and how many there were to choose from."""
    by_operation: dict[tuple[str, str], dict[object, Trial]] = {}
    # The same bend of the same operation is tried once, where it has the shortest way there.
    for case, result in sorted(passed, key=lambda pair: len(pair[0].example.steps)):
        for position, step in enumerate(right_steps(case.example)):
            for bend in mutations_of(step, result.saved, seed):
                trials = by_operation.setdefault((case.executors[0], operation(step)), {})
                trials.setdefault((bend.kind, bend.part, bend.path), Trial(case, position, bend, result))
    random = Random(seed)
    hands = [random.sample(list(trials.values()), len(trials)) for trials in by_operation.values()]
    random.shuffle(hands)
    dealt = [trial for turn in itertools.zip_longest(*hands) for trial in turn if trial]
    chosen = set(map(id, dealt[:limit]))
    return [trial for trials in by_operation.values() for trial in trials.values() if id(trial) in chosen], len(dealt)
