"""A target that is forked from a worker with preloaded libraries gets the verdicts of a new interpreter."""

from functools import partial

import pytest

from kit import topics, verify_target, write
from refusals.executors.worker_pool import CAN_FORK

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CAN_FORK, reason="needs fork")]


@pytest.fixture
def verify(make_catalog):
    return partial(verify_target, make_catalog)


LIBRARY = """
    import os, pathlib
    def settings():
        return os.environ.get("MODE") or (pathlib.Path(".env").exists() and "from a file") or "default"
    mode = settings()
    loaded_by = os.getpid()
"""
MODE_TOOL = """
    import os
    {before}
    import library
    {after}
    def mode(): return library.mode
    def is_preloaded(): return library.loaded_by != os.getpid()
"""
SETS_MODE = "os.environ['MODE'] = 'set'"


@pytest.fixture
def verify_with_library(verify, tmp_path):
    """Runs one topic for each of `examples`, and returns their outcomes. The tool imports an installed library."""
    site = write(tmp_path / "site-packages", {"library.py": LIBRARY})

    def run(examples, before="", after="", keys=""):
        files = {f"topics/t{number}.yml": f"title: T\n{text}" for number, text in enumerate(examples)}
        files["tool.py"] = MODE_TOOL.format(before=before, after=after)
        report = verify(files, f", env: {{PYTHONPATH: {site}}}{keys}")
        return [example["outcome"] for example in report["examples"]]

    return run


def expects(mode, files="{}"):
    return f"files: {files}\ncalls: {{tool: mode, expect: {{json: {mode}}}}}"


@pytest.mark.parametrize(
    ("before", "mode"),
    [
        (SETS_MODE, "set"),
        (f"{SETS_MODE}; import library; del os.environ['MODE']", "set"),
        ("os.mkdir('in'); os.chdir('in'); open('.env', 'w').close()", "from a file"),
    ],
    ids=["a variable", "a variable for a while", "the working folder"],
)
def test_a_library_sees_what_the_target_changes_before_it_imports_it(verify_with_library, before, mode):
    outcomes = verify_with_library([expects(mode), expects(mode), expects(mode), expects("default")], before)
    assert outcomes == ["passed", "passed", "passed", "failed"]


@pytest.mark.parametrize(
    "before",
    [
        "import sys; sys.path.insert(0, 'OTHER')",
        "import sys, types; sys.modules['library'] = types.SimpleNamespace(mode='other')",
    ],
    ids=["another copy", "a stand-in"],
)
def test_a_library_that_the_target_replaces_stays_replaced(verify_with_library, tmp_path, before):
    files = {"library.py": "mode = 'other'", "client.py": "import library; mode = library.mode"}
    other = write(tmp_path / "other/site-packages", files)
    write(tmp_path / "site-packages", {"client.py": files["client.py"]})
    before = before.replace("OTHER", str(other))
    outcomes = verify_with_library([expects("other")] * 2, before, after="import client as library")
    assert outcomes == ["passed", "passed"]


def test_what_one_tool_imports_does_not_hide_a_missing_import_in_another(verify):
    tool = """
        import xml
        def careful():
            import xml.dom
        def careless(): return xml.dom.XML_NAMESPACE
    """
    files = {f"topics/{name}.yml": f"title: T\ncalls: {{tool: {name}}}" for name in ("careful", "careless")}
    report = verify({"tool.py": tool, **files})
    assert [example["outcome"] for example in report["examples"]] == ["passed", "broken"]


def test_a_library_that_only_a_tool_imports_sees_what_a_later_tool_sets_first(verify, tmp_path):
    site = write(tmp_path / "site-packages", {"library.py": LIBRARY})
    tool = f"import os\ndef a(): import library; {SETS_MODE}\ndef b(): {SETS_MODE}; import library; return library.mode"
    files = {"topics/a.yml": "title: A\ncalls: {tool: a}"}
    files["topics/b.yml"] = "title: B\ncalls: {tool: b, expect: {json: set}}"
    assert verify({"tool.py": tool, **files}, f", env: {{PYTHONPATH: {site}}}")["summary"]["passed"] == 2


def test_a_package_that_needs_the_targets_variable_to_load_still_has_its_modules(verify, tmp_path):
    package = {"library/__init__.py": "import os, library.errors; os.environ['MODE']", "library/errors.py": "code = 7"}
    site = write(tmp_path / "site-packages", package)
    tool = f"import os; {SETS_MODE}\nimport library\ndef code(): return library.errors.code"
    report = verify({"tool.py": tool, **topics("{tool: code, expect: {json: 7}}", 3)}, f", env: {{PYTHONPATH: {site}}}")
    assert report["summary"]["passed"] == 3


def test_a_shared_sandbox_has_no_preloaded_library(verify_with_library):
    keys = ", isolate: shared, version: {tool: mode, save: {version: json}}"
    assert verify_with_library(["calls: {tool: is_preloaded, expect: {json: false}}"], keys=keys) == ["passed"]


@pytest.mark.parametrize("change", [{"after": SETS_MODE}, {"before": "os.environ['OTHER'] = 'set'"}])
def test_a_library_is_still_preloaded_if_it_cannot_have_seen_the_change(verify_with_library, change):
    examples = [f"calls: {{tool: is_preloaded, expect: {{json: {value}}}}}" for value in ("false", "true", "true")]
    assert verify_with_library(examples, **change) == ["passed"] * 3


def test_a_library_that_keeps_a_function_of_os_can_still_use_it(verify, tmp_path):
    library = """
        import os
        class Files:
            stat = os.stat
        facts = [os.stat.__name__, os.stat in os.supports_dir_fd]
    """
    site = write(tmp_path / "site-packages", {"library.py": library})
    tool = "import library\ndef use(): return library.Files().stat('.') and library.facts"
    files = {"tool.py": tool, **topics("{tool: use, expect: {json: [stat, true]}}", 2)}
    assert verify(files, f", env: {{PYTHONPATH: {site}}}")["summary"]["passed"] == 2
