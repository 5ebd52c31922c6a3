"""A reply is labelled as it came, whether or not `refused_if` makes a refusal of it."""

import re

import pytest

from fixtures.scripts import scripts_of
from kit import refusals

TASKS = """
from mcp.server import MCPServer
from mcp_types import CallToolResult, TextContent

server = MCPServer("tasks")

@server.tool()
def get(text: str, flag: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=flag)
"""
FUNCTIONS = """
def get(text, flag=False):
    if flag:
        raise KeyError(text)
    return text
"""
SETTINGS = """
executors:
  mcp: {uses: mcp, app: "tasks:server", refused_if: "contains(text, 'Failed')"}
  py: {uses: python, target: functions, refuses_with: KeyError, refused_if: "contains(text, 'Failed')"}
"""


def entry(executor, text, flag):
    return f"""
        title: No task
        executor: {executor}
        code: null
        contains: no such task
        before: {{tool: get, args: {{text: "{text}", flag: {flag}}}}}
        after: {{tool: get, args: {{text: Found.}}}}
    """


FILES = {
    "catalog.yml": SETTINGS,
    "tasks.py": TASKS,
    "functions.py": FUNCTIONS,
    "refusals/hidden.yml": entry("mcp", "Failed: no such task", "false"),
    "refusals/both.yml": entry("mcp", "Failed: no such task", "true"),
    "refusals/flagged.yml": entry("mcp", "There is no such task", "true"),
    "refusals/returned.yml": entry("py", "Failed: no such task", "false"),
    "refusals/raised.yml": entry("py", "Failed: no such task", "true"),
}
LABELS = {
    "hidden": "Refusal (returned as a success)",
    "both": "Refusal (isError)",
    "flagged": "Refusal (isError)",
    "returned": "Refusal (returned as a success)",
    "raised": "Refusal",
}


def labels_in_guide(folder):
    texts = {name: refusals("guide", name, "--catalog", folder).out for name in LABELS}
    return {name: re.search(r"^Refusal(?: \(.*?\))?(?=:)", text, re.MULTILINE)[0] for name, text in texts.items()}


@pytest.fixture
def recorded(make_catalog):
    folder = make_catalog(FILES)
    ran = refusals("verify", "--record", "--catalog", folder)
    assert ran.status == 0, ran.out
    return folder


def test_a_page_and_its_script_tell_a_flagged_error_from_one_in_a_success(build, tmp_path):
    files = {f"catalog/{name}": text for name, text in FILES.items()}
    site = build(tmp_path, files | dict.fromkeys(["catalog/refusals/stale.yml", "catalog/topics/editing.md"]))
    assert not site.failed, site.log
    for name, label in LABELS.items():
        assert f"{label}:" in site.text(f"refusal/{name}.md")
    assert "isError" in site.page("refusal/both").select_one(".rf-before").text
    assert "isError" not in site.page("refusal/hidden").select_one(".rf-before").text
    assert "assert result.is_error" in scripts_of(site, "refusal/both")[0].code
    assert "assert result.is_error" not in scripts_of(site, "refusal/hidden")[0].code


def test_a_recording_keeps_the_label(recorded):
    assert labels_in_guide(recorded) == LABELS


def test_an_older_recording_is_current_and_claims_only_what_it_shows(recorded):
    for path in recorded.glob("replies/refusal/*.json"):
        path.write_text(re.sub(r',\s*"flagged": \w+', "", path.read_text()))
    assert labels_in_guide(recorded) == dict.fromkeys(LABELS, "Refusal") | {"flagged": "Refusal (isError)"}
    assert refusals("verify", "--strict", "--catalog", recorded).status == 0


def test_a_recording_differs_once_the_server_stops_setting_the_flag(recorded):
    (recorded / "tasks.py").write_text(TASKS.replace("is_error=flag", "is_error=False"))
    assert refusals("verify", "both", "--catalog", recorded, "--format", "json").codes == ["recording_differs"]
    refusals("verify", "both", "--record", "--catalog", recorded)
    assert labels_in_guide(recorded)["both"] == "Refusal (returned as a success)"
