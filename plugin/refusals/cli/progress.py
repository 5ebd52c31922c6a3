"""Shows how far a run has come, where someone is watching."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

from refusals.results import Result


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Sequence[Result]], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    failures = TextColumn("{task.description}", style="red", markup=False)
    columns = (TextColumn("Verifying"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), failures)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        failed: list[Result] = []

        def advance(results: Sequence[Result]) -> None:
            failed.extend(result for result in results if result.outcome in ("failed", "broken"))
            bar.update(task, advance=1, description=f"{len(failed)} failing" if failed else "")

        yield advance
