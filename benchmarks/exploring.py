"""The command `python -m benchmarks.exploring [SERVER]...`: what `probe --write` makes of a server's command alone."""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import Job, processor_seconds, run_once

_SERVERS = Path(__file__).parent / "servers"
# Status 1 means that probe has found a crash, which does not stop it from writing.
_PROBE = "refusals probe --write --format json > probed.json || test $? = 1"
_VERIFY = "refusals verify --format json > verified.json || test $? = 1"


def main() -> None:
    """Probe a copy of each server's catalog, and print a row for it. The copies are kept, to be read."""
    work = Path(tempfile.mkdtemp(prefix="refusals-exploring-"))
    print("| Server | Operations that work | Verified entries | Other drafts | Wall time | CPU time |")
    print("| --- " * 6 + "|")
    for name in sys.argv[1:] or sorted(os.listdir(_SERVERS)):
        folder = shutil.copytree(_SERVERS / name, work / name / "catalog").parent
        started = time.perf_counter()
        cpu = processor_seconds(Job(folder, _PROBE))
        seconds = time.perf_counter() - started
        run_once(Job(folder, _VERIFY))
        operations = json.loads((folder / "probed.json").read_text())["operations"]
        results = json.loads((folder / "verified.json").read_text())["examples"]
        others = {result["entry"] for result in results if result["outcome"] != "passed"}
        verified = {result["entry"] for result in results} - others
        working = f"{operations['working']} of {operations['total']}"
        print(f"| {name} | {working} | {len(verified)} | {len(others)} | {seconds:.0f} s | {cpu:.0f} s |", flush=True)
    print(f"\nThe catalogs are in {work}.")


main()
