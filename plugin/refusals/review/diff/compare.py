"""Compares two catalogs by meaning, and turns each breaking change that is not accepted into an error."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import structs

from refusals.model.diagnostics import Finding, error, in_order, warning
from refusals.redaction import Redactor
from refusals.review.diff import breaking
from refusals.review.diff.change import Change, ChangeKind, Diff
from refusals.review.diff.entries import added_entry, entry_changes
from refusals.review.diff.settings import settings_changes
from refusals.review.diff.sides import Side
from refusals.util.yaml_io import inline_yaml

_MEMBERS_WITH_CATALOG_TEXT = ("old", "new", "name", "snippet")


def all_wordings(head: Side) -> Diff:
    """List every text of a catalog as added. This is `refusals diff --all`."""
    changes = []
    for entry in head.catalog.entries.values():
        for change in added_entry(entry):
            changes.append(_redacted(change, head.redactor))
    return Diff(base=None, changes=tuple(changes))


def compare(base: Side, head: Side) -> Diff:
    """List the changes from `base` to `head` in the order of a report, with their diagnostics."""
    acceptances = _new_acceptances(base, head)
    changes = []
    for change in _all_changes(base, head):
        # What one side treats as a secret may be written out on the other.
        change = _redacted(change, base.redactor)
        change = _redacted(change, head.redactor)
        if change.accept_key in acceptances:
            change = structs.replace(change, kind=ChangeKind.ACCEPTED, reason=acceptances[change.accept_key])
        changes.append(change)
    order = list(ChangeKind)
    changes.sort(key=lambda change: order.index(change.kind))

    findings = [_breaking_error(change, base) for change in changes if change.kind is ChangeKind.BREAKING]
    if base.catalog.entries:
        findings += _unused_acceptances(acceptances, changes, head)
    return Diff(base=base.name, changes=tuple(changes), findings=tuple(in_order(findings)), notes=base.notes)


def acceptance_snippet(change: Change) -> str:
    """Write the lines of catalog.yml that accept a breaking change."""
    return f"accept_breaking:\n  {inline_yaml(change.accept_key or '')}: Say why this is safe."


def _all_changes(base: Side, head: Side) -> Iterator[Change]:
    yield from breaking.base_url_changes(base, head)
    if base.catalog.settings.where.file:
        yield from settings_changes(base.catalog.settings, head.catalog.settings)
    yield from entry_changes(base, head)


def _new_acceptances(base: Side, head: Side) -> dict[str, str]:
    """An acceptance that the base has too was for an earlier change, and must not allow the next one."""
    earlier = base.catalog.settings.accept_breaking
    current = head.catalog.settings.accept_breaking
    return {key: reason for key, reason in current.items() if earlier.get(key) != reason}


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
