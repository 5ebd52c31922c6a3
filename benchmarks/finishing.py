"""The command `python -m benchmarks.finishing`: how many of Meilisearch's codes `import` and `probe --write` finish."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import ENV, Job, processor_seconds
from refusals.catalog.loader import load_catalog

_INPUTS = Path(__file__).parent / "meilisearch"
_COMMANDS = (
    "refusals import codes.csv",
    # Status 1 means that probe has found a crash, which does not stop it from writing.
    "refusals probe --write --limit 1000 > probe.txt || test $? = 1",
    "refusals verify --format json > verified.json",
)


def main() -> None:
    """Run the commands on a copy of the inputs, and print their times and the number of finished drafts."""
    if shutil.which("meilisearch", path=ENV["PATH"]) is None:
        sys.exit("meilisearch is not on PATH. Install it: micromamba install -c conda-forge meilisearch=1.5.1")
    with tempfile.TemporaryDirectory() as temporary:
        folder = shutil.copytree(_INPUTS, Path(temporary) / "meilisearch")
        print("| Command | Wall time | CPU time |\n| --- | --- | --- |")
        for command in _COMMANDS:
            started = time.perf_counter()
            cpu = processor_seconds(Job(folder, command))
            seconds = time.perf_counter() - started
            name = command.split()[1]
            print(f"| `{name}` | {seconds:.0f} s | {cpu:.0f} s |", flush=True)
        print("\n" + (folder / "probe.txt").read_text().splitlines()[-1])
        listed = set((folder / "codes.csv").read_text().split()[1:])
        print(f"Finished and verified: {len(listed & _verified_codes(folder))} of {len(listed)} drafts.")


def _verified_codes(folder: Path) -> set[str | None]:
    results = json.loads((folder / "verified.json").read_text())["examples"]
    passed = {result["entry"] for result in results if result["outcome"] == "passed"}
    catalog, _ = load_catalog(folder / "catalog")
    return {entry.code for entry in catalog.refusals if entry.id in passed}


main()
