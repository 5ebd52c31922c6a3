"""Lint on a catalog for a compiler or a linter, and on commands that only look like one."""

import pytest
import yaml

from kit import refusals, write

SETTINGS = r"""
executors:
  ruff:
    uses: cli
    refuses_with: [1, 2]
    env: {RUFF_OUTPUT_FORMAT: concise, RUFF_NO_CACHE: "true"}
"""
ADVICE = {"title": "A mistake", "why": "It is a rule.", "fix": "Correct it."}
UNDEFINED = ADVICE | {
    "contains": "F821 Undefined name",
    "fields": {"at": "The line and the column."},
    "files": {"a.py": "print(x)\n"},
    "before": "ruff check --isolated --quiet a.py",
    "after": {"files": {"a.py": "print(1)\n"}},
}
OPTION = ADVICE | {
    "contains": "unexpected argument",
    "before": "ruff check --isolated --quite",
    "after": "ruff check --isolated --quiet",
}


def catalog(folder, settings=SETTINGS, **entries):
    files = {f"refusals/{name}.yml": yaml.safe_dump(keys) for name, keys in entries.items()}
    return write(folder, {"catalog.yml": settings, **files})


def codes(folder):
    return refusals("check", "--catalog", folder, "--format", "json").codes


def test_a_catalog_for_ruff_is_clean_before_and_after_recording(tmp_path):
    catalog(tmp_path, undefined=UNDEFINED, option=OPTION)
    assert codes(tmp_path) == []
    assert refusals("verify", "--record", "--catalog", tmp_path).status == 0
    assert codes(tmp_path) == []


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"message": "Cannot find name '{name}'."}, []),
        ({"files": {"a.py": "x", "b.py": ""}, "after": "ruff check --isolated --quiet b.py"}, []),
        ({"setup": "cargo init", "before": "cargo check"}, []),
        ({"before": "ruff check --fix a.py"}, ["landed_unstated"]),
        ({"before": "kubectl apply -f a.py"}, ["landed_unstated"]),
        ({"setup": "notes new", "before": "notes a.py"}, ["landed_unstated"]),
        ({"readback": {"run": "ls", "expect": {"contains": "a.py"}}}, ["landed_unstated"]),
        ({"after": "ruff check --isolated --exit-zero a.py"}, ["landed_unstated"]),
    ],
)
def test_a_command_that_may_change_state_is_asked_what_landed(tmp_path, changes, expected):
    assert codes(catalog(tmp_path, entry=UNDEFINED | changes)) == expected


@pytest.mark.parametrize("key", ["readback: ls", "services: {start: database}"])
def test_an_executor_with_state_is_asked_what_landed(tmp_path, key):
    assert codes(catalog(tmp_path, f"{SETTINGS}    {key}\n", entry=UNDEFINED)) == ["landed_unstated"]


def test_another_subcommand_of_a_compiler_is_asked_what_landed(tmp_path):
    clean = OPTION | {"before": "ruff clean --quite", "after": "ruff clean --quiet"}
    assert codes(catalog(tmp_path, undefined=UNDEFINED, clean=clean)) == ["landed_unstated"]


def test_a_recorded_refusal_that_points_into_no_file_is_not_a_compilers(tmp_path):
    script = {
        "contains": "No room",
        "files": {"a.py": "raise SystemExit('No room')"},
        "before": "${python} a.py",
        "after": {"files": {"a.py": "print('Stored')"}},
    }
    catalog(tmp_path, entry=ADVICE | script)
    assert refusals("verify", "--record", "--catalog", tmp_path).status == 0
    assert codes(tmp_path) == ["landed_unstated"]


def test_an_ignore_of_a_rule_that_does_not_apply_is_not_unused(tmp_path):
    lint = {"lint": {"ignore": ["landed_unstated", "field_name", "empty_answer"]}}
    catalog(tmp_path, SETTINGS + yaml.safe_dump(lint), undefined=UNDEFINED | lint)
    assert refusals("verify", "--record", "--catalog", tmp_path).status == 0
    assert codes(tmp_path) == []
