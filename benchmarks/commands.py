"""The command `python -m benchmarks.commands [ENTRIES]...`: times each command on copies of the example catalog."""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.content import write_files
from benchmarks.timing import Job, run_in_turns, run_once
from refusals.catalog.loader import load_catalog
from refusals.recordings.digest import Digests

_ROOT = Path(__file__).parent.parent
_SIZES = (30, 300, 3000)
# A catalog of this size or more is timed once.
_LARGE = 1000
_EMPTY_FOLDER = '"$(mktemp -d -p .)"'
_WRONG_CALL = """'{tool: read_document, args: {doc: lunch-plan}}'"""
_RIGHT_CALL = """'{tool: read_document, args: {doc: launch-plan}}'"""
_COMMANDS = {
    "check": "refusals check",
    "verify ID": "refusals verify refusal.cell_none",
    "audit --no-verify": "refusals audit --no-verify",
    "guide ID": "refusals guide refusal.cell_none",
    "guide --ask": "refusals guide --ask 'How do I archive a record?'",
    "diff": "refusals diff HEAD",
    "coverage": "refusals coverage --command 'cat codes.txt'",
    "import": "refusals import more-codes.txt --dry-run",
    "new": f"refusals new --before {_WRONG_CALL} --after {_RIGHT_CALL} --dry-run lunch",
    "generate python": "refusals generate python --output errors.py",
    "generate typescript": "refusals generate typescript --output errors.ts",
    "export --no-verify": f"refusals export --no-verify {_EMPTY_FOLDER}",
    "mkdocs build": "mkdocs build --quiet",
    "zensical build": "refusals zensical build --clean",
    "explain": "refusals explain wrong_code",
    "init": f"cd {_EMPTY_FOLDER} && refusals init",
}
_SITE = """site_name: Benchmark
site_url: https://example.org/
theme: {name: material, font: false}
nav: [index.md]
plugins: [search, {refusals: {verify: false}}]
"""
# Run in a new process, so that `load` and the first answer include their imports.
_RUNTIME = """import json, time, timeit
import refusals

started = time.perf_counter()
catalog = refusals.load("catalog")
loaded = time.perf_counter()
catalog.guide("refusal.cell_none")
answered = time.perf_counter()
calls = {
    "guide(), later": lambda: catalog.guide("refusal.guard_mismatch"),
    "refuse()": lambda: catalog.refuse("guard_mismatch", block="date", doc="plan", current="4 May").text(),
}
times = {"load()": loaded - started, "guide(), first": answered - loaded}
times |= {name: timeit.timeit(call, number=200) / 200 for name, call in calls.items()}
json.dump(times, open("runtime.json", "w"))
"""


def main() -> None:
    """Print a row for each command, with its wall time at each size."""
    columns = {}
    for size in map(int, sys.argv[1:] or _SIZES):
        with tempfile.TemporaryDirectory() as temporary:
            count = write_project(Path(temporary), size)
            columns[count] = _time_all(Path(temporary), rounds=1 if size >= _LARGE else 3)
    print("| Command | " + " | ".join(f"{count:,} entries" for count in columns) + " |")
    print("| --- " * (len(columns) + 1) + "|")
    for name in columns[count]:
        print(f"| `{name}` | " + " | ".join(_shown(times[name]) for times in columns.values()) + " |")


def write_project(folder: Path, size: int) -> int:
    """Write a committed project with about `size` entries, and return their number."""
    catalog_folder = shutil.copytree(_ROOT / "catalog", folder / "catalog")
    shutil.copytree(_ROOT / "examples/backoffice", folder / "examples/backoffice")
    original, _ = load_catalog(catalog_folder)
    names = [name for entry in original.refusals for name in (entry.name, *entry.aliases)]
    any_name = re.compile(rf"\b(?:{'|'.join(names)})\b")
    files = [*catalog_folder.glob("refusals/*/*"), *catalog_folder.glob("replies/refusal/*")]
    for number in range(round((size - len(original.entries)) / len(original.refusals))):
        for file in files:
            file.with_stem(f"{file.stem}_{number}").write_text(any_name.sub(rf"\g<0>_{number}", file.read_text()))
    _make_recordings_current(catalog_folder)
    catalog, _ = load_catalog(catalog_folder)
    codes = sorted({entry.code for entry in catalog.refusals if entry.code and not entry.retired})
    others = {
        "mkdocs.yml": _SITE,
        "docs/index.md": "# Home",
        "runtime.py": _RUNTIME,
        "codes.txt": "\n".join(codes),
        "more-codes.txt": "\n".join(f"other_{code}" for code in codes),
    }
    write_files(folder, others)
    run_once(Job(folder, "git init -q && git add . && git -c user.name=A -c user.email=a@example.org commit -qm A"))
    return len(catalog.entries)


def _make_recordings_current(folder: Path) -> None:
    """No tool sends the copies' codes, so their recordings get the digests that a run would have given them."""
    catalog, _ = load_catalog(folder)
    digests = Digests(catalog)
    for entry in catalog.refusals:
        file = folder / f"replies/refusal/{entry.name}.json"
        if file.exists():
            recording = json.loads(file.read_text())
            slots = [(example, name) for example in entry.examples if not example.skip for name in example.executor]
            for run, (example, executor) in zip(recording["examples"], slots, strict=True):
                run["digest"] = digests.of(entry, example, executor)
            file.write_text(json.dumps(recording, indent=2))


def _time_all(folder: Path, rounds: int) -> dict[str, float]:
    jobs = [Job(folder, command) for command in _COMMANDS.values()]
    times = dict(zip(_COMMANDS, run_in_turns(*jobs, rounds=rounds), strict=True))
    run_once(Job(folder, "python runtime.py"))
    times |= json.loads((folder / "runtime.json").read_text())
    return times


def _shown(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.2g} ms"
    return f"{seconds:.1f} s"


if __name__ == "__main__":
    main()
