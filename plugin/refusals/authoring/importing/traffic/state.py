"""Guesses which earlier calls made the state that a pair needs. Only a replay can show that a guess is right."""

from collections.abc import Sequence

from refusals.authoring.importing.traffic.pairing import REACH, Pair
from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.authoring.importing.traffic.saved_values import IN_PATH, sent_values
from refusals.authoring.importing.traffic.steps import has_usable_body

# Of many writes to one thing, the first ones made it and the last ones left it as it was.
_FIRST_RELATED = 4
_LAST_RELATED = 12
_LAST_WRITES = 30


def related_writes(pair: Pair, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the accepted writes, up to the pair's last call, that are about the same thing as one of its calls."""
    ends = [call for call in pair if call]
    related = [write for write in _writes(pair, calls) if any(_is_related(write, call) for call in ends)]
    del related[_FIRST_RELATED:-_LAST_RELATED]
    return [write for write in related if has_usable_body(write.entry)]


def recent_writes(pair: Pair, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the related writes, and the last writes to anything else."""
    last = [write for write in _writes(pair, calls)[-_LAST_WRITES:] if has_usable_body(write.entry)]
    return sorted({*related_writes(pair, calls), *last}, key=lambda call: call.index)


def _writes(pair: Pair, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    last = pair.after or pair.before
    return [call for call in calls[max(0, pair.before.index - REACH) : last.index] if call.is_write]


def _is_related(write: RecordedCall, call: RecordedCall) -> bool:
    path = call.segments
    if len(path) > 1 and write.segments[:2] == path[:2]:
        return True
    if write.segments != path[: len(write.segments)]:
        return False
    # The write went to a collection. It counts if it names the same thing, as `{"uid": "movies"}` does.
    written = {value.text for value in sent_values(write) if value.name not in write.step.headers}
    for value in sent_values(call):
        if value.text in written and (value.name == IN_PATH or write.segments == path):
            return True
    return False
