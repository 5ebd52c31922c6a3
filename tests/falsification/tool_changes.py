"""Makes the tool differ from what its entry says, by altering what it does or answers. The entry stays as it is."""

import functools
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import structs

from falsification.blind_readbacks import blind_readbacks
from falsification.changes import Change, Subject, similar_code, words_of
from falsification.runs import Fault, Intercepted
from falsification.stale_advice import stale_refusals
from falsification.writes import ExtraWrite
from kit import run
from refusals.catalog.model import Refusal
from refusals.judge.replies import message_of
from refusals.model.calls import Cause, Reply, command_text
from refusals.util.json_values import parse_json

_SECOND_ERROR = "error: the disk is full"
_FAILED_INSIDE = "This step has failed."


def tool_changes(subject: Subject) -> Iterator[Change]:
    """Yield every change to the subject's tool."""
    if not isinstance(subject.entry, Refusal):
        yield Change("it refuses the right call", "calls", fault=_answering("calls", Reply("refused", text="No.")))
        return
    for changes in (_identity, _words, _extra_errors, _fields, _landed, _no_refusal, _advice, _setup, _fix):
        yield from changes(subject)


def _answering(phase: str, reply: Reply, position: int | None = None) -> Fault:
    """Return a tool that takes every call as usual, and gives this reply in one phase, or to one call of it."""

    def fault(call: Intercepted) -> Reply:
        real = call.send()
        return reply if call.phase == phase and position in (None, call.position) else real

    return fault


def _ignoring(phase: str, reply: Reply) -> Fault:
    """Return a tool that does nothing in one phase, and gives this reply."""
    return lambda call: reply if call.phase == phase else call.send()


def _refusing_with(subject: Subject, kind: str, claim: str, reply: Reply) -> Iterator[Change]:
    """Yield the change, unless the reply is the real one after all."""
    if reply != subject.refusal:
        yield Change(kind, claim, repr(reply.text[:200]), fault=_answering("before", reply))


def _edited(reply: Reply, edit_text: Callable[[str], str], without: str | None = None) -> Reply:
    """Return the reply with each text in it edited, and with no JSON member called `without`."""

    def edit_data(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: edit_data(item) for name, item in value.items() if name != without}
        if isinstance(value, list):
            return [edit_data(item) for item in value]
        return edit_text(value) if isinstance(value, str) else value

    def edit_output(text: str) -> str:
        data = parse_json(text)
        if not isinstance(data, dict | list):
            return edit_text(text)
        return text if edit_data(data) == data else json.dumps(edit_data(data), ensure_ascii=False)

    edited = structs.replace(reply, text=edit_output(reply.text), json=edit_data(reply.json))
    if reply.stdout is None:
        return edited
    return _printing(edited, edit_output(reply.stdout), edit_output(reply.stderr or ""))


def _printing(reply: Reply, stdout: str, stderr: str) -> Reply:
    return structs.replace(reply, stdout=stdout, stderr=stderr, text=command_text(stdout, stderr))


def _replacing(reply: Reply, old: str, new: str) -> Reply:
    return _edited(reply, lambda text: text.replace(old, new))


def _identity(subject: Subject) -> Iterator[Change]:
    entry = subject.entry
    reply = subject.refusal
    if entry.code:
        changed = _replacing(reply, entry.code, similar_code(entry.code))
        yield from _refusing_with(subject, "it sends another code", "code", changed)
    if entry.type_uri:
        changed = _replacing(reply, entry.type_uri, f"{entry.type_uri}-2")
        yield from _refusing_with(subject, "it sends another type", "type", changed)
    if entry.status and reply.channel == "http":
        changed = structs.replace(reply, status=reply.status + 1)
        if isinstance(reply.json, dict) and "status" in reply.json:
            changed = structs.replace(changed, json=reply.json | {"status": changed.status})
        yield from _refusing_with(subject, "it sends another status", "status", changed)


def _words(subject: Subject) -> Iterator[Change]:
    quotes = [("contains", quote) for quote in subject.entry.contains]
    for claim, text in (("message", subject.entry.message or ""), *quotes):
        # A short word is also part of many others.
        words = [word[0] for word in words_of(text) if len(word[0]) > 1]
        if words:
            changed = _replacing(subject.refusal, subject.random.choice(words), subject.nonsense())
            yield from _refusing_with(subject, "it uses other words", claim, changed)


def _extra_errors(subject: Subject) -> Iterator[Change]:
    entry = subject.entry
    reply = subject.refusal
    if entry.message:
        said = message_of(reply, subject.config)
        for longer in (f"{said}\n{_SECOND_ERROR}", f"{_SECOND_ERROR}\n{said}"):
            yield from _refusing_with(subject, "it adds an error line", "message", _replacing(reply, said, longer))
    finds_codes_in_text = subject.config.code_regex and not subject.config.code_at
    if entry.code and finds_codes_in_text and "any" not in subject.example.other_codes:
        second_error = reply.text.replace(entry.code, similar_code(entry.code))
        changed = structs.replace(reply, text=f"{reply.text}\n{second_error}")
        yield from _refusing_with(subject, "it adds an error line", "code", changed)


def _fields(subject: Subject) -> Iterator[Change]:
    for name in subject.entry.fields:
        yield from _refusing_with(subject, "it leaves out a field", "fields", _edited(subject.refusal, str, name))


def _landed(subject: Subject) -> Iterator[Change]:
    reply = subject.refusal
    if subject.entry.nothing_landed:
        write = ExtraWrite(subject)
        kind = "it writes before it refuses"
        yield Change(kind, "landed", fault=write, alters_what_is_sent=True, counts=lambda _: write.has_written)
        yield from blind_readbacks(subject)
        if isinstance(reply.json, dict):
            changed = structs.replace(reply, json=reply.json | {"landed": "The first row was stored."})
            yield from _refusing_with(subject, "it says that something landed", "landed", changed)
    elif subject.entry.landed:
        fault = _ignoring("before", reply)
        yield Change("it applies nothing of what landed", "landed", fault=fault, alters_what_is_sent=True)


@functools.cache
def _real_traceback() -> str:
    return run(sys.executable, "-c", "{}['user']").err


def _no_refusal(subject: Subject) -> Iterator[Change]:
    reply = subject.refusal
    if reply.outcome != "ok":
        # It keeps its words, so only the outcome can give it away.
        yield from _refusing_with(subject, "it accepts the wrong call", "refused", _as_success(reply))
    # To an entry that documents a crash, one more crash is the same refusal.
    if "Traceback" not in reply.text:
        for crashed in _crashes(reply):
            yield from _refusing_with(subject, "it crashes", "refused", crashed)


def _as_success(reply: Reply) -> Reply:
    status = None
    if reply.channel == "http":
        status = 200
    elif reply.stdout is not None:
        status = 0
    return structs.replace(reply, outcome="ok", status=status, cause=None, reason=None)


def _crashes(reply: Reply) -> Iterator[Reply]:
    """Yield crashes that still hold all the words of the refusal."""
    dump = _real_traceback()
    yield structs.replace(reply, outcome="broken", cause=Cause.CRASH, reason="it died")
    if reply.stdout is not None:
        yield _printing(reply, reply.stdout, f"{reply.stderr or ''}\n{dump}")
        yield _printing(reply, f"{reply.stdout}\n{dump}", reply.stderr or "")
    elif reply.cause is Cause.HTTP_DENIED:
        # A JSON-RPC error is read from `json`, and a body that starts with a dump has none.
        yield structs.replace(reply, text=f"{dump}{reply.text}", json=None)
    elif reply.channel == "http":
        yield structs.replace(reply, text=f"{dump}{reply.text}")
    elif reply.channel:
        yield structs.replace(reply, text=f"{reply.text}\n{dump}")
        yield structs.replace(reply, text=f"Error calling tool 'it': {reply.text}")


def _advice(subject: Subject) -> Iterator[Change]:
    for kind, reply in stale_refusals(subject):
        yield from _refusing_with(subject, kind, "advice", reply)


def _setup(subject: Subject) -> Iterator[Change]:
    kind = "a step of `setup` fails inside a success"
    own_condition = subject.config.refused_if
    # Few tools report errors so. The others are made to, and their executor is told how to see it.
    condition = " || ".join(filter(None, [own_condition, f"contains(text, '{_FAILED_INSIDE}')"]))
    for position, (_, step, real) in enumerate(subject.tape.of("setup")):
        is_sent_to_the_tool = not step.run or subject.config.uses == "cli"
        if not is_sent_to_the_tool:
            continue
        if own_condition and subject.refusal.outcome == "ok":
            yield Change(kind, "refused", f"step {position}", fault=_answering("setup", subject.refusal, position))
        # A step with an `expect` may ask for just such a reply.
        if not step.expect:
            fault = _answering("setup", structs.replace(real, text=_FAILED_INSIDE), position)
            yield Change(kind, "refused", f"step {position}", fault=fault, refused_if=condition)


def _fix(subject: Subject) -> Iterator[Change]:
    sent = subject.tape.of("after")
    if not sent:
        return
    yield Change("it refuses the right call", "after", fault=_answering("after", subject.refusal))
    hidden = _answering("after", _as_success(subject.refusal), len(sent) - 1)
    yield Change("it refuses the right call inside a success", "after", fault=hidden)

    real = sent[-1].reply
    empty = structs.replace(real, text="", json=None, headers={})
    if real.stdout is not None:
        empty = _printing(empty, "", "")
    yield Change("it ignores the fix, and answers with an empty success", "after", fault=_ignoring("after", empty))

    def skip_all_but_the_last(call: Intercepted) -> Reply:
        if call.phase == "after" and call.position < len(sent) - 1:
            return sent[call.position].reply
        return call.send()

    # Otherwise the earlier steps may only look something up, and the fix works without them.
    is_the_same_call = sent[-1].call == subject.tape.of("before")[-1].call
    shows_their_work = subject.example.after[-1].expect and not any(step.save for step in subject.example.after)
    if len(sent) > 1 and (is_the_same_call or shows_their_work):
        kind = "it only pretends to do the first steps of the fix"
        yield Change(kind, "after", fault=skip_all_but_the_last, alters_what_is_sent=True)
