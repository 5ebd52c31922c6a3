"""The pytest plugin, in a real pytest."""

import sys

import pytest

from kit import run, write

pytestmark = pytest.mark.slow

GOOD = "title: T\ntags: [files]\ncontains: No such file\nexamples:\n"
GOOD += (
    "  - {title: A missing file, before: cat a, after: 'true'}\n  - {before: cat b, after: 'true', skip: Not today.}\n"
)
WRONG = "title: T\ncontains: Gone\nbefore: cat a\nafter: 'true'\n"


@pytest.fixture
def in_pytest(make_catalog, tmp_path):
    make_catalog({"refusals/build/good.yml": GOOD, "refusals/wrong.yml": WRONG})
    write(tmp_path, {"tests/test_own.py": "def test_own(): pass", "pytest.ini": "[pytest]\ntestpaths = tests"})
    plugins = ("-p", "refusals", "-p", "xdist")
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    return lambda *arguments: run(sys.executable, "-m", "pytest", *plugins, "-v", *arguments, cwd=tmp_path, env=env)


def test_it_does_nothing_unless_asked(in_pytest):
    assert " 1 passed in " in in_pytest(".").out


def test_each_example_is_a_test(in_pytest):
    ran = in_pytest("--refusals")
    assert "catalog/refusals/build/good.yml::refusal.good[0-a-missing-file] PASSED" in ran.out
    assert "refusal.good[1] SKIPPED (Not today.)" in ran.out
    assert "error[wrong_words]" in ran.out
    assert (ran.status, "1 failed, 2 passed, 1 skipped" in ran.out) == (1, True)


def test_the_ini_key_with_k_and_with_named_tests(in_pytest, tmp_path):
    write(tmp_path, {"pytest.ini": "[pytest]\nrefusals = catalog"})
    assert "1 passed, 1 skipped, 2 deselected" in in_pytest("-k", "files").out
    assert " 1 passed in " in in_pytest("tests").out
    assert " 1 failed in " in in_pytest("catalog/refusals/wrong.yml::refusal.wrong[0]").out


def test_an_invalid_or_missing_catalog_is_an_error(in_pytest, tmp_path):
    write(tmp_path, {"catalog/refusals/wrong.yml": WRONG + "titel: x"})
    ran = in_pytest("--refusals")
    assert (ran.status, ran.out.count(" --> catalog/refusals/wrong.yml:5:1")) == (2, 1)
    assert "no catalog.yml in tests" in in_pytest("--refusals", "tests").err


def test_under_xdist_a_shared_executor_has_one_example_at_a_time(in_pytest, tmp_path):
    # `mkdir` fails if another example holds the folder, or if `reset` has not removed it.
    settings = f"executors: {{e: {{uses: cli, isolate: shared, reset: rmdir {tmp_path}/held}}}}"
    topics = {f"topics/t{number}.yml": f"title: T\ncalls: [mkdir {tmp_path}/held, sleep 0.1]" for number in range(8)}
    write(tmp_path / "shared", {"catalog.yml": settings, **topics})
    ran = in_pytest("--refusals=shared", "-n", "2")
    assert " 9 passed in " in ran.out, ran.out
    assert all(f"[gw{worker}]" in ran.out for worker in (0, 1))
