"""Compares two catalogs by meaning."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, structs

from refusals.catalog.model import Entry, Example, ExecutorConfig
from refusals.diagnostics import Finding, error, in_order, warning
from refusals.diff import breaking as promises
from refusals.diff import comparable as wording
from refusals.diff.change import HEADINGS, SETTINGS, Change, Kind, paired
from refusals.diff.comparable import Label
from refusals.diff.sides import Run, Side
from refusals.keys import as_data
from refusals.recordings.comparison import mask_saved_values
from refusals.yaml_io import inline_yaml

_KEYS = {"does not mean": "does_not_mean", "field": "fields", "section": "body", "lint ignores": "lint"}
_NOT_SETTINGS = ("name", "own", "own_nodes", "where")


class Diff(Struct, frozen=True):
    """`base` is None for the list of all wordings, in which everything counts as added."""

    base: str | None
    changes: tuple[Change, ...]
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()


def all_wordings(head: Side) -> Diff:
    changes = (change for entry in head.catalog.entries.values() for change in _added(entry))
    return Diff(None, tuple(_hidden(change, head) for change in changes))


def compare(base: Side, head: Side) -> Diff:
    # An acceptance that the base has already was for an earlier change, and must not excuse the next one.
    spent = base.catalog.settings.accept_breaking
    accepted = {key: why for key, why in head.catalog.settings.accept_breaking.items() if spent.get(key) != why}
    changes = [
        structs.replace(change, kind="accepted", reason=accepted[change.key]) if change.key in accepted else change
        for change in (_hidden(change, base, head) for change in _changes(base, head))
    ]
    changes.sort(key=lambda change: list(HEADINGS).index(change.kind))
    findings = [_finding(change, spent) for change in changes if change.kind == "breaking"]
    for key in accepted.keys() - {change.key for change in changes} if base.catalog.entries else ():
        where = head.catalog.settings.where.at("accept_breaking").find(key)
        fix = "write the name that `refusals diff` gives the change, or remove the line."
        findings.append(warning("unused_ignore", where, f'"{key}" is accepted, and no such change was made', fix))
    return Diff(base.name, tuple(changes), tuple(in_order(map(head.redactor.finding, findings))), base.notes)


def acceptance(change: Change) -> str:
    return f"accept_breaking:\n  {inline_yaml(change.key or '')}: Say why this is safe."


def _finding(change: Change, spent: Mapping[str, str]) -> Finding:
    message = f"{change.entry}: {change.what}" + (f': "{change.name}"' if change.name else "")
    details = [("was", change.old), ("now", change.new)]
    fix = str(change.fix)
    lines = [
        fix[0].lower() + fix[1:],
        change.snippet,
        "To break it on purpose, add to catalog.yml:",
        acceptance(change),
    ]
    if change.key in spent:
        lines.append("The line that is there was for an earlier change: give it a new reason.")
    shown = tuple((label, text) for label, text in details if text)
    return error("breaking_change", change.where, message, "\n".join(filter(None, lines)), shown)


def _hidden(change: Change, *sides: Side) -> Change:
    """What one side calls a secret may be written out on the other."""
    for side in sides:
        if side.redactor.replacements:
            texts = {key: getattr(change, key) for key in ("old", "new", "name", "snippet")}
            change = structs.replace(change, **{key: text and side.redactor.text(text) for key, text in texts.items()})
    return change


def _changes(base: Side, head: Side) -> Iterator[Change]:
    yield from promises.moved_root(base, head)
    if base.catalog.settings.where.file:
        yield from _settings(base, head)
    heirs = {id: head.catalog.get(id) for id in (*base.catalog.entries, *base.unread)}
    known = {heir.id for heir in heirs.values() if heir}
    added = [entry for id, entry in head.catalog.entries.items() if id not in known]
    for id, new in heirs.items():
        old = base.catalog.entries.get(id)
        if new is None:
            yield promises.gone(id, old.path if old else base.unread[id], old, added, base, head)
        elif old is None:
            yield Change("other", new.id, "not compared, because the base's file cannot be read", where=new.where)
        else:
            yield from _entry(old, new, base, head)
    for entry in added:
        yield from _added(entry)


def _added(entry: Entry) -> Iterator[Change]:
    facts = wording.facts_of(entry)
    wire = ", ".join(f"{key} {facts[key, None]}" for key in ("code", "status", "kind", "retry") if (key, None) in facts)
    said = wording.words_of(entry) | {("facts", None): wire, ("retired", None): wording.retirement(entry) or ""}
    for (what, name), text in said.items():
        if text:
            yield Change("added", entry.id, what, None, text, name, entry.where.at(_KEYS.get(what, what)))


def _differing(kind: Kind, entry: Entry, old: Mapping[Label, str], new: Mapping[Label, str]) -> Iterator[Change]:
    for label in {**new, **old}:
        if old.get(label) != new.get(label):
            what, name = label
            where = entry.where.at(_KEYS.get(what, what))
            yield Change(kind, entry.id, what, old.get(label), new.get(label), name, where)


def _entry(old: Entry, new: Entry, base: Side, head: Side) -> Iterator[Change]:
    examples = _paired_examples(old, new)
    broken = list(promises.broken(old, new, examples, base, head))
    yield from broken
    if old.id != new.id:
        yield Change("other", new.id, "renamed, and the old name is an alias", old.id, new.id, where=new.where)
    yield from _differing("reworded", new, wording.words_of(old), wording.words_of(new))
    told = {str(change.key).rpartition("/")[2] for change in broken}
    # A skip may move between an entry and its examples.
    if examples and all(was and now and was.skip == now.skip for was, now in examples):
        told.add("skip")
    facts = _differing("other", new, wording.facts_of(old), wording.facts_of(new))
    yield from (change for change in facts if change.what not in told and not _spelt_out(change, old, new))
    if (was := wording.retirement(old)) != (now := wording.retirement(new)):
        yield Change("other" if was else "retired", new.id, "retired", was, now, where=new.where.at("retired"))
    if not new.retired:
        for pair in examples:
            yield from _example(*pair, new)
        yield from _replies(base.runs.get(old.id, []), head.runs.get(new.id, []), new)


def _spelt_out(change: Change, old: Entry, new: Entry) -> bool:
    """Whether `type` only went from implied to written, or back."""
    return change.what == "type" and getattr(old, "type_uri", None) is not None and old.family == new.family


def _paired_examples(old: Entry, new: Entry) -> promises.ExamplePairs:
    """Examples have no ids, so they are paired by the most that they still share."""
    return paired(
        *(old.examples, new.examples),
        lambda example: (example.title, *wording.parts_of(example).items()),
        lambda example: (*wording.parts_of(example).items(),),
        lambda example: example.title,
        lambda example: wording.parts_of(example).get("before"),
        lambda example: wording.parts_of(example).get("after"),
        lambda example: bool(example.skip),
        lambda _: True,
    )


def _example(old: Example | None, new: Example | None, entry: Entry) -> Iterator[Change]:
    if old is None or new is None:
        example = old or new
        assert example
        text = "\n".join(f"{part}: {text}" for part, text in wording.parts_of(example).items())
        if new:
            yield Change("added", entry.id, "example", None, text, new.title, new.where)
        else:
            yield Change("other", entry.id, "example removed", text, None, example.title, entry.where)
        return
    was, now = wording.parts_of(old), wording.parts_of(new)
    texts: list[tuple[Kind, str, str | None, str | None]] = [
        ("reworded", "title", wording.unwrapped(old.title), wording.unwrapped(new.title)),
        ("reworded", "notes", wording.notes_of(old), wording.notes_of(new)),
    ]
    texts += [("other", part, was.get(part), now.get(part)) for part in {**now, **was}]
    if "skip" in old.where.keys:
        texts.append(("other", "skip", wording.unwrapped(old.skip), wording.unwrapped(new.skip)))
    for kind, part, first, second in texts:
        if first != second:
            name = None if part == "title" else new.title
            yield Change(kind, entry.id, f"example's {part}", first or None, second or None, name, new.where.at(part))


def _replies(old: list[Run], new: list[Run], entry: Entry) -> Iterator[Change]:
    pairs = paired(
        *(old, new),
        lambda run: (run.result.executor, run.digest),
        lambda run: run.title and (run.result.executor, run.title),
        lambda run: run.result.executor,
    )
    if old and not new:
        yield Change("other", entry.id, "its recorded replies are removed", where=entry.where)
    told: set[tuple[str | None, str]] = set()
    for was, now in pairs:
        earlier = {(item.phase, item.step): item.reply for item in was.result.exchanges} if was else {}
        for item in now.result.exchanges if now else ():
            assert now
            reply = earlier.get((item.phase, item.step))
            texts = (wording.reply_text(reply) if reply else None, wording.reply_text(item.reply))
            first, second = mask_saved_values(texts, was.result.saved, now.result.saved) if was else texts
            # Of a new recording, only the refusal's own words are worth a reader's time.
            if first != second and texts not in told and (reply or item.phase == "before"):
                told.add(texts)
                what = f"recorded reply to {item.phase}"
                yield Change("reworded" if reply else "added", entry.id, what, *texts, now.title, entry.where)


def _settings(base: Side, head: Side) -> Iterator[Change]:
    old, new = base.catalog.settings, head.catalog.settings
    for key in ("title", "summary"):
        if (was := wording.unwrapped(getattr(old, key))) != (now := wording.unwrapped(getattr(new, key))):
            yield Change("reworded", SETTINGS, key, was or None, now or None, where=new.where.at(key))
    if new.base_url and not old.base_url:
        yield Change("other", SETTINGS, "base_url is set, so refusals have a type URI", where=new.where.at("base_url"))
    if (was := _plain(old.lint)) != (now := _plain(new.lint)):
        yield Change("other", SETTINGS, "lint", was, now, where=new.where.at("lint"))
    # Only the names of an executor's keys are shown: their values are where secrets live.
    for name in {**new.executors, **old.executors}:
        first, second = _executor(old.executors.get(name)), _executor(new.executors.get(name))
        if keys := ", ".join(key for key in {**second, **first} if first.get(key) != second.get(key)):
            what = "executor's keys changed" if first and second else f"executor {'removed' if first else 'added'}"
            shown = f"{name}: {keys}" if first and second else name
            yield Change("other", SETTINGS, what, name=shown, where=new.where.at("executors"))


def _plain(value: Any) -> str:
    return json.dumps(as_data(value), ensure_ascii=False, sort_keys=True)


def _executor(config: ExecutorConfig | None) -> dict[str, str]:
    if config is None:
        return {}
    common = {key: getattr(config, key) for key in config.__struct_fields__ if key not in _NOT_SETTINGS}
    return {key: _plain(value) for key, value in (common | config.own).items()}
