"""The advice for a broken call names only keys that its executor has, and following it makes the example pass."""

import json

import pytest

from kit import refusals

pytestmark = pytest.mark.slow

FILES = {
    "tool.py": """
        def app(environ, respond):
            respond(f"{environ['PATH_INFO'][1:]} Status", [])
            return [b"It is closed."]

        def fail():
            raise ValueError("It is closed.")
    """,
    "custom_for_hints.py": "from refusals.executors import Executor\nclass Custom(Executor): pass",
    "server.py": "from mcp.server import MCPServer\nserver = MCPServer('s')",
    "closed.sh": "echo It is closed.; exit 22",
}
EXECUTORS = {
    "cli": {"uses": "cli"},
    "python": {"uses": "python", "target": "tool"},
    "http": {"uses": "http", "app": "tool:app"},
    "mcp": {"uses": "mcp", "app": "server:server"},
    "custom": {"uses": "custom_for_hints:Custom"},
}
EXITS_WITH_22 = "sh ${catalog}/closed.sh"


@pytest.fixture
def errors(make_catalog):
    """Verifies one refusal with these keys, and returns the report's errors."""

    def verify(executor, **keys):
        entry = {"title": "T", "contains": "It is closed.", "retry": "never"} | keys
        files = {"catalog.yml": json.dumps({"executors": {"e": EXECUTORS[executor]}})}
        folder = make_catalog(FILES | files | {"refusals/closed.yml": json.dumps(entry)})
        report = refusals("verify", "--catalog", folder, "--format", "json").json
        return [found for found in report["diagnostics"] if found["severity"] == "error"]

    return verify


@pytest.mark.parametrize("executor", ["python", "http", "mcp", "custom"])
def test_only_cli_is_told_to_list_an_exit_code(errors, executor):
    (found,) = errors(executor, before=EXITS_WITH_22)
    assert "refuses_with" not in found["message"] + found["fix"]
    assert "`sh -c 'COMMAND || exit 1'`" in found["fix"]


def test_an_exit_code_that_is_changed_to_1_is_a_refusal(errors):
    assert errors("http", before=f"sh -c '{EXITS_WITH_22} || exit 1'") == []


def test_new_gives_the_same_advice(make_catalog):
    folder = make_catalog(FILES | {"catalog.yml": json.dumps({"executors": {"e": EXECUTORS["http"]}})})
    ran = refusals("new", "closed", "--catalog", folder, "--before", f"run: {EXITS_WITH_22}", "--after", "run: ls")
    assert "`sh -c 'COMMAND || exit 1'`" in ran.out + ran.err


@pytest.mark.parametrize(
    ("executor", "phase", "step", "status"),
    [
        ("cli", "after", {"run": EXITS_WITH_22}, 22),
        ("http", "after", {"run": EXITS_WITH_22}, 22),
        ("http", "after", {"request": "GET /302"}, 302),
        ("http", "setup", {"request": "GET /503"}, 503),
    ],
)
def test_a_step_outside_before_is_told_to_expect_its_status(errors, executor, phase, step, status):
    before = "sh -c 'cat ${catalog}/closed.sh; exit 1'"
    (found,) = errors(executor, before=before, **{phase: step})
    assert found["fix"].endswith(f". If this is the right answer, give the step `expect: {{status: {status}}}`.")
    assert errors(executor, before=before, **{phase: step | {"expect": {"status": status}}}) == []


@pytest.mark.parametrize(("executor", "after"), [("http", {"request": "GET /503"}), ("python", {"tool": "fail"})])
def test_a_right_call_is_not_told_to_become_a_refusal(errors, executor, after):
    (found,) = errors(executor, before="sh -c 'cat ${catalog}/closed.sh; exit 1'", after=after)
    assert "`" not in found["fix"]
