"""Keeps the counts of each catalog in counts.json, and writes the tables of README.md from them.

`make falsification` runs this file, with the names of some catalogs or for all.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from falsification.experiment import CATALOGS, Outcome, Trial, falsify, unexplained
from falsification.survivors import REASONS

PAGE = Path(__file__).with_name("README.md")
_STORED = Path(__file__).with_name("counts.json")
_GENERATED = re.compile(r"(?<=<!-- make falsification writes from here -->\n).*(?=<!-- to here -->)", re.DOTALL)

# By catalog, what `count` returns.
Counts = dict[str, dict[str, Any]]


def count(trials: list[Trial]) -> dict[str, Any]:
    """Return the number of entries, and for each kind of change the number of each outcome."""
    outcomes: dict[str, Counter[str]] = {}
    for trial in trials:
        side = "Tool" if trial.change.fault else "Entry"
        outcomes.setdefault(f"{side}: {trial.change.kind}", Counter())[trial.outcome] += 1
    return {"entries": len({trial.subject.entry.id for trial in trials}), "changes": outcomes}


def stored_counts() -> Counts:
    """Return the counts that README.md gives."""
    return json.loads(_STORED.read_text())


def by_kind(counts: Counts) -> dict[str, Counter[str]]:
    """Add up the outcomes of each kind of change over all catalogs."""
    totals: dict[str, Counter[str]] = {}
    for catalog in counts.values():
        for kind, outcomes in catalog["changes"].items():
            totals.setdefault(kind, Counter()).update(outcomes)
    return totals


def survivors_of(kind: str, counts: Counts) -> int:
    """Return how many changes of this kind survived."""
    totals = by_kind(counts)
    return sum(totals.get(f"{side}: {kind}", Counter())[Outcome.SURVIVED] for side in ("Entry", "Tool"))


def page_with(counts: Counts) -> str:
    """Return README.md with these counts in it."""
    return _GENERATED.sub(lambda _: "\n".join(["", *_tables(counts), "", ""]), PAGE.read_text())


def _tables(counts: Counts) -> list[str]:
    kinds = by_kind(counts)
    total = sum(kinds.values(), Counter())
    entries = sum(catalog["entries"] for catalog in counts.values())
    lines = [
        f"The test makes {total.total():,} changes to {entries} entries of {len(counts)} catalogs.",
        "",
        "| Change | Made | Failed | Became unchecked | Stayed unchecked | Survived |",
        "| --- | ---: | ---: | ---: | ---: | ---: |",
    ]
    for kind, outcomes in (*sorted(kinds.items()), ("**All**", total)):
        numbers = [outcomes.total(), *(outcomes[outcome] for outcome in Outcome)]
        lines.append(f"| {kind} | {' | '.join(f'{number:,}' for number in numbers)} |")
    lines += ["", "## Why some survive", "", "| Change | Survivors | Reason |", "| --- | ---: | --- |"]
    for kind, reason in REASONS.items():
        lines.append(f"| {kind[0].upper()}{kind[1:]} | {survivors_of(kind, counts)} | {reason.explanation} |")
    return lines


def _rewrite(names: list[str]) -> None:
    counts = {name: stored for name, stored in stored_counts().items() if name in CATALOGS}
    for name in names or CATALOGS:
        trials = falsify(name)
        if unexplained(trials):
            sys.exit("\n".join([f"These changes to {name} survive with no reason:", *unexplained(trials)]))
        counts[name] = count(trials)
    _STORED.write_text(_one_kind_a_line(counts))
    PAGE.write_text(page_with(counts))


def _one_kind_a_line(counts: Counts) -> str:
    text = json.dumps(counts, indent=1, sort_keys=True)
    return re.sub(r"\n {4}|\n {3}(?=\})", " ", text) + "\n"


if __name__ == "__main__":
    # It puts the programs that the catalogs run on the PATH.
    import conftest  # noqa: F401

    _rewrite(sys.argv[1:])
