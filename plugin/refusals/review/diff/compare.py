"""Compares two catalogs by meaning, and turns each breaking change that is not accepted into an error."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec import structs

from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, CatalogSettings, Entry, Example, Refusal
from refusals.catalog.user_files import shown_path
from refusals.judge.comparison import changed_places, hidden_like
from refusals.model.calls import Reply
from refusals.model.diagnostics import Finding, Location, error, in_order, warning
from refusals.redaction import Redactor
from refusals.review.diff import breaking
from refusals.review.diff.breaking import Versions
from refusals.review.diff.change import SETTINGS, Change, ChangeKind, Diff
from refusals.review.diff.flatten import Value, Values, flatten, reply_text, sorted_json
from refusals.review.diff.sides import RecordedRun, Side
from refusals.util.yaml_io import inline_yaml

T = TypeVar("T")

# These are compared on their own. Examples inherit `executor` and `refused_if`, so those two are compared there.
_APART_IN_SETTINGS = ("base_url", "executors", "executor", "fixtures", "accept_breaking", "format_version")
_APART_IN_AN_ENTRY = ("type", "channel", "examples", "executor", "refused_if")
# These mean the same on an entry as on each of its examples.
_MOVABLE_KEYS = ("skip", "given")
_FACTS_OF_AN_ADDED_ENTRY = ("code", "status", "kind", "retry")
_MEMBERS_WITH_CATALOG_TEXT = ("old", "new", "name", "snippet", "reason")
_FLAGS: dict[bool | None, str] = {True: "marked as an error", False: "returned as a success"}


def compare(base: Side, head: Side) -> Diff:
    """List the changes from `base` to `head` in the order of a report, with their diagnostics."""
    # An acceptance that the base has too was for an earlier change, and must not allow the next one.
    earlier = base.catalog.settings.accept_breaking
    current = head.catalog.settings.accept_breaking
    acceptances = {key: reason for key, reason in current.items() if earlier.get(key) != reason}

    changes = []
    for change in (*breaking.base_url_changes(base, head), *_settings_changes(base, head), *_entry_changes(base, head)):
        if change.accept_key in acceptances:
            change = structs.replace(change, kind=ChangeKind.ACCEPTED, reason=acceptances[change.accept_key])
        # What one side treats as a secret may be written out on the other.
        change = _redacted(change, base.redactor)
        changes.append(_redacted(change, head.redactor))
    order = list(ChangeKind)
    changes.sort(key=lambda change: order.index(change.kind))

    findings = [_breaking_error(change, base) for change in changes if change.kind is ChangeKind.BREAKING]
    if base.catalog.entries:
        findings += _unused_acceptances(acceptances, changes, head)
    return Diff(base=base.name, changes=tuple(changes), findings=tuple(in_order(findings)), notes=base.notes)


def all_wordings(head: Side) -> Diff:
    """List every text of a catalog as added. This is `refusals diff --all`."""
    changes = []
    for entry in head.catalog.entries.values():
        for change in _added_entry(entry):
            changes.append(_redacted(change, head.redactor))
    return Diff(base=None, changes=tuple(changes))


def acceptance_snippet(change: Change) -> str:
    """Write the lines of catalog.yml that accept a breaking change."""
    return f"accept_breaking:\n  {inline_yaml(change.accept_key or '')}: Say why this is safe."


def _redacted(change: Change, redactor: Redactor) -> Change:
    texts = {}
    for member in _MEMBERS_WITH_CATALOG_TEXT:
        text = getattr(change, member)
        if text:
            texts[member] = redactor.prose(text)
    return structs.replace(change, **texts)


def _breaking_error(change: Change, base: Side) -> Finding:
    message = f"{change.entry}: {change.what}"
    if change.name:
        message += f': "{change.name}"'
    details = []
    if change.old:
        details.append(("was", change.old))
    if change.new:
        details.append(("now", change.new))
    assert change.fix
    # A diagnostic's fix starts in lower case.
    fix = [change.fix[0].lower() + change.fix[1:]]
    if change.snippet:
        fix.append(change.snippet)
    fix += ["To break it on purpose, add to catalog.yml:", acceptance_snippet(change)]
    if change.accept_key in base.catalog.settings.accept_breaking:
        fix.append("The line that is there was for an earlier change: give it a new reason.")
    return error("breaking_change", change.where, message, "\n".join(fix), tuple(details))


def _unused_acceptances(acceptances: Mapping[str, str], changes: Sequence[Change], head: Side) -> Iterator[Finding]:
    used = {change.accept_key for change in changes}
    for key in acceptances:
        if key not in used:
            where = head.catalog.settings.where.at("accept_breaking").find(key)
            fix = "write the name that `refusals diff` gives the change, or remove the line."
            yield warning("unused_ignore", where, f'"{key}" is accepted, and no such change was made', fix)


def _differences(old: Values, new: Values, entry: str, where: Location) -> Iterator[Change]:
    """Yield a change for each text that differs. `where` is the place of the new model."""
    # The old value gives the name, so that `accept_breaking` spells a header as it was published.
    for path, value in (new | old).items():
        old_text = old[path].text if path in old else None
        new_text = new[path].text if path in new else None
        if old_text != new_text:
            kind = ChangeKind.RETIRED if path == "retired" and old_text is None else value.kind
            yield Change(kind, entry, value.what, old_text, new_text, value.name, where.at(value.key), value.key)


def _within(part: str, name: str | None, change: Change) -> Change:
    """Say that a change is in the example or the fixture that has this name."""
    return structs.replace(change, what=f"{part}'s {change.what}", name=name, subject=f"{part}.{change.subject}")


def _as_one_text(values: Values) -> str:
    return "\n".join(f"{value.what}: {value.text}" for value in values.values() if value.key != "title")


def _settings_changes(base: Side, head: Side) -> Iterator[Change]:
    old = base.catalog.settings
    new = head.catalog.settings
    if not old.where.file:
        return
    old_values = flatten(old, without=_APART_IN_SETTINGS)
    new_values = flatten(new, without=_APART_IN_SETTINGS)
    yield from _differences(old_values, new_values, SETTINGS, new.where)
    if new.base_url and not old.base_url:
        what = "base_url is set, so refusals have a type URI"
        yield Change(ChangeKind.OTHER, SETTINGS, what, where=new.where.at("base_url"))
    yield from _executor_changes(old, new)
    yield from _fixture_changes(old, new)
    yield from _version_changes(base, head)


def _executor_changes(old: CatalogSettings, new: CatalogSettings) -> Iterator[Change]:
    """Only the names of an executor's keys are shown, because their values may hold secrets."""
    where = new.where.at("executors")
    for name, config in (old.executors | new.executors).items():
        if name not in old.executors or name not in new.executors:
            what = "executor added" if name in new.executors else "executor removed"
            yield Change(ChangeKind.OTHER, SETTINGS, what, name=name, where=where)
            continue
        was = {key: sorted_json(value) for key, value in old.executors[name].all_values.items()}
        now = {key: sorted_json(value) for key, value in config.all_values.items()}
        keys = [key for key in now | was if was.get(key) != now.get(key)]
        if keys:
            listed = f"{name}: {', '.join(keys)}"
            first_key = config.where.at(keys[0])
            yield Change(ChangeKind.OTHER, SETTINGS, "executor's keys changed", name=listed, where=first_key)


def _version_changes(base: Side, head: Side) -> Iterator[Change]:
    """Report the version of the tool in the recordings once for each executor, and not for each entry."""
    for name, config in head.catalog.settings.executors.items():
        was = _recorded_versions(base, name)
        now = _recorded_versions(head, name)
        if was and now and was != now:
            where = config.where.at("version")
            yield Change(ChangeKind.OTHER, SETTINGS, "the tool's recorded version", was, now, name, where)


def _recorded_versions(side: Side, executor: str) -> str:
    """There are several if only some entries have been recorded again."""
    results = [run.result for runs in side.runs.values() for run in runs]
    versions = {result.version for result in results if result.executor == executor and result.version}
    return ", ".join(sorted(versions))


def _fixture_changes(old: CatalogSettings, new: CatalogSettings) -> Iterator[Change]:
    """A fixture is compared here, and not in each example that is given it."""
    for name, fixture in (old.fixtures | new.fixtures).items():
        if name not in new.fixtures:
            yield Change(ChangeKind.OTHER, SETTINGS, "fixture removed", name=name, where=new.where.at("fixtures"))
        elif name not in old.fixtures:
            text = _as_one_text(flatten(fixture))
            yield Change(ChangeKind.OTHER, SETTINGS, "fixture added", new=text, name=name, where=fixture.where)
        else:
            for change in _differences(flatten(old.fixtures[name]), flatten(fixture), SETTINGS, fixture.where):
                yield _within("fixture", name, change)


def _entry_changes(base: Side, head: Side) -> Iterator[Change]:
    """Yield the changes to each entry of the base, and then the entries that were added."""
    # `get` follows aliases, so a renamed entry is found under its old id.
    successors = {id: head.catalog.get(id) for id in [*base.catalog.entries, *base.unreadable]}
    kept_ids = {entry.id for entry in successors.values() if entry is not None}
    added = [entry for entry in head.catalog.entries.values() if entry.id not in kept_ids]
    for id, new in successors.items():
        old = base.catalog.entries.get(id)
        if new is None:
            yield _removed_entry(id, added, base, head)
        elif old is None:
            what = "not compared, because the base's file cannot be read"
            yield Change(ChangeKind.OTHER, new.id, what, where=new.where)
        else:
            yield from _changes_within_entry(old, new, base, head)
    for entry in added:
        yield from _added_entry(entry)


def _added_entry(entry: Entry) -> Iterator[Change]:
    """Yield the wording of a new entry, and its main facts."""
    values = flatten(entry, without=_APART_IN_AN_ENTRY)
    shown = [value for value in values.values() if value.kind is ChangeKind.REWORDED or value.key == "retired"]
    facts = ", ".join(f"{key} {values[key].text}" for key in _FACTS_OF_AN_ADDED_ENTRY if key in values)
    if facts:
        shown.append(Value("", facts, "facts", ChangeKind.OTHER))
    for value in shown:
        where = entry.where.at(value.key)
        yield Change(ChangeKind.ADDED, entry.id, value.what, new=value.text, name=value.name, where=where)
    for example in entry.examples:
        if not example.message and not example.contains:
            continue
        for key, value in flatten(example).items():
            if key in ("message", "contains") and value != values.get(key):
                change = Change(ChangeKind.ADDED, entry.id, key, new=value.text, where=example.where.at(key))
                yield _within("example", example.title, change)


def _removed_entry(id: str, added: Sequence[Entry], base: Side, head: Side) -> Change:
    """Report an entry that only the base has. If one of the `added` entries looks like it, suggest an alias."""
    old = base.catalog.entries.get(id)
    for new in added:
        if old and _looks_renamed(old, new):
            return _rename_without_alias(old, new, base, head)
    path = old.path if old else base.unreadable[id]
    return Change(
        ChangeKind.BREAKING,
        id,
        "the entry is gone",
        old=old.title if old else None,
        where=Location(shown_path(head.catalog.folder / path)),
        accept_key=id,
        fix="Restore the file and mark it as retired. If it has a new name, list the old one in its aliases.",
        snippet="retired: {since: VERSION}",
    )


def _looks_renamed(old: Entry, new: Entry) -> bool:
    if isinstance(old, Refusal) and isinstance(new, Refusal) and old.message and old.message == new.message:
        return True
    return old.family == new.family and old.title == new.title


def _rename_without_alias(old: Entry, new: Entry, base: Side, head: Side) -> Change:
    aliases = dict.fromkeys([*new.aliases, *old.aliases, old.name])
    lines = [f"aliases: [{', '.join(aliases)}]"]
    for change in _changes_within_entry(old, new, base, head):
        if change.snippet and change.subject in ("code", "type", "status"):
            lines.append(change.snippet)
    return Change(
        ChangeKind.BREAKING,
        old.id,
        "the entry is gone, and this may be its new name",
        name=new.id,
        where=new.where.at("title"),
        accept_key=old.id,
        fix="Keep old clients and links working by adding this to the new entry.",
        snippet="\n".join(lines),
    )


def _changes_within_entry(old: Entry, new: Entry, base: Side, head: Side) -> Iterator[Change]:
    if old.id != new.id:
        yield Change(ChangeKind.OTHER, new.id, "renamed, and the old name is an alias", old.id, new.id, where=new.where)
    pairs = _pair_up(_flat_examples(old), _flat_examples(new), _EXAMPLE_MATCHES)
    kept = [(was.example, now.example) for was, now in pairs if was and now]
    without = list(_APART_IN_AN_ENTRY)
    for key in _MOVABLE_KEYS:
        if pairs and len(kept) == len(pairs) and all(getattr(was, key) == getattr(now, key) for was, now in kept):
            without.append(key)
    changes = list(_differences(flatten(old, without=without), flatten(new, without=without), new.id, new.where))
    changes += _address_changes(old, new, base, head)
    if not new.retired:
        changes += _example_changes(pairs, new, changes)
        changes += _reply_changes(base.runs.get(old.id, []), head.runs.get(new.id, []), new)
    versions = Versions(old, new, kept)
    for change in changes:
        yield breaking.judged(change, versions)


def _address_changes(old: Entry, new: Entry, base: Side, head: Side) -> Iterator[Change]:
    """Yield the changes to where an entry's aliases lead, and to its type and channel."""
    for alias in old.aliases:
        owner = head.catalog.get(f"{old.family}.{alias}")
        if owner is None:
            yield Change(ChangeKind.OTHER, new.id, "alias", None, None, alias, new.where.at("aliases"), "aliases")
        elif owner.id != new.id:
            where = owner.where.at("aliases")
            yield Change(ChangeKind.OTHER, new.id, "alias", new.id, owner.id, alias, where, "aliases")
    if isinstance(old, Refusal) and isinstance(new, Refusal):
        was, now = breaking.types_to_compare(old, new, base, head)
        if was != now:
            yield Change(ChangeKind.OTHER, new.id, "type", was, now, where=new.where.at("type"), subject="type")
        if old.channel != new.channel:
            where = new.where.at("channel")
            yield Change(ChangeKind.OTHER, new.id, "channel", old.channel, new.channel, where=where, subject="channel")


class _FlatExample(NamedTuple):
    example: Example
    # With and without the `status`, `message` and `contains` that it inherits.
    values: Values
    own_values: Values

    @property
    def calls(self) -> tuple[Value, ...]:
        """What it does, apart from how it is described and whether it runs."""
        return tuple(value for key, value in self.own_values.items() if key not in ("title", "notes", "skip"))


def _flat_examples(entry: Entry) -> list[_FlatExample]:
    flat = []
    for example in entry.examples:
        own_values = flatten(example)
        values = own_values
        if isinstance(entry, Refusal):
            variant = entry.for_example(example)
            inherited = Example(**{key: getattr(variant, key) for key in REPLACED_BY_AN_EXAMPLE})
            values = own_values | flatten(inherited)
        flat.append(_FlatExample(example, values, own_values))
    return flat


# Examples and their recordings have no ids. These match them, from the closest match to the loosest.
_EXAMPLE_MATCHES: list[Callable[[_FlatExample], Hashable]] = [
    lambda flat: (flat.example.title, flat.calls),
    lambda flat: flat.calls,
    lambda flat: flat.example.title,
    lambda flat: flat.values.get("before"),
    lambda flat: flat.values.get("after"),
    lambda flat: bool(flat.example.skip),
    lambda flat: True,
]
_RUN_MATCHES: list[Callable[[RecordedRun], Hashable]] = [
    lambda run: (run.result.executor, run.digest),
    lambda run: run.title and (run.result.executor, run.title),
    lambda run: run.result.executor,
]


def _pair_up(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], Hashable]]
) -> list[tuple[T | None, T | None]]:
    """Pair items that have the same key, trying each of `keys` in turn on those that are left. None matches nothing.

    The pairs are in the order of `new`, followed by the removals. An item with no partner is paired with None.
    """
    unpaired = dict(enumerate(old))
    partners: dict[int, T] = {}
    for key in keys:
        candidates: dict[Hashable, list[int]] = {}
        for old_index, item in unpaired.items():
            candidates.setdefault(key(item), []).append(old_index)
        for index, item in enumerate(new):
            value = None if index in partners else key(item)
            if value is not None and candidates.get(value):
                partners[index] = unpaired.pop(candidates[value].pop(0))
    pairs: list[tuple[T | None, T | None]] = [(partners.get(index), item) for index, item in enumerate(new)]
    return pairs + [(item, None) for item in unpaired.values()]


def _example_changes(
    pairs: Sequence[tuple[_FlatExample | None, _FlatExample | None]], entry: Entry, entry_changes: Sequence[Change]
) -> Iterator[Change]:
    # An example does not repeat a change that it inherits.
    inherited_keys = (*REPLACED_BY_AN_EXAMPLE, *_MOVABLE_KEYS)
    inherited = {(one.subject, one.old, one.new) for one in entry_changes if one.subject in inherited_keys}
    for old, new in pairs:
        if old and new:
            for change in _differences(old.values, new.values, entry.id, new.example.where):
                if (change.subject, change.old, change.new) not in inherited:
                    yield _within("example", None if change.subject == "title" else new.example.title, change)
        elif new:
            text = _as_one_text(new.own_values)
            yield Change(ChangeKind.ADDED, entry.id, "example", None, text, new.example.title, new.example.where)
        elif old:
            text = _as_one_text(old.own_values)
            subject = "" if old.example.skip else "removed_example_that_ran"
            title = old.example.title
            yield Change(ChangeKind.OTHER, entry.id, "example removed", text, None, title, entry.where, subject)


def _reply_changes(old: Sequence[RecordedRun], new: Sequence[RecordedRun], entry: Entry) -> Iterator[Change]:
    """Yield the changes to an entry's recorded replies. A change that several runs share is yielded once."""
    if old and not new:
        yield Change(ChangeKind.OTHER, entry.id, "its recorded replies are removed", where=entry.where)
    reported = set()
    for old_run, new_run in _pair_up(old, new, _RUN_MATCHES):
        if new_run is None:
            continue
        for change in _changes_within_run(old_run, new_run, entry):
            if (change.old, change.new) not in reported:
                reported.add((change.old, change.new))
                yield change


def _changes_within_run(old: RecordedRun | None, new: RecordedRun, entry: Entry) -> Iterator[Change]:
    def change(kind: ChangeKind, what: str, old_text: str | None, new_text: str) -> Change:
        return Change(kind, entry.id, f"recorded {what}", old_text, new_text, new.title, entry.where)

    earlier_exchanges = {(one.phase, one.step): one for one in old.result.exchanges} if old else {}
    for exchange in new.result.exchanges:
        what = f"reply to {exchange.phase}"
        earlier = earlier_exchanges.get((exchange.phase, exchange.step))
        if old is None or earlier is None:
            # Of a new recording, only the refusal itself is worth a reader's time.
            if exchange.phase == "before":
                yield change(ChangeKind.ADDED, what, None, reply_text(exchange.reply))
            continue
        places = changed_places(earlier, exchange, old.result.saved, new.result.saved)
        parts = {place.partition("/")[0] for place in places}
        texts = {}
        if "first_reply" in parts:
            texts[f"first {what}"] = _reply_texts(earlier.reply.first_reply, exchange.reply.first_reply)
        if parts - {"first_reply"}:
            texts[what] = _reply_texts(earlier.reply, exchange.reply)
        # An older recording has no flag, which is no change.
        if {earlier.reply.flagged, exchange.reply.flagged} == {True, False}:
            texts[f"kind of {what}"] = (_FLAGS[earlier.reply.flagged], _FLAGS[exchange.reply.flagged])
        for label, (old_text, new_text) in texts.items():
            if old_text != new_text:
                yield change(ChangeKind.REWORDED, label, old_text, new_text)


def _reply_texts(old: Reply | None, new: Reply | None) -> tuple[str, str]:
    """A call that starts no job has None as its first reply."""
    old_text = reply_text(old) if old else ""
    new_text = reply_text(new) if new else ""
    # A value that one side hides is no change, and must not be shown from the other.
    old_text = hidden_like(old_text, new_text)
    return old_text, hidden_like(new_text, old_text)
