"""The working copy beside the catalog wins over an installed copy, and stray files there hide nothing."""

import json
import sys

import pytest

from kit import run, write

pytestmark = pytest.mark.slow

OLD = "WORD = 'old'"
NEW = "WORD = 'new'"
STRAY = "raise SystemExit('a stray file was imported')"
PYTHON = {"uses": "python", "target": "adapter"}
APP = {"uses": "http", "app": "adapter:app"}
CUSTOM = {"uses": "custom:Custom"}
ADAPTERS = {
    "catalog/adapter.py": """
        from shelf import WORD

        def word():
            return WORD

        def app(environ, start_response):
            start_response("200 OK", [])
            return [WORD.encode()]
    """,
    "catalog/custom.py": """
        from refusals.executors import Executor, Reply
        from shelf import WORD

        class Custom(Executor):
            def call(self, call):
                return Reply("ok", text=WORD)
    """,
}
FROM_AN_INSTALLER = {"my_shelf-1.0.dist-info/RECORD": "shelf/__init__.py,,\n", "shelf/__init__.py": OLD}


@pytest.fixture
def verify(tmp_path):
    """Checks that two examples get `word`, with `installed` in a site-packages folder inside the project."""

    def check(executor, files, installed, word, *, at_startup="", project="project"):
        folder = tmp_path / project
        site = write(folder / ".venv/site-packages", installed)
        startup = f"import site\nsite.addsitedir({str(site)!r})\n{at_startup}"
        write(tmp_path, {"startup/sitecustomize.py": startup})
        call = {"request": "GET /"} if "app" in executor else {"tool": "word"}
        topic = json.dumps({"title": "T", "calls": call | {"expect": {"contains": word}}})
        catalog = {"catalog/catalog.yml": json.dumps({"executors": {"x": executor}})}
        write(folder, ADAPTERS | catalog | {"catalog/topics/a.yml": topic, "catalog/topics/b.yml": topic} | files)
        command = ["-m", "refusals", "verify", "--jobs", "1", "--catalog", folder / "catalog"]
        ran = run(sys.executable, *command, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "startup")})
        assert ran.status == 0, ran.out + ran.err

    return check


@pytest.mark.parametrize(
    ("executor", "place"), [(PYTHON, "src/shelf/__init__.py"), (APP, "shelf.py"), (CUSTOM, "catalog/src/shelf.py")]
)
def test_it_wins_even_over_a_copy_that_is_already_imported_and_strays_do_no_harm(verify, executor, place):
    strays = dict.fromkeys(["json.py", "catalog/types.py", "src/wsgiref/__init__.py", "h11.py", "refusals.py"], STRAY)
    files = {place: f"import wsgiref.util, h11\n{NEW}", **strays}
    verify(executor, files, {"shelf.py": OLD}, "new", at_startup="import shelf")


def test_a_distribution_gives_way_to_the_project_of_its_name(verify):
    files = {"shelf/__init__.py": NEW, "pyproject.toml": '[project]\nname = "My-Shelf"'}
    verify(PYTHON, files, FROM_AN_INSTALLER, "new")


def test_a_distribution_gives_way_to_the_target_and_lends_only_what_a_build_makes(verify):
    package = """
        import importlib.util
        from ._version import NUMBER

        def word():
            return f"new {NUMBER} {importlib.util.find_spec('shelf.removed')}"
    """
    installed = FROM_AN_INSTALLER | {"shelf/_version.py": "NUMBER = 1", "shelf/removed.py": ""}
    verify({"uses": "python", "target": "shelf"}, {"shelf/__init__.py": package}, installed, "new 1 None")


@pytest.mark.parametrize("stray", ["shelf/__init__.py", "shelf/notes.txt"])
def test_another_projects_library_is_not_hidden(verify, stray):
    verify(PYTHON, {stray: STRAY, "pyproject.toml": '[project]\nname = "other"'}, FROM_AN_INSTALLER, "old")


def test_a_module_in_a_namespace_package_wins(verify):
    module = "def word(): return {!r}"
    executor = {"uses": "python", "target": "acme.shelf"}
    verify(executor, {"src/acme/shelf.py": module.format("new")}, {"acme/shelf.py": module.format("old")}, "new")


def test_the_executors_pythonpath_comes_first(verify):
    executor = PYTHON | {"env": {"PYTHONPATH": "${catalog}/../build"}}
    verify(executor, {"shelf.py": NEW, "build/shelf.py": "WORD = 'built'"}, {}, "built")


def test_a_working_copy_under_site_packages_is_not_shared_between_examples(verify):
    adapter = "import shelf\ndef word(): return f'imported here: {shelf.PID == shelf.os.getpid()}'"
    files = {"catalog/adapter.py": adapter, "shelf.py": "import os\nPID = os.getpid()"}
    verify(PYTHON, files, {}, "here: True", project="site-packages/project")
