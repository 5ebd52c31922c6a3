"""What is falsified (a `Subject`), and one way of doing so (a `Change`)."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from falsification.runs import Fault, Tape, Verdict
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Entry, Example
from refusals.model.calls import Reply, Step

SEED = 1
# A word of a message. A placeholder is matched too, so that its name is not taken for one.
_WORD_OR_PLACEHOLDER = re.compile(r"\{\w+\}|(?P<word>[^\W_]+)")


@dataclass
class Subject:
    """A passing example on one executor, with what the real tool answered."""

    catalog: CatalogModel
    entry: Entry
    index: int
    config: ExecutorConfig
    tape: Tape
    verdict: Verdict

    @property
    def name(self) -> str:
        """The entry, the example's number and the executor."""
        return f"{self.entry.id}[{self.index}] on {self.config.name}"

    @property
    def example(self) -> Example:
        """The example, as it is written."""
        return self.entry.examples[self.index]

    @property
    def refusal(self) -> Reply:
        """The real reply to `before`."""
        return self.tape.of("before")[-1].reply

    @property
    def readbacks(self) -> list[Step]:
        """The example's readback and the executor's, where they exist. The first is the one that counts."""
        return [step for step in (self.example.readback, self.config.readback) if step]

    @cached_property
    def random(self) -> random.Random:
        """Its own seeded choices, which a new entry elsewhere does not alter."""
        return random.Random(f"{SEED} {self.name}")

    def nonsense(self) -> str:
        """Return a word that no tool says."""
        return "zq" + "".join(self.random.choices("bcdfghjklmnpvwx", k=6))


def _always(verdict: Verdict) -> bool:
    return True


@dataclass
class Change:
    """One thing made false: in the entry, in its example, or by a fault in the tool.

    `claim` must not be in `checked` afterwards. `counts` is asked after the run whether the claim was really false.
    """

    kind: str
    claim: str
    detail: str = ""
    entry: Entry | None = None
    example: Example | None = None
    fault: Fault | None = None
    # The executor is given this `refused_if`. Only a run from a tape can do that.
    refused_if: str | None = None
    alters_what_is_sent: bool = False
    counts: Callable[[Verdict], bool] = _always


def words_of(text: str) -> list[re.Match[str]]:
    """Return the literal words of a message or a quote."""
    return [found for found in _WORD_OR_PLACEHOLDER.finditer(text) if found["word"]]


def similar_code(code: str) -> str:
    """Return another code that starts with this one, and that the same `code_regex` still finds."""
    return code + code[-1]
