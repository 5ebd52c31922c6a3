"""Shows a progress bar while examples run."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

from refusals.model.results import Outcome


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Sequence[Outcome]], None] | None]:
    """Show a bar of `total` steps on standard error, and yield the function that advances it by one.

    That function takes the outcomes of the step that has finished. If standard error is not a terminal, yield None.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    failures_column = TextColumn("{task.description}", style="red", markup=False)
    columns = (TextColumn("Verifying"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), failures_column)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        failure_count = 0

        def advance(outcomes: Sequence[Outcome]) -> None:
            nonlocal failure_count
            failure_count += sum(outcome in ("failed", "broken") for outcome in outcomes)
            description = f"{failure_count} failing" if failure_count else ""
            bar.update(task, advance=1, description=description)

        yield advance
