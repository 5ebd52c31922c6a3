"""The command `python -m benchmarks.finishing [PROGRAM]`: how many of Meilisearch's codes `probe --write` finishes.

PROGRAM is the `refusals` command of an earlier release, to compare with.
"""

import json
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import ENV, Job, processor_seconds
from refusals.catalog.loader import load_catalog

_INPUTS = Path(__file__).parent / "meilisearch"
_COMMANDS = (
    "import codes.csv",
    # Status 1 means that probe has found a crash, which does not stop it from writing.
    "probe --write --limit 1000 > probe.txt || test $? = 1",
    "verify --format json > verified.json",
)


def main() -> None:
    """Measure this version, and then each other one that is named."""
    if shutil.which("meilisearch", path=ENV["PATH"]) is None:
        sys.exit("meilisearch is not on PATH. Install it: micromamba install -c conda-forge meilisearch=1.5.1")
    for program in ("refusals", *sys.argv[1:]):
        with tempfile.TemporaryDirectory() as temporary:
            folder = shutil.copytree(_INPUTS, Path(temporary) / "meilisearch")
            if program != "refusals":
                # The first release lacks this key.
                settings = folder / "catalog/catalog.yml"
                settings.write_text(settings.read_text().replace("disposable: true", ""))
            _measure(program, folder)


def _measure(program: str, folder: Path) -> None:
    """Run the commands, and print their times and the number of finished drafts."""
    print(f"\n| {program} | Wall time | CPU time |\n| --- | --- | --- |")
    for command in _COMMANDS:
        started = time.perf_counter()
        cpu = processor_seconds(Job(folder, f"{shlex.quote(program)} {command}"))
        seconds = time.perf_counter() - started
        print(f"| `{command.split()[0]}` | {seconds:.1f} s | {cpu:.1f} s |", flush=True)
    print("\n" + (folder / "probe.txt").read_text().splitlines()[-1])
    listed = set((folder / "codes.csv").read_text().split()[1:])
    print(f"Finished and verified: {len(listed & _verified_codes(folder))} of {len(listed)} drafts.")


def _verified_codes(folder: Path) -> set[str | None]:
    results = json.loads((folder / "verified.json").read_text())["examples"]
    passed = {result["entry"] for result in results if result["outcome"] == "passed"}
    catalog, _ = load_catalog(folder / "catalog")
    return {entry.code for entry in catalog.refusals if entry.id in passed}


main()
