"""An executor's `version` step, from the tool to the recordings and the pages."""

import json
import sys

import pytest

from kit import refusals, run, write
from refusals.catalog.loader import load_catalog
from refusals.render.guide.source import FolderSource

pytestmark = pytest.mark.slow

TOOL = """
    import os

    calls = []

    def about():
        calls.append("about")
        with open(os.environ["LOG"], "a") as log:
            log.write("asked ")
        return {"version": os.environ["RELEASE"], "parts": [1, 5], "major": 1}

    def history():
        return calls
"""
ASK = "{tool: about, save: {version: json.version}}"
TOPIC = "title: T\ncalls: {tool: history, expect: {json: []}}"


@pytest.fixture
def catalog(make_catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("RELEASE", "1.5.1")
    monkeypatch.setenv("LOG", str(tmp_path / "log"))

    def make(step=ASK, keys=""):
        settings = f"executors:\n  py:\n    uses: python\n    target: tool\n    version: {step}\n    {keys}\n"
        return make_catalog({"catalog.yml": settings, "tool.py": TOOL, "topics/a.yml": TOPIC, "topics/b.yml": TOPIC})

    return make


def verify(folder, *options):
    return refusals("verify", "--catalog", folder, "--format", "json", "--strict", *options)


def versions(ran):
    return [example.get("version") for example in ran.json["examples"]]


@pytest.mark.parametrize("keys", ["", "isolate: shared"])
def test_it_is_asked_once_and_no_example_sees_that(catalog, tmp_path, keys):
    ran = verify(catalog(keys=keys))
    assert (ran.status, versions(ran)) == (0, ["1.5.1", "1.5.1"])
    assert (tmp_path / "log").read_text() == "asked "


def test_pytest_asks_once_too(catalog, tmp_path):
    ran = run(sys.executable, "-m", "pytest", "--refusals", catalog(), cwd=tmp_path)
    assert (ran.status, (tmp_path / "log").read_text()) == (0, "asked ")


@pytest.mark.parametrize(
    ("step", "version"),
    [
        ("{tool: about, save: {version: json.major}}", "1"),
        ("{run: [printf, '\\ntool 2.0\\r\\nCopyright'], save: {version: stdout}}", "tool 2.0"),
        ("{run: [echo, 'in ${tmp}'], save: {version: stdout}}", "in ${tmp}"),
        (f"{{run: echo {'9' * 500}, save: {{version: stdout}}}}", "9" * 100 + "…"),
    ],
)
def test_the_value_is_one_short_redacted_line(catalog, step, version):
    assert versions(verify(catalog(step))) == [version, version]


def test_a_secret_is_not_recorded(catalog, monkeypatch):
    monkeypatch.setenv("RELEASE", "1.0+hunter2hunter2")
    monkeypatch.setenv("LICENCE", "hunter2hunter2")
    folder = catalog(keys="secrets: [env.LICENCE]")
    verify(folder, "--record")
    assert '"version": "1.0+${env.LICENCE}"' in (folder / "replies/topic/a.json").read_text()


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("git --version", "missing_key"),
        ("1.5", "missing_key"),
        ("{request: GET /, save: {version: text}}", "unfit_step"),
        ("{run: 'echo ${nope}', save: {version: text}}", "unknown_variable"),
        ("{run: 'false', save: {version: text}}", "setup_failed"),
        ("{tool: abut, save: {version: text}}", "call_broken"),
        ("{tool: about, save: {version: json.nope}}", "nothing_saved"),
        ("{tool: about, save: {version: json.parts}}", "nothing_saved"),
        ("{run: 'true', save: {version: stdout}}", "nothing_saved"),
    ],
)
def test_a_failure_is_one_diagnostic_at_the_step(catalog, step, code):
    ran = verify(catalog(step))
    assert ran.status == 1
    assert [(found["code"], found["line"]) for found in ran.json["diagnostics"]] == [(code, 5)]


def test_a_new_version_is_no_warning_and_recording_changes_only_the_value(catalog, monkeypatch):
    folder = catalog("null")
    recording = folder / "replies/topic/a.json"
    verify(folder, "--record")
    assert verify(catalog(keys="sources: tool.py")).codes == []
    verify(folder, "--record")
    before = recording.read_text()
    assert '"version": "1.5.1"' in before

    monkeypatch.setenv("RELEASE", "1.6.0")
    assert verify(folder).codes == []
    verify(folder, "--record")
    assert recording.read_text() == before.replace("1.5.1", "1.6.0")


def test_a_live_build_shows_the_version_that_it_ran_against_as_text(catalog, tmp_path, monkeypatch):
    verify(catalog(), "--record")
    monkeypatch.setenv("RELEASE", "<b>2</b> *x* `y`")
    write(tmp_path, {"mkdocs.yml": "site_name: S\nplugins: [refusals]", "docs/index.md": "# Home"})
    assert run(sys.executable, "-m", "mkdocs", "build", "--strict", cwd=tmp_path).status == 0
    topics = tmp_path / "site/topic"
    (example,) = json.loads((topics / "a.json").read_text())["examples"]
    assert (example["verification"]["version"], example["verification"]["recorded"]) == ("<b>2</b> *x* `y`", False)
    assert "&lt;b&gt;2&lt;/b&gt; *x* `y`</a>" in (topics / "a/index.html").read_text()


def test_each_executor_has_its_own_version(make_catalog):
    settings = """
        executor: [a, b, c]
        executors:
          a: {uses: cli, version: {run: echo 1.0, save: {version: stdout}}}
          b: {uses: cli, version: {run: echo 2.0, save: {version: stdout}}}
          c: {uses: cli}
    """
    folder = make_catalog({"catalog.yml": settings, "topics/a.yml": "title: T\ncalls: echo hello"})
    verify(folder, "--record")
    catalog, _ = load_catalog(folder)
    topic = catalog.get("topic.a")
    [summary] = FolderSource(catalog).content_for(topic).summaries(topic)
    assert summary.versions == {"a": "1.0", "b": "2.0"}
