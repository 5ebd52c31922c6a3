"""Compares the entries of two catalogs."""

from collections.abc import Iterator, Sequence

from refusals.catalog.model import Entry, Example, Refusal
from refusals.review.diff import breaking
from refusals.review.diff.change import Change, ChangeKind
from refusals.review.diff.comparable import (
    Label,
    Texts,
    differing,
    facts_of,
    replaceable_text,
    retirement_of,
    wording_of,
)
from refusals.review.diff.examples import example_changes, pair_examples, reply_changes
from refusals.review.diff.pairing import Pair
from refusals.review.diff.sides import Side

_FACTS_OF_AN_ADDED_ENTRY = ("code", "status", "kind", "retry")


def entry_changes(base: Side, head: Side) -> Iterator[Change]:
    """Yield the changes to each entry of the base, and then the entries that were added."""
    # `get` follows aliases, so a renamed entry is found under its old id.
    successors = {id: head.catalog.get(id) for id in [*base.catalog.entries, *base.unreadable]}
    kept_ids = {entry.id for entry in successors.values() if entry is not None}
    added = [entry for entry in head.catalog.entries.values() if entry.id not in kept_ids]
    for id, new in successors.items():
        old = base.catalog.entries.get(id)
        if new is None:
            yield breaking.removed_entry(id, added, base, head)
        elif old is None:
            what = "not compared, because the base's file cannot be read"
            yield Change(ChangeKind.OTHER, new.id, what, where=new.where)
        else:
            yield from _changes_within_entry(old, new, base, head)
    for entry in added:
        yield from added_entry(entry)


def added_entry(entry: Entry) -> Iterator[Change]:
    """Yield each text of a new entry, and its main facts."""
    texts = wording_of(entry)
    texts[Label("facts")] = _main_facts(entry)
    texts[Label.of("retired")] = retirement_of(entry) or ""
    for label, text in texts.items():
        if text:
            where = entry.where.at(label.key)
            yield Change(ChangeKind.ADDED, entry.id, label.what, new=text, name=label.name, where=where)
    for example in entry.examples:
        for key in ("message", "contains"):
            text = replaceable_text(example, key)
            if text and text != replaceable_text(entry, key):
                where = example.where.at(key)
                yield Change(ChangeKind.ADDED, entry.id, f"example's {key}", new=text, name=example.title, where=where)


def _main_facts(entry: Entry) -> str:
    facts = facts_of(entry)
    shown = []
    for key in _FACTS_OF_AN_ADDED_ENTRY:
        text = facts.get(Label.of(key))
        if text:
            shown.append(f"{key} {text}")
    return ", ".join(shown)


def _changes_within_entry(old: Entry, new: Entry, base: Side, head: Side) -> Iterator[Change]:
    examples = pair_examples(old, new)
    breaking_changes = list(breaking.changes_within_entry(old, new, examples, base, head))
    yield from breaking_changes
    if old.id != new.id:
        what = "renamed, and the old name is an alias"
        yield Change(ChangeKind.OTHER, new.id, what, old=old.id, new=new.id, where=new.where)
    left_out = _keys_to_leave_out(old, examples, breaking_changes)
    for kind, texts_of in ((ChangeKind.REWORDED, wording_of), (ChangeKind.OTHER, facts_of)):
        yield from _changed_texts(kind, new, _without(texts_of(old), left_out), _without(texts_of(new), left_out))
    yield from _retirement_changes(old, new)
    if new.retired:
        return
    for old_example, new_example in examples:
        yield from example_changes(old_example, new_example, old, new)
    yield from reply_changes(base.runs.get(old.id, []), head.runs.get(new.id, []), new)


def _changed_texts(kind: ChangeKind, entry: Entry, old: Texts, new: Texts) -> Iterator[Change]:
    for label in differing(old, new):
        where = entry.where.at(label.key)
        yield Change(kind, entry.id, label.what, old=old.get(label), new=new.get(label), name=label.name, where=where)


def _keys_to_leave_out(old: Entry, examples: Sequence[Pair[Example]], breaking_changes: Sequence[Change]) -> set[str]:
    """Return the keys whose change is reported as breaking already, or has no effect."""
    keys = {change.covers_key for change in breaking_changes if change.covers_key}
    # A skip may be written on an entry or on its examples.
    if examples and all(_has_same_skip(pair) for pair in examples):
        keys.add("skip")
    # So may `given`.
    if examples and all(_has_same_given(pair) for pair in examples):
        keys.add("given")
    # A new type URI is a breaking change. Otherwise `type` only went from implied to written, or back.
    if isinstance(old, Refusal) and old.type_uri is not None:
        keys.add("type")
    return keys


def _has_same_skip(pair: Pair[Example]) -> bool:
    old, new = pair
    return old is not None and new is not None and old.skip == new.skip


def _has_same_given(pair: Pair[Example]) -> bool:
    old, new = pair
    return old is not None and new is not None and old.given == new.given


def _without(texts: Texts, keys: set[str]) -> Texts:
    """`keys` may also name one item of a key, as `headers/allow` does."""
    return {label: text for label, text in texts.items() if keys.isdisjoint([label.key, f"{label.key}/{label.name}"])}


def _retirement_changes(old: Entry, new: Entry) -> Iterator[Change]:
    old_text = retirement_of(old)
    new_text = retirement_of(new)
    if old_text != new_text:
        kind = ChangeKind.OTHER if old.retired else ChangeKind.RETIRED
        yield Change(kind, new.id, "retired", old=old_text, new=new_text, where=new.where.at("retired"))
