"""Only what `preload` names, or its default, is imported before the fork."""

import pytest

from kit import refusals, topics, verify_target, write
from refusals.executors.worker_pool import CAN_FORK

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CAN_FORK, reason="needs fork")]

LIBRARIES = {
    "library.py": "import logging, os\nlogger = logging.getLogger('library')\nmode = os.environ.get('MODE')",
    "needs_settings.py": "import os\nos.environ['NO_SUCH_SETTING']",
    "exits.py": "raise SystemExit(3)",
    "dies.py": "import os\nos._exit(3)",
    "waits.py": "import time\ntime.sleep(600)",
}
# Its tool tells whether a module was there before the target's first line ran.
TOOL = """
import sys
before = set(sys.modules)
def was_preloaded(name): return name in before
"""


@pytest.fixture
def verify(make_catalog, tmp_path):
    """Verifies tool.py with one topic for each step. The `LIBRARIES` are installed."""
    site = write(tmp_path / "site-packages", LIBRARIES)

    def run(source, steps, keys="", files=()):
        files = {"tool.py": TOOL + source, **dict(files)}
        files |= {f"topics/t{number}.yml": f"title: T\ncalls: {step}" for number, step in enumerate(steps)}
        return verify_target(make_catalog, files, f", env: {{PYTHONPATH: {site}}}{keys}")

    return run


def preloaded(name, is_expected=True):
    return f"{{tool: was_preloaded, args: [{name}], expect: {{json: {str(is_expected).lower()}}}}}"


def passed(report):
    assert report["diagnostics"] == []
    return report["summary"]["passed"]


@pytest.mark.parametrize(
    ("first_line", "value"),
    [
        ("import os; os.environ['MODE'] = 'set'", "library.mode == 'set'"),
        ("import logging.config; logging.config.dictConfig({'version': 1})", "not library.logger.disabled"),
    ],
    ids=["a variable", "dictConfig"],
)
def test_a_library_sees_what_the_target_does_before_it_imports_it(verify, first_line, value):
    source = f"{first_line}\nimport library\ndef check(): assert {value}"
    assert passed(verify(source, ["{tool: check}"] * 3)) == 3


def test_what_one_tool_imports_does_not_hide_a_missing_import_in_another(verify):
    source = "import xml\ndef careful(): import xml.dom\ndef careless(): return xml.dom.XML_NAMESPACE"
    report = verify(source, ["{tool: careful}", "{tool: careless}"])
    assert [example["outcome"] for example in report["examples"]] == ["passed", "broken"]


@pytest.mark.parametrize("can_fork", [True, False])
def test_a_listed_module_is_imported_first_and_no_example_sees_anothers_change_to_it(verify, monkeypatch, can_fork):
    monkeypatch.setattr("refusals.executors.worker_pool.CAN_FORK", can_fork)
    source = "import library\nassert library.mode is None\nlibrary.mode = 'changed'"
    assert passed(verify(source, [preloaded("library")] * 3, ", preload: library")) == 3


def test_a_listed_module_is_imported_once(verify, tmp_path):
    files = {"counted.py": f"with open('{tmp_path}/count', 'a') as file: file.write('x')"}
    assert passed(verify("import counted", [preloaded("counted")] * 3, ", preload: [counted]", files)) == 3
    assert (tmp_path / "count").read_text() == "x"


@pytest.mark.parametrize(
    ("keys", "is_expected"),
    [("", True), (", preload: [starlette]", True), (", preload: [library]", False), (", preload: []", False)],
)
def test_the_default_has_the_modules_of_starlette_that_the_first_example_imported(verify, keys, is_expected):
    steps = [preloaded("starlette.routing", False), preloaded("starlette.routing", is_expected)]
    steps += [preloaded("starlette.testclient", False), preloaded("fastapi", False)]
    assert passed(verify("import starlette.routing", steps, keys)) == 4


def test_a_part_of_a_default_library_is_preloaded_only_with_that_library(verify):
    assert passed(verify("import pydantic", [preloaded("pydantic", False)] * 2)) == 2
    assert passed(verify("import fastapi", [preloaded("pydantic", False), preloaded("pydantic")])) == 2


def test_the_default_has_our_loader_and_the_sdk_but_not_fastmcp(verify):
    source = "from refusals import load\nimport refusals.runtime.fastmcp_server"
    steps = [preloaded("mcp", False), preloaded("mcp"), preloaded("refusals.runtime.catalog")]
    assert passed(verify(source, [*steps, preloaded("fastmcp", False)])) == 4


def test_the_default_leaves_out_the_users_own_module_with_a_librarys_name(verify):
    files = {"fastapi.py": "", "pyproject.toml": "[project]\nname = 'fastapi'"}
    source = "import fastapi\nassert not hasattr(fastapi, 'FastAPI')"
    assert passed(verify(source, [preloaded("fastapi", False)] * 2, files=files)) == 2


def test_two_executors_of_one_target_each_have_their_own_preload(make_catalog):
    files = {
        "tool.py": TOOL,
        "catalog.yml": "executors: {a: {uses: python, target: tool, preload: xml}, b: {uses: python, target: tool}}",
        "topics/a.yml": f"title: T\nexecutor: a\ncalls: {preloaded('xml')}",
        "topics/b.yml": f"title: T\nexecutor: b\ncalls: {preloaded('xml', False)}",
    }
    assert passed(refusals("verify", "--catalog", make_catalog(files), "--jobs", "1", "--format", "json").json) == 2


@pytest.mark.parametrize(
    ("keys", "name", "words"),
    [
        ("uses: python, target: tool", "scikit-learn", '"scikit-learn" cannot be imported: it raised ModuleNotFound'),
        ("uses: http, app: 'tool:app'", "needs_settings", '"needs_settings" cannot be imported: it raised KeyError'),
        ("uses: mcp, app: 'tool:server'", "exits", '"exits" cannot be imported: it raised SystemExit'),
        ("uses: python, target: tool, isolate: shared", "missing", '"missing" cannot be imported'),
        ("uses: python, target: tool", "dies", "its process exited with code 3"),
        ("uses: python, target: tool, start_timeout: 2", "waits", "it timed out after 2 s"),
    ],
)
def test_a_module_that_cannot_be_preloaded_is_reported_once_at_the_key(make_catalog, keys, name, words):
    files = {"catalog.yml": f"executors:\n  e: {{{keys},\n    preload: [json, {name}]}}", "tool.py": TOOL}
    folder = make_catalog(files | LIBRARIES | topics("ls", 3))
    report = refusals("verify", "--catalog", folder, "--format", "json").json
    (found,) = report["diagnostics"]
    assert (found["code"], found["line"], report["summary"]["broken"]) == ("call_broken", 3, 3)
    assert words in found["message"]
    assert "`preload`" in found["fix"]


def test_preload_makes_no_recording_stale(make_catalog):
    settings = "executors: {e: {uses: python, target: tool%s}}"
    folder = make_catalog({"catalog.yml": settings % "", "tool.py": TOOL, **topics(preloaded("sys"), 1)})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    write(folder, {"catalog.yml": settings % ", preload: [xml]"})
    assert refusals("check", "--strict", "--catalog", folder, "--format", "json").codes == []
