"""What may be claimed about an example: never more than was checked."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from refusals.catalog.model import Entry, Example, Refusal
from refusals.results import CHECKS, Result

Standing = Literal["passed", "failed", "broken", "skipped", "unverified"]


class Mark(Struct, frozen=True):
    """`checked` maps each check to the executors that made it; `lacking` are the executors that did not pass."""

    outcome: Standing
    executors: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    checked: dict[str, tuple[str, ...]] = {}
    unchecked: tuple[str, ...] = ()
    recorded: bool = False
    skip: str | None = None

    @property
    def sentences(self) -> list[str]:
        """Plain text, with `code` in backticks."""
        if not self.executors and self.outcome in ("skipped", "unverified"):
            return [f"Not verified: {self.skip}" if self.skip else "Not verified: this example has not been run."]
        out = []
        if self.outcome in ("failed", "broken"):
            out.append("Failed verification: the tool does not do what this example says.")
        if self.executors:
            out.append(f"Verified on {_names(self.executors)}{' when its replies were recorded' * self.recorded}.")
        if self.lacking:
            out.append(f"Not verified on {_names(self.lacking)}{f': {self.skip}' if self.skip else '.'}")
        if self.checked:
            claims = (
                CHECKS[name] + ("" if on == self.executors else f" (on {_names(on)})")
                for name, on in self.checked.items()
            )
            out.append(f"Checked: {'; '.join(claims)}.")
        if self.unchecked:
            out.append(f"Not checked: {'; '.join(CHECKS[name] for name in self.unchecked)}.")
        return out


def _names(executors: Sequence[str]) -> str:
    *others, last = (f"`{name}`" for name in executors)
    return f"{', '.join(others)} and {last}" if others else last


def mark(entry: Entry, example: Example, results: Sequence[Result]) -> Mark:
    if example.skip:
        return Mark("skipped", skip=example.skip)
    passed = [result for result in results if result.outcome == "passed"]
    executors = tuple(result.executor or "" for result in passed)
    lacking = tuple(name for name in example.executor if name not in executors)
    outcomes = {result.outcome for result in results}
    worst: tuple[Standing, ...] = ("failed", "broken", "skipped")
    otherwise: Standing = "passed" if passed and not lacking else "unverified"
    checked = {
        name: on
        for name in CHECKS
        if (on := tuple(result.executor or "" for result in passed if name in result.checked))
    }
    # Only a run of all the executors together compares them. One that was recorded later, alone, may have drifted.
    if len(checked.get("agreement", ())) < len(example.executor):
        checked.pop("agreement", None)
    return Mark(
        outcome=next((outcome for outcome in worst if outcome in outcomes), otherwise),
        executors=executors,
        lacking=lacking,
        checked=checked,
        unchecked=tuple(name for name in _stated(entry, example) if passed and name not in checked),
        recorded=any(result.recorded for result in passed),
        skip=next((result.skip for result in results if result.skip), None),
    )


def _stated(entry: Entry, example: Example) -> list[str]:
    """The checks that a reader would take for made."""
    if not isinstance(entry, Refusal):
        return []
    keys = [key for key in ("code", "status", "message", "contains", "fields", "landed") if getattr(entry, key)]
    implied = {"locks": entry.locks and example.after, "agreement": len(example.executor) > 1}
    return keys + [name for name, applies in implied.items() if applies]
