"""The lint rules about what the entries say. Warnings about the same place are shown in the order of this file."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from refusals.catalog import markdown_scanner, messages
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Location, warning
from refusals.review.lint.base import LintContext, for_catalog, for_each_entry, for_each_refusal, not_a_compiler

_MAX_FIXES = 2
_KINDS_WITH_PROCEDURE = ("detour", "reclassify")
_RFC_9457_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{2,}")
_TOO_LONG_FIX = "move the background into `body` or a topic, or raise `lint.max_words` in catalog.yml."
_URL = re.compile(r"https?://\S+")


@for_catalog("shared_code")
def shared_code(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of a refusal that has the same code as another, with no words and no status to tell them apart."""
    by_code: dict[str, list[Refusal]] = {}
    for entry in catalog.refusals:
        if entry.code is not None and not entry.retired:
            by_code.setdefault(entry.code, []).append(entry)
    for code, entries in by_code.items():
        for entry, other in _ambiguous_pairs(entries):
            key = "code" if "code" in entry.where.keys else "title"
            message = f'{other.id} has the code "{code}" too, and no words tell this one from it'
            fix = "give this entry a `message` or `contains` of its own, or merge the two."
            yield warning("shared_code", entry.where.at(key), message, fix)


def _ambiguous_pairs(entries: list[Refusal]) -> Iterator[tuple[Refusal, Refusal]]:
    """Yield each entry with the first other one whose replies would match it too."""
    demands = {entry.id: _demands(entry) for entry in entries}
    for entry in entries:
        for other in entries:
            pairs = itertools.product(demands[entry.id], demands[other.id])
            if other is not entry and any(ours.is_met_by(theirs) for ours, theirs in pairs):
                yield entry, other
                break


class _Demand(NamedTuple):
    """What a reply must have to match one example of an entry."""

    words: set[object]
    status: int | None

    def is_met_by(self, other: "_Demand") -> bool:
        differ_in_status = self.status and other.status and self.status != other.status
        return self.words <= other.words and not differ_in_status


def _demands(entry: Refusal) -> list[_Demand]:
    variants = [entry.for_example(example) for example in entry.examples] or [entry]
    return [_Demand(_required_words(variant), variant.status) for variant in variants]


def _required_words(entry: Refusal) -> set[object]:
    """Return what a reply must hold to match this entry. The names of placeholders are not in a reply."""
    words: set[object] = set(entry.contains)
    if entry.message:
        fixed_parts = messages.split(entry.message)[0]
        words.add(fixed_parts)
    for name, template in entry.headers.items():
        words.add((name.lower(), messages.split(template)[0]))
    return words


@for_each_entry("banned_word")
def banned_word(entry: Entry, context: LintContext) -> Iterator[Finding]:
    """Warn of each word or phrase from `lint.banned` in an entry's prose."""
    return _banned_words(_prose_of(entry), context.catalog.settings.lint.banned)


@for_catalog("banned_word")
def banned_word_in_shared_steps(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of each word or phrase from `lint.banned` in the notes of fixtures and of a poll's step."""
    steps: list[Step] = []
    for fixture in catalog.settings.fixtures.values():
        steps += fixture.setup
    for config in catalog.settings.executors.values():
        if config.poll:
            steps.append(config.poll.step)
    return _banned_words(_notes_of(steps), catalog.settings.lint.banned)


def _banned_words(texts: Iterable[tuple[Location, str]], banned: Sequence[str]) -> Iterator[Finding]:
    if not banned:
        return
    pattern = _pattern_of_phrases(banned)
    for where, text in texts:
        for found in pattern.finditer(_without_code_and_urls(text)):
            phrase = " ".join(found["phrase"].split())
            first_line = found["phrase"].partition("\n")[0]
            message = f'"{phrase}" is on the catalog\'s list of banned words'
            yield warning("banned_word", where.find(first_line), message, "leave it out, or reword.")


def _pattern_of_phrases(phrases: Sequence[str]) -> re.Pattern[str]:
    """The pattern matches whole words, also across a line break or inside `_emphasis_`."""
    alternatives = []
    for phrase in phrases:
        words = [re.escape(word) for word in phrase.split()]
        alternatives.append(r"\s+".join(words))
    return re.compile(rf"(?<![\w-])_*(?P<phrase>{'|'.join(alternatives)})_*(?![\w-])", re.IGNORECASE)


def _prose_of(entry: Entry) -> Iterator[tuple[Location, str]]:
    yield entry.where.at("title"), entry.title
    for key, text in entry.markdown:
        yield entry.where.at(key), text
    if isinstance(entry, Refusal):
        for variant in entry.variants:
            # The names of placeholders are not prose.
            fixed_parts = messages.split(variant.message or "")[0]
            yield variant.where.at("message"), " … ".join(fixed_parts)
        yield entry.where.at("landed"), entry.landed or ""
        for text in entry.does_not_mean:
            yield entry.where.at("does_not_mean"), text
        for text in entry.fields.values():
            yield entry.where.at("fields"), text
    for example in entry.examples:
        if example.title:
            yield example.where.at("title"), example.title
        yield from _notes_of(example.own_steps)


def _notes_of(steps: Iterable[Step]) -> Iterator[tuple[Location, str]]:
    for step in steps:
        if step.note:
            yield step.where.at("note"), step.note


def _without_code_and_urls(markdown: str) -> str:
    stretches = markdown_scanner.stretches(markdown_scanner.rewrite_links(markdown, lambda _: "…"))
    parts = [_URL.sub("…", text) for kind, text in stretches if kind is markdown_scanner.Kind.PROSE]
    return " … ".join(parts)


@for_each_refusal("no_why")
def no_why(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn of a refusal with no `why`."""
    if not (entry.why or "").strip():
        fix = "add `why`: the rule behind the refusal, so that the next call does not break it too."
        yield warning("no_why", entry.where.at("title"), "this refusal does not say why", fix)


@for_each_refusal("no_procedure")
def no_procedure(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn of a refusal whose `kind` calls for a `procedure`, and that has none."""
    if entry.kind in _KINDS_WITH_PROCEDURE and not entry.procedure:
        fix = "add `procedure`: the steps to take now, in order."
        yield warning("no_procedure", entry.where.at("kind"), f"this {entry.kind} has no procedure", fix)


@for_each_refusal("no_fix")
def no_fix(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn of a refusal that does not say what to do next. Some kinds get `no_procedure` instead."""
    if entry.fix or entry.procedure or entry.retry == "later" or entry.kind in _KINDS_WITH_PROCEDURE:
        return
    fix = "add `fix`: what to do next, even if that is to stop and tell someone."
    yield warning("no_fix", entry.where.at("title"), "this refusal gives no way forward", fix)


@for_each_refusal("too_many_fixes")
def too_many_fixes(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn of a refusal that offers so many fixes that a caller must guess."""
    if len(entry.fix) > _MAX_FIXES:
        fix = "keep the best one or two. Steps to take in order belong in `procedure`."
        yield warning("too_many_fixes", entry.where.at("fix"), f"this refusal offers {len(entry.fix)} fixes", fix)


@for_each_refusal("landed_unstated", only_where=not_a_compiler)
def landed_unstated(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn of a refusal with no `landed`."""
    if not entry.landed:
        fix = "add `landed: nothing`, or a sentence that says what was applied."
        yield warning("landed_unstated", entry.where.at("title"), "this refusal does not say what landed", fix)


@for_each_refusal("too_long")
def too_long_for_an_agent(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn if the texts that an agent gets with the refusal have more than `lint.max_words` words together."""
    limit = context.catalog.settings.lint.max_words
    # An agent gets one of the messages, so the longest counts.
    entry = max(entry.variants, key=lambda variant: _count_words(variant.message))
    counts = {
        "message": _count_words(entry.message),
        "headers": _count_words(*entry.headers, *entry.headers.values()),
        "does_not_mean": _count_words(*entry.does_not_mean),
        "landed": _count_words(entry.landed),
        "fix": _count_words(*entry.fix),
        "procedure": _count_words(*entry.procedure),
    }
    total = sum(counts.values())
    if total > limit:
        longest_key = max(counts, key=lambda key: counts[key])
        parts = ", ".join(f"{key} {count}" for key, count in counts.items() if count)
        message = f"this refusal gives an agent {total} words to read ({parts}), and the limit is {limit}"
        yield warning("too_long", entry.where.at(longest_key), message, _TOO_LONG_FIX)


@for_each_refusal("too_long")
def too_long_why(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn if `why` has more than `lint.max_words` words."""
    limit = context.catalog.settings.lint.max_words
    total = _count_words(entry.why)
    if total > limit:
        yield warning(
            "too_long", entry.where.at("why"), f"`why` has {total} words, and the limit is {limit}", _TOO_LONG_FIX
        )


def _count_words(*texts: str | None) -> int:
    return sum(len(text.split()) for text in texts if text)


def _may_be_problem_details(entry: Entry, context: LintContext) -> bool:
    """False for a refusal that only commands give, and that has no `status` or `type`. RFC 9457 is about HTTP."""
    if not isinstance(entry, Refusal) or entry.type or any(variant.status for variant in entry.variants):
        return True
    if entry.examples:
        return not all(example.before and example.before.run for example in entry.examples)
    settings = context.catalog.settings
    names = entry.executor or settings.executor or settings.executors
    configs = [config for name, config in settings.executors.items() if name in names]
    return not configs or not all(config.runs_commands for config in configs)


@for_each_refusal("field_name", only_where=_may_be_problem_details)
def field_name(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn of a name in `fields` that RFC 9457 advises against."""
    for name in entry.fields:
        if not _RFC_9457_NAME.fullmatch(name):
            message = f'RFC 9457 advises against the field name "{name}"'
            fix = "start with a letter, and use three or more letters, digits and underscores."
            yield warning("field_name", entry.where.at("fields").find(name), message, fix)
