"""A second core shortens a build, and never changes its result. Each test has a process with only one thread."""

import filecmp
import json
import sys

import pytest

from kit import run, write
from refusals.util.performance import core_count

pytestmark = pytest.mark.skipif(sys.platform != "linux" or core_count() < 2, reason="needs Linux and two cores")

PROGRAM = """
import json, os, sys, threading, time
import psutil
from refusals.integrations.prefetch import Prefetcher

parent = os.getpid()
case = sys.argv[1]

def compute(key):
    if os.getpid() != parent and key == 150 and case == "killed":
        os.kill(os.getpid(), 9)
    if key == 150 and case == "raises":
        raise ValueError("no value for 150")
    return key * 2, os.getpid() == parent

if case == "thread":
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
prefetcher = Prefetcher(compute)
prefetcher.start(range(600))
while psutil.Process().children():
    prefetcher.keep_working()
    time.sleep(0.01)
try:
    print(json.dumps([prefetcher.get(key) for key in range(600)]))
finally:
    prefetcher.close()
    assert psutil.Process().children() == []
"""

# The other process is held in its first key until the caller has asked for 100 values.
OVERTAKING = """
import json, os
import psutil
from refusals.integrations.prefetch import Prefetcher

parent = os.getpid()
has_started, may_go_on = os.pipe(), os.pipe()

def compute(key):
    if os.getpid() != parent and key == 20:
        os.write(has_started[1], b"x")
        os.read(may_go_on[0], 1)
    return os.getpid() != parent

prefetcher = Prefetcher(compute)
prefetcher.start(range(200))
os.read(has_started[0], 1)
computed_there = [key for key in range(100) if prefetcher.get(key)]
os.write(may_go_on[1], b"x")
while psutil.Process().children():
    prefetcher.keep_working()
computed_there += [key for key in range(100, 200) if prefetcher.get(key)]
prefetcher.close()
print(json.dumps(computed_there))
"""

# Hides a page and moves a file, after the other process has started on the entries that link to them.
LATE_CHANGES = """
def on_env(env, files, **_):
    global logo
    logo = files.src_uris["logo.svg"]

def on_page_context(context, page, **_):
    if page.file.src_uri == "start.md":
        page.meta["noindex"] = True
        logo.dest_uri = "moved.svg"
"""


@pytest.mark.parametrize(
    ("case", "computed_there"), [("plain", range(20, 600)), ("killed", range(20, 150)), ("thread", ())]
)
def test_what_the_other_process_does_not_compute_is_computed_here(case, computed_there):
    ran = run(sys.executable, "-c", PROGRAM, case)
    assert ran.status == 0, ran.err
    assert json.loads(ran.out) == [[key * 2, key not in computed_there] for key in range(600)]


def test_the_other_process_skips_ahead_when_the_caller_has_passed_it():
    ran = run(sys.executable, "-c", OVERTAKING)
    assert ran.status == 0, ran.err
    assert json.loads(ran.out) == list(range(120, 200))


def test_an_error_is_raised_once_and_in_the_main_process():
    ran = run(sys.executable, "-c", PROGRAM, "raises")
    assert (ran.out, ran.err.count("Traceback")) == ("", 1)
    assert ran.err.endswith("ValueError: no value for 150\n")


@pytest.mark.slow
def test_the_site_is_the_same_on_one_core_and_on_two(project, tmp_path, monkeypatch):
    # The theme writes the time of the build into its home page.
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    entries = {}
    for number in range(110):
        why = "See [the start](../start.md) and [the logo](../logo.svg)."
        text = f"title: Entry {number}\nwhy: {why}\nsee: [topic.editing]\nskip: Not here.\n"
        entries[f"catalog/refusals/e{number}.yml"] = text
    files = entries | {"late.py": LATE_CHANGES, "docs/logo.svg": ""}
    project(tmp_path, files, theme="mkdocs", repo_url="https://github.com/example/site", hooks=["late.py"])
    write(tmp_path, {"counting.py": "import os; os.register_at_fork(before=lambda: print('forked', flush=True))"})
    build = "import counting; from mkdocs.__main__ import cli; cli()"
    one_core = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    two = run(sys.executable, "-c", build, "build", "-d", "two", cwd=tmp_path)
    one = run(sys.executable, "-c", one_core + build, "build", "-d", "one", cwd=tmp_path)
    assert (one.status, two.status) == (0, 0)
    assert (one.out.count("forked"), two.out.count("forked")) == (0, 2)

    def paths(site):
        return sorted(path.relative_to(tmp_path / site) for path in (tmp_path / site).rglob("*") if path.is_file())

    assert paths("one") == paths("two")
    assert filecmp.cmpfiles(tmp_path / "one", tmp_path / "two", paths("one"), shallow=False)[1] == []
    links = "(https://example.org/docs/start/index.html) and [the logo](https://example.org/docs/moved.svg)"
    assert links in (tmp_path / "two/refusal/e99.md").read_text()
