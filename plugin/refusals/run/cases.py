"""Chooses the examples to run."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from refusals.catalog.links import find_entries
from refusals.catalog.model import CatalogModel, Entry, Example, Refusal
from refusals.judge.claims import claims_of
from refusals.model.diagnostics import NOWHERE, Finding, Location, Problem, error, suggest_choice, warning
from refusals.model.results import Result


class Case(Struct, frozen=True):
    """One example of an entry, with the executors to run it on.

    `index` is the example's place in the entry. It is None for a skipped entry with no examples, which is reported as
    one skipped example.
    """

    entry: Entry
    index: int | None
    executors: tuple[str, ...]

    @property
    def example(self) -> Example:
        """The example to run."""
        if self.index is None:
            return Example(skip=self.entry.skip)
        return self.entry.examples[self.index]

    def blank_result(self, executor: str | None) -> Result:
        """Return the result before anything has run: skipped, with every claim unchecked."""
        unchecked = tuple(claim.key for claim in claims_of(self.entry.for_example(self.example)))
        return Result(entry=self.entry.id, index=self.index, executor=executor, outcome="skipped", unchecked=unchecked)


def select(catalog: CatalogModel, ids: Sequence[str] = (), executor: str | None = None) -> list[Case]:
    """Return the cases of the entries that `ids` name, or of all. Raises `Problem` for a name that matches nothing."""
    findings = []
    wanted_ids: set[str] = set()
    for word in dict.fromkeys(ids):
        entries = find_entries(catalog, word)
        wanted_ids.update(entry.id for entry in entries)
        if not entries:
            findings.append(_unknown_entry(catalog, word))
    if executor is not None and executor not in catalog.settings.executors:
        fix = suggest_choice(executor, catalog.settings.executors, "executors")
        findings.append(error("unknown_executor", NOWHERE, f'catalog.yml has no executor "{executor}"', fix))
    if findings:
        raise Problem(*findings)
    cases: list[Case] = []
    for entry in catalog.entries.values():
        if not ids or entry.id in wanted_ids:
            cases += _cases_of(entry, executor)
    return cases


def _cases_of(entry: Entry, only_executor: str | None) -> Iterator[Case]:
    if isinstance(entry, Refusal) and entry.skip and not entry.examples and only_executor is None:
        yield Case(entry, None, ())
    for index, example in enumerate(entry.examples):
        if only_executor is None:
            yield Case(entry, index, example.executor)
        elif only_executor in example.executor:
            yield Case(entry, index, (only_executor,))


def _unknown_entry(catalog: CatalogModel, word: str) -> Finding:
    choices = [entry.name for entry in catalog.entries.values()]
    if word.startswith(("refusal.", "topic.")):
        choices = list(catalog.entries)
    return error("unknown_entry", NOWHERE, f'no entry is called "{word}"', suggest_choice(word, choices, "entries"))


def runnable(cases: Sequence[Case]) -> list[Case]:
    """Return the cases that are not skipped."""
    return [case for case in cases if not case.example.skip]


def skipped_results(cases: Sequence[Case]) -> list[Result]:
    """Return the results of the cases that are skipped, one for each executor."""
    results = []
    for case in cases:
        if case.example.skip:
            for executor in case.executors or [None]:
                results.append(structs.replace(case.blank_result(executor), skip=case.example.skip))
    return results


def shard(cases: Sequence[Case], number: int, count: int) -> list[Case]:
    """Return part `number` of `count`, counted from 1. It has every `count`-th case, to spread slow neighbours."""
    return list(cases[number - 1 :: count])


def nothing_ran(catalog: CatalogModel, candidates: Sequence[Case]) -> Finding:
    """Explain why no example was run. It is an error if `candidates` had examples, and otherwise a warning."""
    with_examples = [case for case in candidates if case.index is not None]
    if not with_examples:
        message = "no example was run: there is none"
        return warning("nothing_ran", catalog.settings.where, message, "add one to an entry.")
    if runnable(with_examples):
        message = "no example was run: none of those chosen uses this executor"
        return error("nothing_ran", catalog.settings.where.at("executors"), message, "choose another.")
    message = "no example was run: every chosen one is skipped"
    return error("nothing_ran", _where_skipped(with_examples[0]), message, "remove a `skip`, or choose other entries.")


def _where_skipped(case: Case) -> Location:
    if "skip" in case.example.where.keys:
        return case.example.where.at("skip")
    return case.entry.where.at("skip" if case.entry.skip else "retired")
