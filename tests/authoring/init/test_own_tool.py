"""`refusals init` with the command of the user's own server."""

import pytest
import yaml

from kit import refusals, write


def executor_in(root):
    (executor,) = yaml.safe_load((root / "catalog/catalog.yml").read_text())["executors"].values()
    return executor


def test_the_executor_starts_the_server_and_there_is_no_starter(tmp_path):
    write(tmp_path, {"api.json": '{"openapi": "3.1.0", "paths": {}}'})
    start = "${python} -m http.server --bind 127.0.0.1 ${port}"
    ran = refusals("init", "--uses", "http", "--start", start, "--openapi", "api.json", "--disposable", cwd=tmp_path)
    assert "refusals probe --write\n  refusals audit" in ran.out
    assert executor_in(tmp_path) == {
        "uses": "http",
        "start": start,
        "url": "http://127.0.0.1:${port}",
        "openapi": "../api.json",
        "disposable": True,
    }
    assert sorted(path.name for path in (tmp_path / "catalog").iterdir()) == ["catalog.yml", "schema"]
    assert refusals("check", "--strict", cwd=tmp_path).status == 0
    write(tmp_path, {"catalog/topics/root.yml": "title: Root\ncalls: {request: GET /}"})
    assert refusals("verify", "--format", "json", cwd=tmp_path).json["summary"]["passed"] == 1


@pytest.mark.parametrize(
    "command", ["true", "a: b # c", "[x] '{{ 7 * 7 }}' ${{ secrets.X }}", "a\ndisposable: true", "*a \x1b[2J \u2028 é"]
)
def test_the_command_stays_text_and_is_in_no_workflow(tmp_path, command):
    assert refusals("init", tmp_path / "own", "--command", command).status == 0
    assert executor_in(tmp_path / "own") == {"uses": "mcp", "command": command, "disposable": False}
    refusals("init", tmp_path / "starter")
    for workflow in (tmp_path / "own/.github/workflows").iterdir():
        assert workflow.read_text() == (tmp_path / "starter/.github/workflows" / workflow.name).read_text()


def test_what_would_keep_the_server_from_starting_is_pointed_out(tmp_path):
    write(tmp_path, {"server.js": ""})
    said = " ".join(refusals("init", "--uses", "mcp", "--start", "node server.js", cwd=tmp_path).out.split())
    assert "write ${catalog}/../server.js instead" in said
    assert "The command has no ${port}" in said
    assert executor_in(tmp_path)["url"] == "http://127.0.0.1:${port}/mcp"
    assert executor_in(tmp_path)["env"] == {"PORT": "${port}"}


def test_settings_that_exist_are_kept_and_the_executor_is_printed(tmp_path):
    refusals("init", tmp_path, "--command", "first")
    assert "Nothing was missing" in refusals("init", tmp_path, "--command", "first").out
    assert "    command: second\n" in refusals("init", tmp_path, "--command", "second").out
    assert executor_in(tmp_path)["command"] == "first"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--command", "a", "--start", "b"], "keep one"),
        (["--command", " "], "it is empty"),
        (["--start", "a 'b"], "is not closed"),
        (["--uses", "http", "--command", "a"], "write --start"),
        (["--uses", "cli", "--command", "a"], "has no server"),
        (["--command", "a", "--openapi", "/api"], "goes with --uses http"),
        (["--start", "a", "--openapi", "missing.yml"], "names no file"),
        (["--disposable"], "add --command or --start"),
    ],
)
def test_options_that_do_not_fit_write_nothing(tmp_path, options, advice):
    ran = refusals("init", tmp_path, *options)
    assert (ran.status, list(tmp_path.iterdir())) == (2, [])
    assert advice in ran.err
