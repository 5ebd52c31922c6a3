"""Runs examples a second time, to see which parts of their replies vary."""

import time
from collections.abc import Callable, Sequence

from msgspec import structs

from refusals.catalog.model import CatalogModel
from refusals.judge.varying import differences
from refusals.model.results import RedactedResult, Result
from refusals.run.cases import Case

# Long enough for a clock that shows whole seconds to move on.
SECONDS_BETWEEN_RUNS = 2.0


def wait_for_second_run(first_ended: float) -> None:
    """Wait for what is left of the pause. `first_ended` is a reading of `time.monotonic`."""
    time.sleep(max(0, first_ended + SECONDS_BETWEEN_RUNS - time.monotonic()))


def with_what_varies(
    catalog: CatalogModel,
    results: Sequence[RedactedResult],
    is_wanted: Callable[[Result], bool],
    run: Callable[[list[Case]], Sequence[Result]],
) -> tuple[RedactedResult, ...]:
    """Run the wanted ones of the passed results again, after one wait, and return all with their `varies`.

    `run` must start the tools anew, or a value that is chosen at their start would seem to be fixed.
    """
    wanted = [result for result in results if result.outcome == "passed" and is_wanted(result)]
    if not wanted:
        return tuple(results)
    wait_for_second_run(max(result.ended for result in wanted))
    cases = [Case(catalog.entries[result.entry], result.index, (result.executor or "",)) for result in wanted]
    # A run that fails has other replies for other reasons, so it shows nothing.
    second_runs = {result.key: result for result in run(cases) if result.outcome == "passed"}
    return tuple(_compared(result, second_runs.get(result.key)) for result in results)


def _compared(first: RedactedResult, second: Result | None) -> RedactedResult:
    if second is None:
        return first
    exchanges = []
    for exchange, again in zip(first.exchanges, second.exchanges, strict=True):
        places = differences(exchange.reply, again.reply, headers=True)
        exchanges.append(structs.replace(exchange, varies=tuple(sorted(places))))
    return structs.replace(first, exchanges=tuple(exchanges))
