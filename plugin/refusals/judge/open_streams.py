"""Decides how much of an event stream that stays open is its step's reply."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from refusals.judge.expectations import first_mismatch
from refusals.judge.outcomes import apply_refused_if
from refusals.judge.replies import evaluate
from refusals.model import event_streams
from refusals.model.calls import Reply, Step


class StreamRule(NamedTuple):
    """What a step needs of a stream. `refused_if` are the conditions under which its reply is a refusal."""

    step: Step
    refused_if: Sequence[str]

    def has_heard_enough(self, reply: Reply) -> bool:
        """Tell whether the events so far answer the step. With `lacks` or an expression, a later one may fail it."""
        if self._is_refused(reply):
            return True
        expect = self.step.expect
        may_fail_later = self.refused_if or (expect and (expect.lacks or expect.that))
        return not may_fail_later and self._is_satisfied(reply)

    def first_events(self, reply: Reply) -> Reply:
        """Keep the fewest events that give the same verdict as all of them, so that each run keeps the same ones."""
        is_answer = self._is_refused if self._is_refused(reply) else self._is_satisfied
        if not is_answer(reply):
            return reply
        for end in islice(event_streams.event_ends(reply.text), event_streams.MOST_EVENTS_JUDGED):
            start = event_streams.up_to(reply, end)
            if is_answer(start):
                return start
        return reply

    def _is_refused(self, reply: Reply) -> bool:
        return apply_refused_if(reply, *self.refused_if).outcome == "refused"

    def _is_satisfied(self, reply: Reply) -> bool:
        step = self.step
        if self._is_refused(reply) or (step.expect and first_mismatch(step.expect, reply)):
            return False
        if step.until and not evaluate(step.until, reply):
            return False
        return all(evaluate(expression, reply) is not None for expression in step.save.values())
