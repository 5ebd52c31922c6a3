"""Finds the examples that a run of a part of the catalog must add, because they may reveal a secret.

The tool may repeat, in any reply, a value that only another example shows to be a secret.
"""

import contextlib
from collections.abc import Collection, Iterable, Sequence

from msgspec import structs

from refusals.catalog.model import CatalogModel
from refusals.judge.comparison import may_reveal_a_secret
from refusals.model.diagnostics import Problem
from refusals.model.results import ResultKey
from refusals.recordings.store import Recordings
from refusals.redaction import Redactor
from refusals.run.cases import Case, runnable, select
from refusals.run.session import StepCheck
from refusals.run.verification import verify


def revealing_cases(
    catalog: CatalogModel,
    redactor: Redactor,
    executors: Collection[str],
    *,
    besides: Iterable[Case] = (),
    with_unrecorded: bool = True,
) -> list[Case]:
    """Return a case for each example and executor whose recording hides a value, or is missing.

    The cases in `besides` are run anyway, and are left out.
    """
    recordings = Recordings(catalog, redactor=redactor).current
    left_out = {ResultKey(case.entry.id, case.index, name) for case in besides for name in case.executors}
    cases = []
    for case in runnable(select(catalog)):
        for name in case.executors:
            key = ResultKey(case.entry.id, case.index, name)
            if name not in executors or key in left_out:
                continue
            recorded = recordings.get(key)
            if recorded is None:
                may_reveal = with_unrecorded
            else:
                # Every example runs the executor's `setup`.
                may_reveal = may_reveal_a_secret(recorded, catalog.settings.executors[name].saves)
            if may_reveal:
                cases.append(structs.replace(case, executors=(name,)))
    return cases


def usable_executors(catalog: CatalogModel, chosen: Iterable[str], only: str | None) -> set[str]:
    """Return the `chosen` executors, and those whose tool we start ourselves. `only` is the value of --executor."""
    if only is not None:
        return {only}
    return {*chosen, *(name for name, config in catalog.settings.executors.items() if not config.external)}


def learn_secrets(
    catalog: CatalogModel,
    cases: Sequence[Case],
    redactor: Redactor,
    jobs: int | None = None,
    check_step: StepCheck | None = None,
) -> None:
    """Run the cases for the redactor alone. Nobody asked for their verdicts."""
    with contextlib.suppress(Problem):
        verify(catalog, cases, jobs, check_step=check_step, redactor=redactor)
