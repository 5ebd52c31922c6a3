"""Says which changes are breaking: those that remove or alter something that a client or an agent may rely on."""

from collections.abc import Callable, Iterator

from msgspec import Struct, structs

from refusals.catalog import messages
from refusals.catalog.model import Entry, Example, Refusal
from refusals.review.diff.change import SETTINGS, Change, ChangeKind
from refusals.review.diff.sides import Side
from refusals.util.urls import is_local
from refusals.util.yaml_io import inline_yaml

# This is not a URI, so that nobody can paste it in and mistake it for the real root.
_UNKNOWN_ROOT = "<the address of the published site>/"
_OR_ADD_AN_ENTRY = "For a different refusal, add an entry and mark this one as retired."
_UNSKIP = "Remove the skip and fix the example. If the tool no longer says this, mark the entry as retired."


class Versions(Struct, frozen=True):
    """Both versions of one entry. `examples` pairs each example that they both have."""

    old: Entry
    new: Entry
    examples: list[tuple[Example, Example]]


class Rule(Struct, frozen=True, kw_only=True):
    """One kind of breaking change. It is about the changes that have its `subject`, and of which `breaks` is true."""

    subject: str
    breaks: Callable[[Change, Versions], bool]
    what: str
    # Its name in `accept_breaking`. {id} and {family} are the old entry's, and {name} is the change's.
    accept_key: str
    fix: str
    # Writes the YAML that avoids the change.
    snippet: Callable[[Change, Versions], str | None] = lambda change, entry: None
    # The tool does not send a retired entry, which keeps only its identity and its addresses.
    even_if_retired: bool = False


def _was_set(change: Change, entry: Versions) -> bool:
    return change.old is not None


def _was_not_set(change: Change, entry: Versions) -> bool:
    return change.old is None


def _is_replaced(change: Change, entry: Versions) -> bool:
    return change.old is not None and change.new is not None


def _is_gone(change: Change, entry: Versions) -> bool:
    return change.new is None


def _has_other_fixed_text(change: Change, entry: Versions) -> bool:
    """No client relies on the names of placeholders."""
    if change.old is None or change.new is None:
        return False
    return messages.split(change.old)[0] != messages.split(change.new)[0]


def _status_is_lost(change: Change, entry: Versions) -> bool:
    """An entry may lose its status if each example that had it now states it."""
    if change.new is not None or not isinstance(entry.old, Refusal):
        return False
    had_it = [new for old, new in entry.examples if entry.old.for_example(old).status == entry.old.status]
    return not had_it or any(example.status != entry.old.status for example in had_it)


def _nothing_landed_flips(change: Change, entry: Versions) -> bool:
    """Whether anything landed decides if a caller may send the whole call again. The sentence itself is wording."""
    return change.old is not None and "nothing" in (change.old, change.new)


def _skips_what_ran(change: Change, entry: Versions) -> bool:
    return change.old is None and any(not example.skip for example in entry.old.examples)


def _leaves_only_skipped_examples(change: Change, entry: Versions) -> bool:
    """A skip on the entry has its own rule."""
    remaining = entry.new.examples
    return bool(remaining) and not entry.new.skip and all(example.skip for example in remaining)


def _old_text(change: Change, entry: Versions) -> str:
    return f"{change.subject}: {inline_yaml(change.old or '')}"


def _old_status(change: Change, entry: Versions) -> str:
    return f"status: {change.old}"


# The first rule that fits a change counts. The manual has the same table.
RULES = (
    Rule(
        subject="code",
        breaks=_was_set,
        what="the code changed",
        accept_key="{id}/code",
        fix=f"Keep the old code. {_OR_ADD_AN_ENTRY}",
        snippet=_old_text,
        even_if_retired=True,
    ),
    Rule(
        subject="type",
        breaks=lambda change, entry: change.old not in (None, "null"),
        what="the type changed",
        accept_key="{id}/type",
        fix=f"Keep the old type. {_OR_ADD_AN_ENTRY}",
        snippet=_old_text,
        even_if_retired=True,
    ),
    Rule(
        subject="status",
        breaks=_is_replaced,
        what="the status changed",
        accept_key="{id}/status",
        fix=f"Keep the old status. {_OR_ADD_AN_ENTRY}",
        snippet=_old_status,
        even_if_retired=True,
    ),
    Rule(
        subject="status",
        breaks=_status_is_lost,
        what="the status changed",
        accept_key="{id}/status",
        fix=f"Keep the old status. {_OR_ADD_AN_ENTRY}",
        snippet=_old_status,
    ),
    Rule(
        subject="example.status",
        breaks=_was_set,
        what="an example's status changed",
        accept_key="{id}/status",
        fix=f"Keep the old status. {_OR_ADD_AN_ENTRY}",
        snippet=_old_status,
    ),
    Rule(
        subject="channel",
        # No key means `tool`, so setting it for the first time is a change too.
        breaks=lambda change, entry: True,
        what="the channel changed",
        accept_key="{id}/channel",
        fix=f"Keep the old channel: clients handle each in another place. {_OR_ADD_AN_ENTRY}",
        snippet=_old_text,
    ),
    Rule(
        subject="aliases",
        breaks=lambda change, entry: change.name is not None and change.new is None,
        what="an alias is gone",
        accept_key="{family}.{name}",
        fix="Keep it: links use it.",
        snippet=lambda change, entry: f"aliases: [{', '.join([*entry.new.aliases, change.name or ''])}]",
        even_if_retired=True,
    ),
    Rule(
        subject="aliases",
        breaks=lambda change, entry: change.name is not None,
        what="an alias now leads to another entry",
        accept_key="{family}.{name}",
        fix="Keep it on this entry, and give the other one another name: links use it.",
        even_if_retired=True,
    ),
    Rule(
        subject="body",
        breaks=lambda change, entry: change.name is not None and change.new is None,
        what="a section's address is gone",
        accept_key="{id}#{name}",
        fix="End the heading that replaces it with the old address.",
        snippet=lambda change, entry: f"{{#{change.name}}}",
        even_if_retired=True,
    ),
    Rule(
        subject="fields",
        breaks=_is_gone,
        what="a field is gone",
        accept_key="{id}/fields/{name}",
        fix="Keep sending it, beside any field that replaces it.",
    ),
    Rule(
        subject="headers",
        breaks=_is_gone,
        what="a header is gone",
        accept_key="{id}/headers/{name}",
        fix="Keep sending it as it was: clients read it.",
    ),
    Rule(
        subject="headers",
        breaks=_has_other_fixed_text,
        what="a header changed",
        accept_key="{id}/headers/{name}",
        fix="Keep sending it as it was: clients read it.",
    ),
    Rule(
        subject="landed",
        breaks=_nothing_landed_flips,
        what="what landed changed",
        accept_key="{id}/landed",
        fix="Keep the old behaviour, by which callers decide what to send again. Or add an entry, and retire this one.",
    ),
    Rule(
        subject="skip",
        breaks=_skips_what_ran,
        what="an example that ran is now skipped",
        accept_key="{id}/skip",
        fix=_UNSKIP,
    ),
    Rule(
        subject="example.skip",
        breaks=_was_not_set,
        what="an example that ran is now skipped",
        accept_key="{id}/skip",
        fix=_UNSKIP,
    ),
    Rule(
        subject="removed_example_that_ran",
        breaks=_leaves_only_skipped_examples,
        what="an example that ran is gone, and the others are skipped",
        accept_key="{id}/skip",
        fix=_UNSKIP,
    ),
)


def judged(change: Change, entry: Versions) -> Change:
    """Return a change to an entry as a breaking change if a rule fits it, or else as it is."""
    for rule in RULES:
        applies = rule.subject == change.subject and (rule.even_if_retired or not entry.new.retired)
        if applies and rule.breaks(change, entry):
            return structs.replace(
                change,
                kind=ChangeKind.BREAKING,
                what=rule.what,
                where=entry.new.where.at("title") if change.where == entry.new.where else change.where,
                accept_key=rule.accept_key.format(id=entry.old.id, family=entry.old.family, name=change.name),
                fix=rule.fix,
                snippet=rule.snippet(change, entry),
            )
    return change


def base_url_changes(base: Side, head: Side) -> Iterator[Change]:
    """Report a new `base_url` once, and not for each entry whose type URI it changes."""
    settings = head.catalog.settings
    where = settings.where.at("base_url")
    keeps_a_root = not set(base.roots).isdisjoint([*head.roots, settings.base_url])
    if base.roots and settings.where.file and not keeps_a_root:
        old_root = base.roots[0]
        new_root = head.roots[0] if head.roots else settings.base_url
        snippet = f"base_url: {inline_yaml(old_root)}"
    elif base.prefix is not None and head.prefix is not None and base.prefix != head.prefix:
        old_root = _UNKNOWN_ROOT + base.prefix
        new_root = _UNKNOWN_ROOT + head.prefix
        snippet = None
    else:
        return
    if not _some_type_depends_on_base_url(base, head):
        yield Change(ChangeKind.OTHER, SETTINGS, "base_url", old_root, new_root, where=where)
        return
    yield Change(
        ChangeKind.BREAKING,
        SETTINGS,
        "every type URI changed with base_url",
        old=old_root,
        new=new_root,
        where=where,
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


def types_to_compare(old: Refusal, new: Refusal, base: Side, head: Side) -> tuple[str | None, str | None]:
    """Return an entry's old and new type, which differ only if it has changed for clients.

    `base_url` may come from the environment of a deploy, so the URIs that were loaded here do not tell that.
    """
    if _written_type(new) == "null":
        is_lost = bool(old.type_uri) or (old.has_default_type and base.prefix is not None)
    else:
        is_lost = bool(old.type_uri) and not _same_type(old, new, base, head)
    if is_lost:
        return _published_type(old, base), _published_type(new, head) if new.type_uri else None
    if old.type_uri:
        return None, None
    return _written_type(old), _written_type(new)


def _written_type(entry: Refusal) -> str | None:
    """`type: null` is not the same as no key, which gives the default type."""
    return entry.type or (None if entry.has_default_type else "null")


def _published_type(entry: Refusal, side: Side) -> str:
    """Return the type URI that clients get, with `_UNKNOWN_ROOT` for the part that only a deploy knows."""
    if entry.type:
        return entry.type
    if side.roots:
        return _default_type(side.roots[0], entry)
    return _default_type(_UNKNOWN_ROOT + (side.prefix or ""), entry)


def _same_type(old: Refusal, new: Refusal, base: Side, head: Side) -> bool:
    """Tell whether clients still get the same type URI. A change of `base_url` alone is reported elsewhere."""
    # The local default of base_url is not what a deploy gave the clients.
    if not old.type and not base.roots and new.type and is_local(new.type):
        return False
    if old.type_uri == new.type_uri or _possible_types(old, base) & _possible_types(new, head):
        return True
    if new.type:
        return _may_default_to(new.type, old, base)
    if old.type:
        return _may_default_to(old.type, new, head)
    return old.name == new.name and bool(new.type_uri or base.roots)


def _possible_types(entry: Refusal, side: Side) -> set[str]:
    """The set is empty if the entry has no type URI, or if only a deploy knows it."""
    if entry.type:
        return {entry.type}
    return {_default_type(root, entry) for root in side.roots}


def _may_default_to(uri: str, entry: Refusal, side: Side) -> bool:
    """Where only a deploy knows the root of the entry's default type, only the paths can be compared."""
    if entry.type or side.roots or not entry.type_uri:
        return False
    return uri.endswith(_default_type("/", entry))


def _default_type(root: str, entry: Refusal) -> str:
    return f"{root}refusal/{entry.name}"
