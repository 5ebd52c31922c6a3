"""A run of a part of the catalog adds the examples that may reveal a secret, and no others."""

import json

import pytest

from kit import refusals, write

SECRET = "made-up-9fQ2xT7bLw41"
TOOL = f"""
    echo "$1" >> "$(dirname "$0")/calls.log"
    case $1 in
      keys) echo '{{"api_key": "{SECRET}"}}' ;;
      sign) echo "Nothing to sign with {SECRET}."; exit 1 ;;
    esac
"""


def call(word):
    return f"sh ${{catalog}}/tool.sh {word}"


@pytest.fixture
def folder(make_catalog):
    files = {"tool.sh": TOOL, "topics/plain.yml": f"title: T\ncalls: {call('plain')}"}
    files["refusals/unsigned.yml"] = f"title: T\ncontains: Nothing to sign\nretry: never\nbefore: {call('sign')}"
    return make_catalog(files)


def calls_of(folder, *arguments):
    (folder / "calls.log").write_text("")
    ran = refusals("verify", *arguments, "--catalog", folder)
    assert ran.status == 0, ran.out
    return sorted((folder / "calls.log").read_text().split())


@pytest.mark.parametrize("steps", [{"calls": call("keys")}, {"setup": call("keys"), "calls": "true"}], ids=str)
def test_only_an_example_that_hides_a_value_or_has_no_recording_is_added(folder, steps):
    write(folder, {"topics/keys.yml": json.dumps({"title": "T"} | steps)})
    assert calls_of(folder, "unsigned") == ["sign"]
    assert calls_of(folder, "unsigned", "--record") == ["keys", "plain", "sign", "sign"]
    assert not (folder / "replies/topic").exists()
    calls_of(folder, "--record")
    (folder / "replies/refusal/unsigned.json").unlink()
    assert calls_of(folder, "unsigned", "--record") == ["keys", "sign", "sign"]
    assert "sign with [redacted]" in (folder / "replies/refusal/unsigned.json").read_text()


def test_another_executor_is_added_unless_one_was_asked_for(folder):
    settings = "executor: a\nexecutors: {a: {uses: cli}, b: {uses: cli}}"
    write(folder, {"catalog.yml": settings, "topics/keys.yml": f"title: T\nexecutor: b\ncalls: {call('keys')}"})
    assert "keys" not in calls_of(folder, "unsigned", "--record", "--executor", "a")
    assert "keys" in calls_of(folder, "unsigned", "--record")


def test_a_short_saved_credential_is_in_no_recording(make_catalog):
    steps = [
        {"run": "cat login", "files": {"login": '{"otp": "482913"}'}, "save": {"it": "json.otp"}},
        "echo Sent ${it}",
    ]
    folder = make_catalog({"topics/a.yml": json.dumps({"title": "T", "calls": steps})})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    recording = (folder / "replies/topic/a.json").read_text()
    assert "Sent [redacted]" in recording
    assert "482913" not in recording


def test_a_short_credential_of_the_environment_hides_no_saved_value(make_catalog, monkeypatch):
    monkeypatch.setenv("ACME_PASSWORD", "main")
    folder = make_catalog({"topics/a.yml": "title: T\ncalls: {run: echo main, save: {branch: stdout}}"})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    assert "redacted" not in (folder / "replies/topic/a.json").read_text()
