"""Chooses the examples to play."""

from collections.abc import Sequence

from msgspec import Struct

from refusals.catalog.links import find_entries
from refusals.catalog.model import CatalogModel, Entry, Example, Refusal
from refusals.diagnostics import NOWHERE, Finding, Problem, choose, error, warning


class Case(Struct, frozen=True):
    """One example, with the executors to play it on. `index` is None for a skipped entry that has no examples."""

    entry: Entry
    index: int | None
    executors: tuple[str, ...]

    @property
    def example(self) -> Example:
        return Example(skip=self.entry.skip) if self.index is None else self.entry.examples[self.index]


def select(catalog: CatalogModel, ids: Sequence[str] = (), executor: str | None = None) -> list[Case]:
    """The cases of the entries named by `ids`, or of all. Raises `Problem` for a name that matches nothing."""
    found = {word: find_entries(catalog, word) for word in ids}
    findings = [
        error("unknown_entry", NOWHERE, f'no entry is called "{word}"', _suggestion(catalog, word))
        for word, entries in found.items()
        if not entries
    ]
    if executor is not None and executor not in catalog.settings.executors:
        fix = choose(executor, catalog.settings.executors, "executors")
        findings.append(error("unknown_executor", NOWHERE, f'catalog.yml has no executor "{executor}"', fix))
    if findings:
        raise Problem(*findings)
    wanted = {entry.id for entries in found.values() for entry in entries}
    cases = []
    for entry in catalog.entries.values():
        if ids and entry.id not in wanted:
            continue
        if isinstance(entry, Refusal) and entry.skip and not entry.examples and executor is None:
            cases.append(Case(entry, None, ()))
        for index, example in enumerate(entry.examples):
            if executor is None or executor in example.executor:
                cases.append(Case(entry, index, example.executor if executor is None else (executor,)))
    return cases


def _suggestion(catalog: CatalogModel, word: str) -> str:
    by_id = word.startswith(("refusal.", "topic."))
    return choose(word, (entry.id if by_id else entry.name for entry in catalog.entries.values()), "entries")


def runnable(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if not case.example.skip]


def shard(cases: Sequence[Case], number: int, count: int) -> list[Case]:
    """Part `number` of `count`, from 1. Dealt in turn, so that neighbours that are slow alike are spread."""
    return list(cases[number - 1 :: count])


def nothing_ran(catalog: CatalogModel, on_offer: Sequence[Case]) -> Finding:
    """For a choice with nothing to run. It is an error if there were examples to choose from."""
    examples = [case for case in on_offer if case.index is not None]
    if not examples:
        return warning(
            "nothing_ran", catalog.settings.where, "no example was run: there is none", "add one to an entry."
        )
    if runnable(examples):
        message = "no example was run: none of those chosen uses this executor"
        return error("nothing_ran", catalog.settings.where.at("executors"), message, "choose another.")
    entry, example = examples[0].entry, examples[0].example
    where = (
        example.where.at("skip")
        if "skip" in example.where.keys
        else entry.where.at("skip" if entry.skip else "retired")
    )
    message = "no example was run: every chosen one is skipped"
    return error("nothing_ran", where, message, "remove a `skip`, or choose other entries.")
