"""Finds the breaking changes: those that remove or alter something that a client or an agent may rely on."""

from collections.abc import Iterator, Sequence

from refusals.catalog import messages
from refusals.catalog.model import Entry, Example, Refusal
from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Location
from refusals.review.diff.change import SETTINGS, Change, ChangeKind
from refusals.review.diff.pairing import Pair
from refusals.review.diff.sides import Side
from refusals.review.diff.type_uris import UNKNOWN_ROOT, loses_type, published_type
from refusals.util.yaml_io import inline_yaml


def base_url_changes(base: Side, head: Side) -> Iterator[Change]:
    """Report a new `base_url` once, and not for each entry whose type URI it changes."""
    settings = head.catalog.settings
    keeps_a_root = not set(base.roots).isdisjoint([*head.roots, settings.base_url])
    if base.roots and settings.where.file and not keeps_a_root:
        old_root = base.roots[0]
        new_root = head.roots[0] if head.roots else settings.base_url
        snippet = f"base_url: {inline_yaml(old_root)}"
    elif base.prefix is not None and head.prefix is not None and base.prefix != head.prefix:
        old_root = UNKNOWN_ROOT + base.prefix
        new_root = UNKNOWN_ROOT + head.prefix
        snippet = None
    else:
        return
    if _some_type_depends_on_base_url(base, head):
        yield Change(
            ChangeKind.BREAKING,
            SETTINGS,
            "every type URI changed with base_url",
            old=old_root,
            new=new_root,
            where=settings.where.at("base_url"),
            accept_key="base_url",
            fix="Keep the old root, and let it redirect if the site has moved.",
            snippet=snippet,
        )


def _some_type_depends_on_base_url(base: Side, head: Side) -> bool:
    for old in base.catalog.refusals:
        new = head.catalog.get(old.id)
        if isinstance(new, Refusal) and old.has_default_type and new.has_default_type:
            return True
    return False


def removed_entry(id: str, added: Sequence[Entry], base: Side, head: Side) -> Change:
    """Report an entry that only the base has. If one of the `added` entries looks like it, suggest an alias."""
    old = base.catalog.entries.get(id)
    if old is None:
        return _deleted_file(id, base.unreadable[id], None, head)
    for new in added:
        if _looks_renamed(old, new):
            return _rename_without_alias(old, new, base, head)
    return _deleted_file(id, old.path, old.title, head)


def _looks_renamed(old: Entry, new: Entry) -> bool:
    if isinstance(old, Refusal) and isinstance(new, Refusal) and old.message and old.message == new.message:
        return True
    return old.family == new.family and old.title == new.title


def _deleted_file(id: str, path: str, title: str | None, head: Side) -> Change:
    return Change(
        ChangeKind.BREAKING,
        id,
        "the entry is gone",
        old=title,
        where=Location(shown_path(head.catalog.folder / path)),
        accept_key=id,
        fix="Restore the file and mark it as retired. If it has a new name, list the old one in its aliases.",
        snippet="retired: {since: VERSION}",
    )


def _rename_without_alias(old: Entry, new: Entry, base: Side, head: Side) -> Change:
    aliases = dict.fromkeys([*new.aliases, *old.aliases, old.name])
    lines = [f"aliases: [{', '.join(aliases)}]"]
    for change in _wire_changes(old, new, base, head):
        if change.snippet:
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


def changes_within_entry(
    old: Entry, new: Entry, examples: Sequence[Pair[Example]], base: Side, head: Side
) -> Iterator[Change]:
    """Yield the breaking changes between two versions of one entry."""
    for change in _wire_changes(old, new, base, head):
        if change.covers_key != "status" or not _status_moved_to_examples(old, new, examples):
            yield change
    yield from _lost_aliases(old, new, head)
    yield from _lost_sections(old, new)
    # The tool no longer sends a retired entry, so it needs no fields, no `landed` and no example that runs.
    if not new.retired:
        yield from _example_status_changes(old, new, examples)
        yield from _lost_fields(old, new)
        yield from _header_changes(old, new)
        yield from _landed_changes(old, new)
        yield from _newly_skipped(old, new, examples)


def _wire_changes(old: Entry, new: Entry, base: Side, head: Side) -> Iterator[Change]:
    """Yield changes to the code, the type and the status. To state one for the first time breaks nothing."""
    if not isinstance(old, Refusal) or not isinstance(new, Refusal):
        return

    def changed(key: str, old_text: str, new_text: str | None, old_yaml: str) -> Change:
        return Change(
            ChangeKind.BREAKING,
            new.id,
            f"the {key} changed",
            old=old_text,
            new=new_text,
            where=_key_or_title(new, key),
            accept_key=f"{old.id}/{key}",
            fix=f"Keep the old {key}. For a different refusal, add an entry and mark this one as retired.",
            snippet=f"{key}: {old_yaml}",
            covers_key=key,
        )

    if old.code is not None and old.code != new.code:
        yield changed("code", old.code, new.code, inline_yaml(old.code))
    if loses_type(old, new, base, head):
        old_type = published_type(old, base)
        new_type = published_type(new, head) if new.type_uri else None
        yield changed("type", old_type, new_type, inline_yaml(old_type))
    if old.status is not None and old.status != new.status:
        if new.status is not None:
            yield changed("status", str(old.status), str(new.status), str(old.status))
        elif not new.retired:
            yield changed("status", str(old.status), None, str(old.status))


def _status_moved_to_examples(old: Entry, new: Entry, examples: Sequence[Pair[Example]]) -> bool:
    """Tell whether the entry lost its `status`, and each example that had it now states it."""
    if not isinstance(old, Refusal) or not isinstance(new, Refusal) or new.status is not None:
        return False
    kept = [(one, other) for one, other in examples if one and other and old.for_example(one).status == old.status]
    return bool(kept) and all(other.status == old.status for _, other in kept)


def _example_status_changes(old: Entry, new: Entry, examples: Sequence[Pair[Example]]) -> Iterator[Change]:
    """Yield each change to the status of an example, unless it is the change that the entry's own status has."""
    if not isinstance(old, Refusal) or not isinstance(new, Refusal):
        return
    for old_example, new_example in examples:
        if old_example is None or new_example is None:
            continue
        was = old.for_example(old_example).status
        now = new.for_example(new_example).status
        if was is None or was == now or (was, now) == (old.status, new.status):
            continue
        yield Change(
            ChangeKind.BREAKING,
            new.id,
            "an example's status changed",
            old=str(was),
            new=str(now) if now else None,
            name=new_example.title,
            where=new_example.where.at("status"),
            accept_key=f"{old.id}/status",
            fix="Keep the old status. For a different refusal, add an entry and mark this one as retired.",
            snippet=f"status: {was}",
        )


def _header_changes(old: Entry, new: Entry) -> Iterator[Change]:
    """The letter case of a header's name and the names of its placeholders are nothing that a client relies on."""
    if not isinstance(old, Refusal) or not isinstance(new, Refusal):
        return
    current = {name.lower(): template for name, template in new.headers.items()}
    for name, was in old.headers.items():
        now = current.get(name.lower())
        if now is not None and messages.split(was)[0] == messages.split(now)[0]:
            continue
        yield Change(
            ChangeKind.BREAKING,
            new.id,
            "a header is gone" if now is None else "a header changed",
            old=was,
            new=now,
            name=name,
            where=_key_or_title(new, "headers"),
            accept_key=f"{old.id}/headers/{name}",
            fix="Keep sending it as it was: clients read it.",
            covers_key=f"headers/{name.lower()}",
        )


def _lost_aliases(old: Entry, new: Entry, head: Side) -> Iterator[Change]:
    for alias in old.aliases:
        alias_id = f"{old.family}.{alias}"
        owner = head.catalog.get(alias_id)
        if owner is None:
            yield Change(
                ChangeKind.BREAKING,
                new.id,
                "an alias is gone",
                name=alias,
                where=_key_or_title(new, "aliases"),
                accept_key=alias_id,
                fix="Keep it: links use it.",
                snippet=f"aliases: [{', '.join([*new.aliases, alias])}]",
            )
        elif owner.id != new.id:
            yield Change(
                ChangeKind.BREAKING,
                new.id,
                "an alias now leads to another entry",
                old=new.id,
                new=owner.id,
                name=alias,
                where=_key_or_title(owner, "aliases"),
                accept_key=alias_id,
                fix="Keep it on this entry, and give the other one another name: links use it.",
            )


def _lost_sections(old: Entry, new: Entry) -> Iterator[Change]:
    kept = {section.id for section in new.sections}
    for section in old.sections:
        if section.id not in kept:
            yield Change(
                ChangeKind.BREAKING,
                new.id,
                "a section's address is gone",
                name=section.id,
                where=_key_or_title(new, "body"),
                accept_key=f"{old.id}#{section.id}",
                fix="End the heading that replaces it with the old address.",
                snippet="{#" + section.id + "}",
            )


def _lost_fields(old: Entry, new: Entry) -> Iterator[Change]:
    if not isinstance(old, Refusal) or not isinstance(new, Refusal):
        return
    for name in old.fields:
        if name not in new.fields:
            yield Change(
                ChangeKind.BREAKING,
                new.id,
                "a field is gone",
                name=name,
                where=_key_or_title(new, "fields"),
                accept_key=f"{old.id}/fields/{name}",
                fix="Keep sending it, beside any field that replaces it.",
            )


def _landed_changes(old: Entry, new: Entry) -> Iterator[Change]:
    """Whether anything landed decides if a caller may send the whole call again. The sentence itself is wording."""
    if not isinstance(old, Refusal) or not isinstance(new, Refusal):
        return
    if not old.landed or old.nothing_landed == new.nothing_landed:
        return
    yield Change(
        ChangeKind.BREAKING,
        new.id,
        "what landed changed",
        old=old.landed,
        new=new.landed,
        where=_key_or_title(new, "landed"),
        accept_key=f"{old.id}/landed",
        fix="Keep the old behaviour, by which callers decide what to send again. Or add an entry, and retire this one.",
        covers_key="landed",
    )


def _newly_skipped(old: Entry, new: Entry, examples: Sequence[Pair[Example]]) -> Iterator[Change]:
    for old_example, new_example in examples:
        if old_example is None or old_example.skip or not _is_skipped(new_example, new):
            continue
        where = _key_or_title(new, "skip")
        if new_example is not None and "skip" in new_example.where.keys:
            where = new_example.where.at("skip")
        yield Change(
            ChangeKind.BREAKING,
            new.id,
            "an example that ran is now skipped",
            name=old_example.title,
            where=where,
            accept_key=f"{old.id}/skip",
            fix="Remove the skip and fix the example. If the tool no longer says this, mark the entry as retired.",
            covers_key="skip",
        )


def _is_skipped(example: Example | None, entry: Entry) -> bool:
    """A deleted example (None) counts as skipped if all that remain are skipped, because it leaves the same gap."""
    if example is not None:
        return bool(example.skip)
    if not entry.examples:
        return bool(entry.skip)
    return all(remaining.skip for remaining in entry.examples)


def _key_or_title(entry: Entry, key: str) -> Location:
    if key in entry.where.keys:
        return entry.where.at(key)
    return entry.where.at("title")
