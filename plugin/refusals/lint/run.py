"""Runs the lint rules, and applies the lists of codes to ignore."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import structs

from refusals import redaction
from refusals.catalog.model import CatalogModel, Entry, EntryLint, Lint, Refusal
from refusals.diagnostics import Finding, Location, choose, in_order, warning
from refusals.lint import example_rules, wording_rules
from refusals.recordings.store import Recordings
from refusals.results import Report, Result

_FROM_ENTRIES = (
    *("no_why", "no_fix", "too_many_fixes", "no_procedure", "landed_unstated", "shared_code", "field_name"),
    *("too_long", "banned_word", "contains_echo", "never_repeated", "shell_operator"),
)
# Without recordings, the silence of these rules does not show that an ignore can go.
_FROM_REPLIES = ("bare_message", "leaked_internals", "empty_refusal", "empty_answer")
_AT_VERIFY = ("unlisted_tool",)
CODES = (*_FROM_ENTRIES, *_FROM_REPLIES, *_AT_VERIFY)


def lint(catalog: CatalogModel) -> list[Finding]:
    """The warnings about a catalog that has no errors. Replies are taken from its recordings."""
    recordings = Recordings(catalog)
    recorded: dict[str, list[Result]] = {}
    for result in recordings.current.values():
        recorded.setdefault(result.entry, []).append(result)
    findings = list(wording_rules.shared_codes(catalog))
    for config in catalog.settings.executors.values():
        findings += example_rules.of_executor(config)
    judged: dict[str, Collection[str]] = {}
    for entry in catalog.entries.values():
        results = recorded.get(entry.id, [])
        if not entry.retired:
            findings += wording_rules.of_entry(entry, catalog.settings, results)
            findings += example_rules.of_entry(entry, catalog.settings, results)
        complete = len(results) == len(recordings.slots(entry))
        judged[entry.id] = (*_FROM_ENTRIES, *_FROM_REPLIES) if complete else _FROM_ENTRIES
    findings = [*_ignoring(catalog, findings, judged), *_unknown_codes(catalog), *recordings.findings()]
    return in_order(map(redaction.for_catalog(catalog).finding, findings)) if findings else []


def lint_run(catalog: CatalogModel, report: Report) -> Report:
    """The report of `verify`, with the ignores applied to the one rule that needs a live server."""
    passed = {(result.entry, result.index, result.executor) for result in report.results if result.outcome == "passed"}

    def played(entry: Entry) -> bool:
        examples = [(index, example) for index, example in enumerate(entry.examples) if not example.skip]
        return all((entry.id, index, name) in passed for index, example in examples for name in example.executor)

    judged = {id: _AT_VERIFY if played(entry) else () for id, entry in catalog.entries.items()}
    return structs.replace(report, findings=tuple(_ignoring(catalog, report.findings, judged)))


def _ignoring(
    catalog: CatalogModel, findings: Sequence[Finding], judged: Mapping[str, Collection[str]]
) -> Iterator[Finding]:
    """What is not ignored, and each ignore that did nothing. `judged` has the rules that saw all of an entry."""
    common = catalog.settings.lint
    own = {entry.where.file: entry.lint.ignore for entry in catalog.entries.values()}
    used: set[tuple[str | None, str]] = set()
    for finding in findings:
        if finding.code in CODES and finding.code in own.get(finding.file, ()):
            used.add((finding.file, finding.code))
        elif finding.code in CODES and finding.code in common.ignore:
            used.add((None, finding.code))
        else:
            yield finding
    for id, entry in catalog.entries.items():
        for code in entry.lint.ignore:
            if code in judged[id] and (entry.where.file, code) not in used:
                yield _unused(entry.lint, code, "this entry does not break it")
    # A catalog with no refusals yet has had no use for any ignore.
    if any(isinstance(entry, Refusal) for entry in catalog.entries.values()):
        for code in common.ignore:
            if (None, code) not in used and all(code in codes for codes in judged.values()):
                yield _unused(common, code, "no entry needs that")


def _place(settings: Lint | EntryLint, code: str) -> Location:
    return settings.where.at("ignore").find(code)


def _unused(settings: Lint | EntryLint, code: str, why: str) -> Finding:
    fix = "remove it from `ignore`, so that the rule applies again."
    return warning("unused_ignore", _place(settings, code), f"the rule {code} is ignored, and {why}", fix)


def _unknown_codes(catalog: CatalogModel) -> Iterator[Finding]:
    lists: list[Lint | EntryLint] = [catalog.settings.lint, *(entry.lint for entry in catalog.entries.values())]
    for settings in lists:
        for code in settings.ignore:
            if code not in CODES:
                message = f'"{code}" is not a lint rule, so it cannot be ignored'
                yield warning("unused_ignore", _place(settings, code), message, choose(code, CODES, "rules"))
