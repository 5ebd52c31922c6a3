"""The breaking changes: what a client or an agent may have learned, and can no longer count on."""

from collections.abc import Iterator, Sequence

from refusals.catalog.model import Entry, Example, Refusal
from refusals.diagnostics import Location
from refusals.diff.change import SETTINGS, Change
from refusals.diff.sides import Side, types_of
from refusals.files import shown_path
from refusals.urls import is_local
from refusals.yaml_io import inline_yaml

ExamplePairs = Sequence[tuple[Example | None, Example | None]]

# It is no URI, so that it cannot be pasted in and pass for the real root.
_UNKNOWN_ROOT = "<the address of the published site>/"


def moved_root(base: Side, head: Side) -> Iterator[Change]:
    """Told once, and not for each entry whose type it changes."""
    settings = head.catalog.settings
    if base.roots and settings.where.file and not set(base.roots) & {*head.roots, settings.base_url}:
        was, now = base.roots[0], head.roots[0] if head.roots else settings.base_url
        snippet = f"base_url: {inline_yaml(was)}"
    elif base.prefix is not None and head.prefix not in (None, base.prefix):
        was, now, snippet = f"{_UNKNOWN_ROOT}{base.prefix}", f"{_UNKNOWN_ROOT}{head.prefix}", None
    else:
        return
    pairs = ((old, head.catalog.get(old.id)) for old in base.catalog.refusals)
    if any(isinstance(new, Refusal) and not old.type and not new.type for old, new in pairs):
        yield Change(
            *("breaking", SETTINGS, "every type URI changed with base_url", was, now),
            where=settings.where.at("base_url"),
            key="base_url",
            fix="Keep the old root, and let it redirect if the site has moved.",
            snippet=snippet,
        )


def gone(id: str, path: str, old: Entry | None, added: Sequence[Entry], base: Side, head: Side) -> Change:
    """`old` is None if the base's file could not be read."""
    heir = next((new for new in added if old and _alike(old, new)), None)
    if old is None or heir is None:
        fix = "Restore the file and mark it as retired. If it has a new name, list the old one in its aliases."
        where = Location(shown_path(head.catalog.folder / path))
        said, snippet = old.title if old else None, "retired: {since: VERSION}"
        return Change("breaking", id, "the entry is gone", said, where=where, key=id, fix=fix, snippet=snippet)
    lines = [f"aliases: [{', '.join(dict.fromkeys((*heir.aliases, *old.aliases, old.name)))}]"]
    lines += [change.snippet for change in _wire(old, heir, base, head) if change.snippet]
    fix = "Keep its promises by adding this to the new entry."
    what = "the entry is gone, and this may be its new name"
    where = heir.where.at("title")
    return Change("breaking", id, what, name=heir.id, where=where, key=id, fix=fix, snippet="\n".join(lines))


def _alike(old: Entry, new: Entry) -> bool:
    if isinstance(old, Refusal) and isinstance(new, Refusal) and old.message and old.message == new.message:
        return True
    return old.family == new.family and old.title == new.title


def broken(old: Entry, new: Entry, examples: ExamplePairs, base: Side, head: Side) -> Iterator[Change]:
    def breaking(what: str, name: str | None, at: Location, key: str, fix: str, snippet: str | None = None) -> Change:
        return Change("breaking", new.id, what, name=name, where=at, key=key, fix=fix, snippet=snippet)

    yield from _wire(old, new, base, head)
    for alias in old.aliases:
        if (owner := head.catalog.get(id := f"{old.family}.{alias}")) is None:
            snippet = f"aliases: [{', '.join((*new.aliases, alias))}]"
            yield breaking("an alias is gone", alias, _at(new, "aliases"), id, "Keep it: links use it.", snippet)
        elif owner.id != new.id:
            fix = "Keep it on this entry, and give the other one another name: links use it."
            what = "an alias now leads to another entry"
            yield Change("breaking", new.id, what, new.id, owner.id, alias, _at(owner, "aliases"), id, fix)
    for section in old.sections:
        if section.id not in {kept.id for kept in new.sections}:
            fix = "End the heading that replaces it with the old address."
            key, snippet = f"{old.id}#{section.id}", f"{{#{section.id}}}"
            yield breaking("a section's address is gone", section.id, _at(new, "body"), key, fix, snippet)
    # A retired entry is no longer emitted, so it has no evidence to carry and no example to run.
    if new.retired:
        return
    if isinstance(old, Refusal) and isinstance(new, Refusal):
        for name in (name for name in old.fields if name not in new.fields):
            fix = "Keep sending it, beside any field that replaces it."
            yield breaking("a field is gone", name, _at(new, "fields"), f"{old.id}/fields/{name}", fix)
    # An example that is deleted leaves the same gap as one that is skipped, if all that remain are skipped.
    none_runs = bool(new.skip or new.examples) and all(example.skip for example in new.examples)
    for was, now in examples:
        if was and not was.skip and (now.skip if now else none_runs):
            at = now.where.at("skip") if now and "skip" in now.where.keys else _at(new, "skip")
            fix = "Remove the skip and mend the example. If the tool no longer says this, mark the entry as retired."
            yield breaking("an example that ran is now skipped", was.title, at, f"{old.id}/skip", fix)


def _at(entry: Entry, key: str) -> Location:
    return entry.where.at(key if key in entry.where.keys else "title")


def _wire(old: Entry, new: Entry, base: Side, head: Side) -> Iterator[Change]:
    """To state what was not stated before breaks nothing."""
    if not isinstance(old, Refusal) or not isinstance(new, Refusal):
        return

    def changed(key: str, was: str, now: str | None, value: str) -> Change:
        fix = f"Keep the old {key}. For a different refusal, add an entry and mark this one as retired."
        what, snippet = f"the {key} changed", f"{key}: {value}"
        return Change("breaking", new.id, what, was, now, None, _at(new, key), f"{old.id}/{key}", fix, snippet)

    if old.code not in (None, new.code):
        yield changed("code", str(old.code), new.code, inline_yaml(str(old.code)))
    if old.type_uri and not _same_type(old, new, base, head):
        was = _published_type(old, base)
        yield changed("type", was, new.type_uri and _published_type(new, head), inline_yaml(was))
    if old.status not in (None, new.status) and not (new.retired and new.status is None):
        yield changed("status", str(old.status), str(new.status) if new.status else None, str(old.status))


def _published_type(entry: Refusal, side: Side) -> str:
    root = side.roots[0] if side.roots else f"{_UNKNOWN_ROOT}{side.prefix or ''}"
    return entry.type or f"{root}refusal/{entry.name}"


def _same_type(old: Refusal, new: Refusal, base: Side, head: Side) -> bool:
    # The local default of base_url is not what a deploy gave the clients.
    if not old.type and not base.roots and new.type and is_local(new.type):
        return False
    if old.type_uri == new.type_uri or types_of(old, base) & types_of(new, head):
        return True
    if not old.type and not new.type:
        return old.name == new.name and (bool(new.type_uri) or bool(base.roots))
    # Where only a deploy knows the root, the path is all that there is to go by.
    implied, side, written = (old, base, new.type) if new.type else (new, head, old.type)
    known = implied.type or side.roots or not implied.type_uri
    return not known and str(written).endswith(f"/refusal/{implied.name}")
