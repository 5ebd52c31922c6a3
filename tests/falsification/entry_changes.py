"""Makes each claim of an entry false, and adds false claims where the entry makes none. The tool stays as it is."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from falsification.changes import Change, Subject, similar_code, words_of
from refusals.catalog import variables
from refusals.catalog.model import Refusal
from refusals.model.calls import Call, Expect, call_target

_FALSE_SENTENCE = "Every record was deleted."


def entry_changes(subject: Subject) -> Iterator[Change]:
    """Yield every change to the subject's entry or example."""
    if not isinstance(subject.entry, Refusal):
        yield _false_expectation(subject)
        return
    for changes in (_codes, _types, _transport, _headers, _message, _contains, _fields):
        yield from changes(subject)
    for changes in (_landed, _prose, _unlocks, _locks):
        yield from changes(subject)


def _stating(subject: Subject, kind: str, claim: str, value: Any, **other_keys: Any) -> Change:
    entry = structs.replace(subject.entry, **{claim: value}, **other_keys)
    return Change(kind, claim, repr(value), entry=entry)


def _advising(subject: Subject, kind: str, key: str, value: Any, claim: str = "advice") -> Change:
    return Change(kind, claim, f"{key}: {value!r}", entry=structs.replace(subject.entry, **{key: value}))


def _false_expectation(subject: Subject) -> Change:
    calls = list(subject.example.calls)
    index = subject.random.choice([index for index, step in enumerate(calls) if step.kind])
    calls[index] = structs.replace(calls[index], expect=Expect(contains=(subject.nonsense(),)))
    return Change("a false `expect` in a topic", "expect", example=structs.replace(subject.example, calls=tuple(calls)))


def _codes(subject: Subject) -> Iterator[Change]:
    codes = [subject.nonsense()]
    own = subject.entry.code
    if own:
        codes += [similar_code(own), own[:-1], own.swapcase()]
    others = {entry.code for entry in subject.catalog.refusals} - {None, own, *subject.example.other_codes}
    absent = sorted(code for code in others if code not in subject.refusal.text)
    if absent:
        codes.append(subject.random.choice(absent))
    for code in codes:
        if code and code != own:
            yield _stating(subject, "another `code`", "code", code)


def _types(subject: Subject) -> Iterator[Change]:
    uris = [f"https://example.org/{subject.nonsense()}"]
    own = subject.entry.type_uri
    if own:
        uris += [f"{own}#{subject.nonsense()}", own[:-1]]
    for uri in uris:
        yield _stating(subject, "another `type`", "type", uri, type_uri=uri)


def _transport(subject: Subject) -> Iterator[Change]:
    reply = subject.refusal
    statuses = [status for status in (400, 404, 409, 422, 503) if status not in (subject.entry.status, reply.status)]
    yield _stating(subject, "another `status`", "status", subject.random.choice(statuses))
    if reply.channel and subject.config.uses == "mcp":
        other_channel = {"tool": "protocol", "protocol": "tool", "http": "tool"}[reply.channel]
        entry = structs.replace(subject.entry, channel=other_channel)
        yield Change("the other MCP `channel`", "refused", entry=entry)


def _with_each_word_changed(subject: Subject, text: str) -> Iterator[str]:
    for word in words_of(text):
        yield text[: word.start()] + subject.nonsense() + text[word.end() :]


def _headers(subject: Subject) -> Iterator[Change]:
    if subject.refusal.channel != "http":
        return
    headers = subject.entry.headers
    yield _stating(subject, "a header that is not there", "headers", headers | {"X-Absent": "{value}"})
    for name, value in headers.items():
        for changed in _with_each_word_changed(subject, value):
            yield _stating(subject, "other words in a header", "headers", headers | {name: changed})


def _message(subject: Subject) -> Iterator[Change]:
    message = subject.entry.message
    if not message:
        yield _stating(subject, "other words in `message`", "message", f"{{what}} {subject.nonsense()} {{rest}}")
        return
    for changed in (*_with_each_word_changed(subject, message), f"{message.strip()} {subject.nonsense()}"):
        yield _stating(subject, "other words in `message`", "message", changed)


def _contains(subject: Subject) -> Iterator[Change]:
    quotes = subject.entry.contains
    yield _stating(subject, "other words in `contains`", "contains", (*quotes, subject.nonsense()))
    for index, quote in enumerate(quotes):
        for changed in _with_each_word_changed(subject, quote):
            changed_quotes = (*quotes[:index], changed, *quotes[index + 1 :])
            yield _stating(subject, "other words in `contains`", "contains", changed_quotes)


def _fields(subject: Subject) -> Iterator[Change]:
    fields = subject.entry.fields
    for name in (subject.nonsense(), *(name + "_x" for name in fields)):
        yield _stating(subject, "a field that is not there", "fields", fields | {name: "It is not there."})


def _landed(subject: Subject) -> Iterator[Change]:
    entry = subject.entry
    if entry.landed and not entry.nothing_landed:
        yield _stating(subject, "another sentence in `landed`", "landed", _FALSE_SENTENCE)
        changes = [_stating(subject, "`landed: nothing` where something did", "landed", "nothing")]
    else:
        changes = [_stating(subject, "a sentence in `landed` where nothing did", "landed", _FALSE_SENTENCE)]
        if entry.nothing_landed and subject.readbacks:
            # An author who is told to add an `expect` may add one that is always true.
            readback = structs.replace(subject.readbacks[0], expect=Expect(lacks=(subject.nonsense(),)))
            example = structs.replace(subject.example, readback=readback)
            changes.append(Change(changes[0].kind, "landed", "always true", changes[0].entry, example))
    for change in changes:
        # `landed` decides which readback is sent, and when.
        change.alters_what_is_sent = bool(subject.readbacks)
        yield change


def _name_of_nothing(subject: Subject) -> str:
    """Return a name that has the form of the tool's own names."""
    before = subject.example.before
    if before.request:
        return f"POST /{subject.nonsense()}"
    if before.run:
        return f"{subject.nonsense()} {subject.nonsense()}"
    return subject.nonsense()


def _unlocks(subject: Subject) -> Iterator[Change]:
    unlocks = subject.entry.unlocks
    kind = "`unlocks` with a tool that does not exist"
    yield _advising(subject, kind, "unlocks", (*unlocks, _name_of_nothing(subject)))
    used = {taped.call.tool for taped in subject.tape.of("after")}
    known = {step.tool for step in (*subject.example.steps, *subject.readbacks)}
    known.update(subject.tape.listings[0][None] or ())
    unused = sorted(known - used - {None})
    if unused:
        name = subject.random.choice(unused)
        yield _advising(subject, "`unlocks` with a tool that the fix does not use", "unlocks", (*unlocks, name))


def _locks(subject: Subject) -> Iterator[Change]:
    locks = subject.entry.locks
    yield _advising(subject, "a lock on a tool that does not exist", "locks", (*locks, _name_of_nothing(subject)))
    names = []
    for call in (*subject.example.after, *(taped.call for taped in subject.tape.of("after"))):
        names += _ways_to_name(call)
    for name in dict.fromkeys(names):
        yield _advising(subject, "a lock on what `after` uses", "locks", (*locks, name), claim="after")


def _ways_to_name(call: Call) -> list[str]:
    """Return what an author might write to mean this call, a copy of the call itself included."""
    if call.request:
        method, target = call.request.split(maxsplit=1)
        path = target.partition("?")[0]
        with_placeholder = re.sub(r"[^/]+$", "{id}", path)
        return [call.request, path, f"{method.lower()} {path}", f"{method} {with_placeholder}"]
    if call.run:
        words = variables.split_command(call.run)
        whole = call.run if isinstance(call.run, str) else shlex.join(words)
        return [whole, shlex.join(words[:1]), shlex.join(words[:2])]
    if call.kind is None:
        return []
    return [call_target(call)]


def _prose(subject: Subject) -> Iterator[Change]:
    kind = "another `fix`, `procedure`, `does_not_mean` or `retry`"
    yield _advising(subject, kind, "fix", ("Switch it off and on again.",))
    yield _advising(subject, kind, "procedure", ("Switch it off and on again.",))
    yield _advising(subject, kind, "does_not_mean", ("The call was refused.",))
    yield _advising(subject, kind, "retry", "later" if subject.entry.retry != "later" else "never")
