"""A tool whose readback shows none of its writes, so that it cannot prove `landed: nothing`."""

from collections.abc import Iterator

from msgspec import structs

from falsification.changes import Change, Subject
from falsification.runs import Fault, Intercepted
from falsification.writes import ExtraWrite
from refusals.model.calls import Reply


def blind_readbacks(subject: Subject) -> Iterator[Change]:
    """Yield the changes for an example that sends a readback."""
    reads = subject.tape.of("readback")
    if not reads:
        return
    write = ExtraWrite(subject)
    kind = "its readback is blind, and it writes before it refuses"
    fault = _blind(write)
    yield Change(kind, "landed", fault=fault, alters_what_is_sent=True, counts=lambda _: write.has_written)

    # These answers do change, but not because of the right call.
    kind = "its readback is blind, and shows an id or the time"
    answer = reads[0].reply
    yield Change(kind, "landed", "an id", fault=_with_an_id(answer))
    yield Change(kind, "landed", "a slow right call", fault=_with_a_clock(answer, "after", 0))
    yield Change(kind, "landed", "a slow readback", fault=_with_a_clock(answer, "readback", 1))


def _blind(tool: Fault) -> Fault:
    """Return the tool with a readback that always repeats its first answer."""
    answers = []

    def fault(call: Intercepted) -> Reply:
        if call.phase != "readback":
            return tool(call)
        if not answers:
            answers.append(call.send())
        return answers[0]

    return fault


def _with_an_id(answer: Reply) -> Fault:
    return lambda call: _stamped(answer, call.position) if call.phase == "readback" else call.send()


def _with_a_clock(answer: Reply, slow_phase: str, slow_position: int) -> Fault:
    """Return a tool whose readback shows the time. The reply to one call takes a second to arrive."""

    def fault(call: Intercepted) -> Reply:
        reply = _stamped(answer, int(call.clock.time())) if call.phase == "readback" else call.send()
        if (call.phase, call.position) == (slow_phase, slow_position):
            call.clock.sleep(1)
        return reply

    return fault


def _stamped(answer: Reply, number: int) -> Reply:
    return structs.replace(answer, text=f"{answer.text}\nstamp {number}")
