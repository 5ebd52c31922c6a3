"""The facts that an entry can claim, each with its check, and the state in which a run leaves them.

Reports, recordings and pages say about a fact only what its state here says. Advice, such as `fix`, has no state,
because no run can prove a sentence.
"""

import enum
from collections.abc import Callable
from typing import NamedTuple

from refusals.catalog.model import Entry, Refusal
from refusals.judge import landed, reasons
from refusals.judge.evidence import Evidence
from refusals.model.diagnostics import Problem


class State(enum.Enum):
    """What a run has shown about one claim."""

    # The run would have come out differently had the claim been false.
    PROVEN = "proven"
    # The run shows that it is false, and the example fails.
    DISPROVEN = "disproven"
    UNCHECKED = "unchecked"


class Moment(enum.Enum):
    """The reply after which a claim is judged."""

    BEFORE = enum.auto()
    END = enum.auto()


class Claim(NamedTuple):
    """A key of a refusal that says something about the tool.

    `check` returns True if the evidence proves the claim, raises `Problem` if it disproves it, and otherwise returns
    False. `description` is how a page names it.
    """

    key: str
    description: str
    check: Callable[[Evidence], bool]
    moment: Moment = Moment.BEFORE


CLAIMS = (
    Claim("code", "the code", reasons.check_code),
    Claim("status", "the HTTP status", reasons.check_status),
    Claim("message", "the message, word for word", reasons.check_message),
    Claim("contains", "the quoted words", reasons.check_contains),
    Claim("type", "the type URI", reasons.check_type),
    Claim("fields", "the evidence fields", reasons.check_fields),
    Claim("headers", "the headers", reasons.check_headers),
    Claim("landed", "what landed", landed.check_landed, Moment.END),
)

# The checks that are about the example, and not about one key of the entry. `Result.checked` names these too.
EXAMPLE_CHECKS = {
    "advice": "the tool sends this advice",
    "after": "the right call succeeds",
    "calls": "every call succeeds",
    "expect": "the expected answers",
    "guards": "the fix keeps its guards",
    "arguments": "the fix sends only declared arguments",
    "agreement": "every executor gives the same message",
}

# Every name that `Result.checked` and `Result.unchecked` may hold, in their order, with the words for a page.
DESCRIPTIONS = {
    "refused": "the wrong call is refused",
    **{claim.key: claim.description for claim in CLAIMS},
    **EXAMPLE_CHECKS,
}


def claims_of(entry: Entry) -> list[Claim]:
    """Return the claims that an entry makes: those whose key has a value."""
    if not isinstance(entry, Refusal):
        return []
    return [claim for claim in CLAIMS if getattr(entry, claim.key)]


class Verdicts:
    """The state of each claim and check in one run of an example. Every claim starts as unchecked."""

    def __init__(self, entry: Entry) -> None:
        self._claims = claims_of(entry)
        self.states = {claim.key: State.UNCHECKED for claim in self._claims}

    def judge(self, moment: Moment, evidence: Evidence) -> None:
        """Check the claims of this moment. Raises `Problem` at the first one that is disproven."""
        for claim in self._claims:
            if claim.moment is moment:
                self.judge_claim(claim, evidence)
        if moment is Moment.BEFORE and reasons.sends_default_type(evidence):
            # The author has not claimed this, so it is not listed where it is unproven.
            self.passed("type")

    def judge_claim(self, claim: Claim, evidence: Evidence) -> None:
        """Check one claim. Raises `Problem` if it is disproven."""
        try:
            if claim.check(evidence):
                self.states[claim.key] = State.PROVEN
        except Problem:
            self.states[claim.key] = State.DISPROVEN
            raise

    def passed(self, check: str) -> None:
        """Note that a check which is no claim, such as `after`, has passed."""
        self.states[check] = State.PROVEN

    def names(self, state: State) -> tuple[str, ...]:
        """Return the claims and checks that are in this state."""
        return tuple(name for name in DESCRIPTIONS if self.states.get(name) is state)
