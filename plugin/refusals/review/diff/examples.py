"""Compares the examples of two versions of an entry, and their recorded replies."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, Entry, Example
from refusals.judge.comparison import changed_places
from refusals.judge.hidden_values import hidden_like
from refusals.model.calls import Reply
from refusals.model.results import Exchange
from refusals.review.diff.change import Change, ChangeKind
from refusals.review.diff.comparable import (
    Label,
    as_one_text,
    differing,
    notes_of,
    parts_of,
    replaceable_text,
    reply_text,
)
from refusals.review.diff.markdown import normalized
from refusals.review.diff.pairing import Pair, pair_up
from refusals.review.diff.sides import RecordedRun

# From the closest match to the loosest.
_EXAMPLE_MATCHES: list[Callable[[Example], Hashable]] = [
    lambda example: (example.title, *parts_of(example).items()),
    lambda example: tuple(parts_of(example).items()),
    lambda example: example.title,
    lambda example: parts_of(example).get(Label.of("before")),
    lambda example: parts_of(example).get(Label.of("after")),
    lambda example: bool(example.skip),
    lambda example: True,
]
_RUN_MATCHES: list[Callable[[RecordedRun], Hashable]] = [
    lambda run: (run.result.executor, run.digest),
    lambda run: run.title and (run.result.executor, run.title),
    lambda run: run.result.executor,
]


def pair_examples(old: Entry, new: Entry) -> list[Pair[Example]]:
    """Pair each example with the one that is most like it, because examples have no ids."""
    return pair_up(old.examples, new.examples, _EXAMPLE_MATCHES)


def example_changes(old: Example | None, new: Example | None, old_entry: Entry, entry: Entry) -> Iterator[Change]:
    """Yield the changes within one pair of examples. `entry` is the new version of their entry."""
    if old is not None and new is not None:
        yield from _changes_within_example(old, new, old_entry, entry)
    elif new is not None:
        yield Change(ChangeKind.ADDED, entry.id, "example", new=_example_text(new), name=new.title, where=new.where)
    elif old is not None:
        text = _example_text(old)
        yield Change(ChangeKind.OTHER, entry.id, "example removed", old=text, name=old.title, where=entry.where)


def _example_text(example: Example) -> str:
    return as_one_text(parts_of(example))


class _TextPair(NamedTuple):
    """One text of an example in both versions, and how much it matters if they differ."""

    kind: ChangeKind
    label: Label
    old: str
    new: str


def _changes_within_example(old: Example, new: Example, old_entry: Entry, entry: Entry) -> Iterator[Change]:
    for pair in (*_own_texts(old, new), *_inherited_texts(old, new, old_entry, entry)):
        if pair.old != pair.new:
            yield Change(
                pair.kind,
                entry.id,
                f"example's {pair.label.what}",
                old=pair.old or None,
                new=pair.new or None,
                name=None if pair.label.key == "title" else new.title,
                where=new.where.at(pair.label.key),
            )


def _own_texts(old: Example, new: Example) -> Iterator[_TextPair]:
    yield _TextPair(ChangeKind.REWORDED, Label.of("title"), normalized(old.title), normalized(new.title))
    yield _TextPair(ChangeKind.REWORDED, Label("notes"), notes_of(old.own_steps), notes_of(new.own_steps))
    old_parts = parts_of(old)
    new_parts = parts_of(new)
    for label in differing(old_parts, new_parts):
        if label.key not in (*REPLACED_BY_AN_EXAMPLE, "given"):
            yield _TextPair(ChangeKind.OTHER, label, old_parts.get(label, ""), new_parts.get(label, ""))
    # A new skip is a breaking change, and an inherited one is a fact of the entry.
    if "skip" in old.where.keys:
        yield _TextPair(ChangeKind.OTHER, Label.of("skip"), normalized(old.skip), normalized(new.skip))


def _inherited_texts(old: Example, new: Example, old_entry: Entry, entry: Entry) -> Iterator[_TextPair]:
    """Yield the keys that the entry may have too, unless their change is the entry's, which is reported there."""
    if old.given != new.given:
        yield _TextPair(ChangeKind.OTHER, Label.of("given"), _own_given(old, old_entry), _own_given(new, entry))
    for key in REPLACED_BY_AN_EXAMPLE:
        old_text = replaceable_text(old_entry.for_example(old), key)
        new_text = replaceable_text(entry.for_example(new), key)
        if (old_text, new_text) == (replaceable_text(old_entry, key), replaceable_text(entry, key)):
            continue
        if key != "status":
            yield _TextPair(ChangeKind.REWORDED, Label.of(key), old_text, new_text)
        elif not old_text:
            # Any other change to a status is a breaking change.
            yield _TextPair(ChangeKind.OTHER, Label.of(key), old_text, new_text)


def _own_given(example: Example, entry: Entry) -> str:
    """The entry's `given` is a fact of the entry."""
    return ", ".join(name for name in example.given if name not in entry.given)


def reply_changes(old: Sequence[RecordedRun], new: Sequence[RecordedRun], entry: Entry) -> Iterator[Change]:
    """Yield the changes to an entry's recorded replies. A change that several runs share is yielded once."""
    if old and not new:
        yield Change(ChangeKind.OTHER, entry.id, "its recorded replies are removed", where=entry.where)
    reported = set()
    for old_run, new_run in pair_up(old, new, _RUN_MATCHES):
        if new_run is None:
            continue
        for change in _changes_within_run(old_run, new_run, entry):
            if (change.old, change.new) not in reported:
                reported.add((change.old, change.new))
                yield change


def _changes_within_run(old: RecordedRun | None, new: RecordedRun, entry: Entry) -> Iterator[Change]:
    for exchange in new.result.exchanges:
        what = f"recorded reply to {exchange.phase}"
        earlier = _earlier_exchange(old, exchange)
        if old is None or earlier is None:
            # Of a new recording, only the refusal itself is worth a reader's time.
            if exchange.phase == "before":
                text = reply_text(exchange.reply)
                yield Change(ChangeKind.ADDED, entry.id, what, new=text, name=new.title, where=entry.where)
            continue
        places = changed_places(earlier, exchange, old.result.saved, new.result.saved)
        parts = {place.partition("/")[0] for place in places}
        if "first_reply" in parts:
            first_what = f"recorded first reply to {exchange.phase}"
            yield from _changed_reply(first_what, earlier.reply.first_reply, exchange.reply.first_reply, new, entry)
        if parts - {"first_reply"}:
            yield from _changed_reply(what, earlier.reply, exchange.reply, new, entry)


def _changed_reply(
    what: str, old_reply: Reply | None, new_reply: Reply | None, new: RecordedRun, entry: Entry
) -> Iterator[Change]:
    """Yield the change between two replies, if there is one. A call that starts no job has None as its first reply."""
    old_text = reply_text(old_reply) if old_reply else ""
    new_text = reply_text(new_reply) if new_reply else ""
    # A value that one side hides is no change, and must not be shown from the other.
    old_text = hidden_like(old_text, new_text)
    new_text = hidden_like(new_text, old_text)
    if old_text != new_text:
        yield Change(ChangeKind.REWORDED, entry.id, what, old_text, new_text, name=new.title, where=entry.where)


def _earlier_exchange(run: RecordedRun | None, exchange: Exchange) -> Exchange | None:
    if run is None:
        return None
    for earlier in reversed(run.result.exchanges):
        if earlier.phase == exchange.phase and earlier.step == exchange.step:
            return earlier
    return None
