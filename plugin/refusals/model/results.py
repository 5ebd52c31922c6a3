"""What verifying found, as data."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from refusals.model.calls import Reply
from refusals.model.diagnostics import Finding

Outcome = Literal["passed", "failed", "broken", "skipped"]
Phase = Literal["before", "readback", "after", "calls"]
OUTCOMES: tuple[Outcome, ...] = ("passed", "failed", "broken", "skipped")


class Exchange(Struct, frozen=True):
    """The reply to one step, which is number `step` of its phase. A repeated step keeps its last reply.

    `varies` has the places at which a second run got another reply, as `recordings.varying` writes them. It is None
    in a live result for which no second run has passed.
    """

    phase: Phase
    step: int
    reply: Reply
    varies: tuple[str, ...] | None = None


class ResultKey(NamedTuple):
    """What a result is the result of: an entry's id, the index of one of its examples, and an executor's name."""

    entry: str
    example_index: int | None
    executor: str | None


class Result(Struct, frozen=True, kw_only=True):
    """How one example ended on one executor.

    `index` is the example's place in its entry, or None for a skipped entry that has no examples. `recorded` is true if
    this was read from a recording and not run.

    `checked` names the claims that were proven and the other checks that passed, and `unchecked` the entry's claims
    that were neither proven nor disproven. `verify/claims.py` has all the names.

    `version` is what the executor's `version` step gave, if it has one. `reveals_secret` is true if a reply to one of
    the example's own steps gave out a secret that other examples may repeat. `is_read_only` is true if an MCP
    server declares that the tool of `before` changes nothing.

    `python_forms` says what a script must write for each Python tool that is not a plain function of JSON data, such
    as "await" or "for". Those of the target itself, such as "with", are under the empty name.
    """

    entry: str
    index: int | None
    executor: str | None
    outcome: Outcome
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    exchanges: tuple[Exchange, ...] = ()
    saved: dict[str, Any] = {}
    version: str | None = None
    findings: tuple[Finding, ...] = ()
    skip: str | None = None
    recorded: bool = False
    reveals_secret: bool = False
    is_read_only: bool = False
    python_forms: dict[str, list[str]] = {}
    seconds: float = 0.0
    # A reading of `time.monotonic`.
    ended: float = 0.0

    @property
    def key(self) -> ResultKey:
        """What this is the result of."""
        return ResultKey(self.entry, self.index, self.executor)


class RedactedResult(Result, frozen=True, kw_only=True):
    """A result with no secret in its replies and saved values. Only `Redactor.result` makes one.

    Whatever stores, renders or prints a result takes this class.
    """


class Report(Struct, frozen=True):
    """All that a command found. `findings` is complete: it also holds those of each result."""

    results: tuple[RedactedResult, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def summary(self) -> dict[str, int]:
        """The number of results with each outcome."""
        outcomes = [result.outcome for result in self.results]
        return {outcome: outcomes.count(outcome) for outcome in OUTCOMES}
