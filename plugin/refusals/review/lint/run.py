"""Runs the lint rules, and applies the lists of codes to ignore."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import structs

from refusals.catalog.model import CatalogModel, Entry, EntryLint, Lint
from refusals.model.diagnostics import Finding, Location, in_order, suggest_choice, warning
from refusals.model.results import Report, Result
from refusals.recordings.store import Recordings
from refusals.redaction import Redactor, exposed_secrets
from refusals.review.lint import call_rules, reply_rules, wording_rules
from refusals.review.lint.base import LintContext, Rule
from refusals.review.lint.compilers import compiler_refusals

_RULE_MODULES = (wording_rules, call_rules, reply_rules)
RULES = [value for module in _RULE_MODULES for value in vars(module).values() if isinstance(value, Rule)]
# These checks need a live server, so `verify` makes them. A user ignores them like any other rule.
VERIFY_CODES = frozenset({"breaks_output_schema", "error_in_success", "unlisted_tool"})
_RULE_CODES = {rule.code for rule in RULES}
_NEED_RECORDINGS = {rule.code for rule in RULES if rule.reads_recordings}
# `audit` judges these now. An `ignore` list may still hold them.
_FORMER_CODES = {"bare_message", "empty_refusal"}
# The codes of the rules.
CODES = tuple(sorted(_RULE_CODES | VERIFY_CODES | {"unfinished_drafts"}))

# A draft's page is published, so these are shown for each draft.
_SHOWN_FOR_DRAFTS = ("banned_word", "leaked_internals", "unused_ignore")
_DRAFTS_NAMED = 3

# The id of each entry, to the codes that were checked on all of it. Only an ignore of these can be called unused.
_CheckedCodes = Mapping[str, Collection[str]]


def lint(catalog: CatalogModel, redactor: Redactor) -> list[Finding]:
    """Return the warnings about a catalog that has no errors, and an error for each entry that shows a secret.

    Replies are taken from its recordings.
    """
    recordings = Recordings(catalog, redactor=redactor)
    recorded: dict[str, list[Result]] = {}
    for result in recordings.current.values():
        recorded.setdefault(result.entry, []).append(result)
    context = LintContext(catalog, recorded, compiler_refusals(catalog, recorded))

    findings: list[Finding] = []
    for rule in RULES:
        findings += rule.findings(context)
    findings = _apply_ignores(catalog, findings, _codes_checked_by_lint(context, recordings))
    findings = _with_drafts_summed_up(catalog, findings)
    # Again, because the warning that sums up the drafts can be ignored too.
    findings = _apply_ignores(catalog, findings, dict.fromkeys(catalog.entries, ()))
    findings += _unknown_ignores(catalog)
    findings += recordings.findings()
    return in_order([*findings, *exposed_secrets(catalog, redactor)])


def _codes_checked_by_lint(context: LintContext, recordings: Recordings) -> _CheckedCodes:
    without_recordings = _RULE_CODES - _NEED_RECORDINGS
    checked = {}
    for entry in context.catalog.entries.values():
        is_fully_recorded = len(context.results_of(entry)) == len(recordings.slots(entry))
        codes = _RULE_CODES if is_fully_recorded else without_recordings
        checked[entry.id] = codes - {rule.code for rule in RULES if not rule.applies_to(entry, context)}
    return checked


def _with_drafts_summed_up(catalog: CatalogModel, findings: Sequence[Finding]) -> list[Finding]:
    """Replace the warnings about imported drafts with one, so that those about finished entries can be found."""
    drafts = [entry for entry in catalog.refusals if entry.is_imported_draft]
    files = {entry.where.file for entry in drafts}
    kept = [finding for finding in findings if finding.file not in files or finding.code in _SHOWN_FOR_DRAFTS]
    if len(kept) == len(findings):
        return kept
    names = ", ".join(entry.name for entry in drafts[:_DRAFTS_NAMED])
    if len(drafts) > _DRAFTS_NAMED:
        names += f" and {len(drafts) - _DRAFTS_NAMED:,} more"
    subject = "1 draft has" if len(drafts) == 1 else f"{len(drafts):,} drafts have"
    fix = "finish them with `refusals new NAME`, `refusals probe --write` or an import of recorded traffic."
    return [*kept, warning("unfinished_drafts", drafts[0].where.at("skip"), f"{subject} no example yet: {names}", fix)]


def apply_ignore_lists(catalog: CatalogModel, report: Report) -> Report:
    """Apply the `ignore` lists to the report of `verify`, for the rules that need a live server."""
    passed = {(result.entry, result.index, result.executor) for result in report.results if result.outcome == "passed"}
    checked: dict[str, Collection[str]] = {}
    for entry in catalog.entries.values():
        all_passed = passed.issuperset(_expected_runs(entry))
        checked[entry.id] = VERIFY_CODES if all_passed else ()
    return structs.replace(report, findings=tuple(_apply_ignores(catalog, report.findings, checked)))


def _expected_runs(entry: Entry) -> Iterator[tuple[str, int, str]]:
    """Yield the entry's id, the example's index and the executor's name for each run of a full `verify`."""
    for index, example in enumerate(entry.examples):
        if not example.skip:
            for executor in example.executor:
                yield entry.id, index, executor


def _apply_ignores(catalog: CatalogModel, findings: Sequence[Finding], checked: _CheckedCodes) -> list[Finding]:
    """Return the findings that are not ignored, and a warning for each ignore that had no effect."""
    ignored_in_file = {entry.where.file: entry.lint.ignore for entry in catalog.entries.values()}
    used_in_file: set[tuple[str | None, str]] = set()
    used_in_settings: set[str] = set()
    kept = []
    for finding in findings:
        if finding.code not in CODES:
            kept.append(finding)
        elif finding.code in ignored_in_file.get(finding.file, ()):
            used_in_file.add((finding.file, finding.code))
        elif finding.code in catalog.settings.lint.ignore:
            used_in_settings.add(finding.code)
        else:
            kept.append(finding)
    kept += _unused_in_entries(catalog, used_in_file, checked)
    kept += _unused_in_settings(catalog, used_in_settings, checked)
    return kept


def _unused_in_entries(
    catalog: CatalogModel, used: set[tuple[str | None, str]], checked: _CheckedCodes
) -> Iterator[Finding]:
    for entry in catalog.entries.values():
        for code in entry.lint.ignore:
            if code in checked[entry.id] and (entry.where.file, code) not in used:
                yield _unused_ignore(entry.lint, code, "this entry does not break it")


def _unused_in_settings(catalog: CatalogModel, used: set[str], checked: _CheckedCodes) -> Iterator[Finding]:
    # A catalog with no refusals yet has had no chance to use an ignore.
    if not catalog.refusals:
        return
    for code in catalog.settings.lint.ignore:
        if code not in used and all(code in codes for codes in checked.values()):
            yield _unused_ignore(catalog.settings.lint, code, "no entry needs that")


def _unused_ignore(settings: Lint | EntryLint, code: str, reason: str) -> Finding:
    fix = "remove it from `ignore`, so that the rule applies again."
    return warning("unused_ignore", _place_of(code, settings), f"the rule {code} is ignored, and {reason}", fix)


def _unknown_ignores(catalog: CatalogModel) -> Iterator[Finding]:
    all_settings: list[Lint | EntryLint] = [catalog.settings.lint]
    all_settings += [entry.lint for entry in catalog.entries.values()]
    for settings in all_settings:
        for code in settings.ignore:
            if code not in CODES and code not in _FORMER_CODES:
                message = f'"{code}" is not a lint rule, so it cannot be ignored'
                yield warning("unused_ignore", _place_of(code, settings), message, suggest_choice(code, CODES, "rules"))


def _place_of(code: str, settings: Lint | EntryLint) -> Location:
    return settings.where.at("ignore").find(code)
