"""Which edits of a tool make the next build of `mkdocs serve` run its examples again."""

import os

import pytest

from kit import free_port, refusals, write
from refusals.integrations.site_catalog import load_for_site
from refusals.run.for_site import IncrementalVerifier

pytestmark = pytest.mark.slow

TOPIC = "title: T\ncalls: {tool: greet, expect: {contains: hello}}"
HELLO = "WORD = 'hello'"
CUSTOM_EXECUTOR = """
    from refusals.executors import Executor, Reply
    import served_words

    class Greeter(Executor):
        def call(self, call):
            return Reply("ok", text=served_words.WORD)
"""
APP = """
    import words

    def app(environ, start_response):
        start_response("200 OK", [])
        return [words.WORD.encode()]
"""


class Server:
    """The verifier of `mkdocs serve`, after its first build of a recorded catalog."""

    def __init__(self, project, executor, files):
        self.folder = project / "catalog"
        write(project, {"catalog/catalog.yml": f"executors: {{x: {executor}}}", "catalog/topics/t.yml": TOPIC} | files)
        assert refusals("verify", "--record", "--catalog", self.folder).status == 0
        self.verifier = IncrementalVerifier()
        assert self.build() == "passed"
        assert not self.is_due()

    def build(self):
        loaded = load_for_site(self.folder, "", verify=True, live_verifier=self.verifier)
        return " ".join(result.outcome for result in loaded.content.report.results)

    def is_due(self):
        return self.verifier.sources.have_changed()


@pytest.mark.parametrize(
    ("tool", "module"),
    [
        ("words = __import__('wo' + 'rds')\ndef greet(): return words.WORD", "words.py"),
        ("def greet():\n    import os, words\n    return words.WORD", "src/words.py"),
        ("def greet():\n    from lang.en import WORD\n    return WORD", "lang/en.py"),
        (
            "import sys\nsys.path.append(__file__[:-7] + 'lib')\nfrom words import *\ngreet = lambda: WORD",
            "lib/words.py",
        ),
    ],
    ids=["computed name", "inside a function", "namespace package", "another folder"],
)
def test_by_default_the_imported_modules_are_watched(tmp_path, tool, module):
    server = Server(tmp_path, "{uses: python, target: tool}", {"tool.py": tool, module: HELLO})
    write(tmp_path, {"unrelated.py": ""})
    assert not server.is_due()
    write(tmp_path, {module: "WORD = 'HELLO'"})
    assert server.is_due()
    assert server.build() == "failed"
    assert not server.is_due()


def test_an_app_fails_while_its_module_is_gone(tmp_path):
    files = {"web.py": APP, "words.py": HELLO, "catalog/topics/t.yml": "title: T\ncalls: {request: GET /}"}
    server = Server(tmp_path, "{uses: http, app: 'web:app'}", files)
    (tmp_path / "words.py").unlink()
    assert (server.is_due(), server.build()) == (True, "broken")
    write(tmp_path, {"words.py": HELLO})
    assert (server.is_due(), server.build()) == (True, "passed")


def test_a_custom_executor_is_imported_again(tmp_path):
    files = {"served_executor.py": CUSTOM_EXECUTOR, "served_words.py": HELLO}
    server = Server(tmp_path, "{uses: 'served_executor:Greeter', sources: ../*.py}", files)
    for text, outcome in [("WORD = 'HELLO'", "failed"), ("WORD = (", "broken"), (HELLO, "passed")]:
        write(tmp_path, {"served_words.py": text})
        assert server.build() == outcome


def test_sources_replace_the_default_and_a_folder_stands_for_its_files(tmp_path):
    files = {"tool.py": "def greet(): return 'hello'", "data/deep/a.txt": ""}
    server = Server(tmp_path, "{uses: python, target: tool, sources: ../data}", files)
    write(tmp_path, {"tool.py": "def greet(): return 'bye'", "data/__pycache__/a.pyc": ""})
    assert (server.is_due(), server.build()) == (False, "passed")
    (tmp_path / "data/deep/a.txt").unlink()
    assert (server.is_due(), server.build()) == (True, "failed")


def test_an_external_server_is_not_called(tmp_path):
    log = tmp_path / "log"
    executor = f"{{uses: http, url: 'http://127.0.0.1:{free_port()}', sources: ../a.txt}}"
    server = Server(tmp_path, executor, {"a.txt": "", "catalog/topics/t.yml": f"title: T\ncalls: touch {log}"})
    log.unlink()
    write(tmp_path, {"a.txt": "edited"})
    assert (server.is_due(), server.build(), log.exists()) == (False, "passed", False)


@pytest.mark.parametrize("file", ["data/word", ".hidden/.word", "topics/word.txt"])
def test_any_file_in_the_catalog_is_part_of_the_tool(tmp_path, file):
    topic = f"title: T\ncalls: {{run: 'cat ${{catalog}}/{file}', expect: {{contains: hello}}}}"
    server = Server(tmp_path, "{uses: cli, sources: []}", {"catalog/topics/t.yml": topic, f"catalog/{file}": "hello"})
    write(server.folder, {"topics/.t.yml.swp": "", "__pycache__/a.pyc": ""})
    (server.folder / "loop").symlink_to(server.folder)
    assert not server.is_due()

    old = (server.folder / file).stat()
    settings = (server.folder / "catalog.yml").read_text()
    # The build that sees this edit has no executor to run.
    write(server.folder, {file: "HELLO", "catalog.yml": "[unclosed"})
    os.utime(server.folder / file, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert "passed" not in server.build()
    write(server.folder, {"catalog.yml": settings})
    assert (server.is_due(), server.build(), server.is_due()) == (True, "failed", False)


def test_examples_that_write_into_the_catalog_come_to_rest(tmp_path):
    topic = "title: T\ncalls: {run: 'sh ${catalog}/tool.sh ${catalog}'}"
    server = Server(tmp_path, "{uses: cli}", {"catalog/topics/t.yml": topic, "catalog/tool.sh": 'echo x >> "$1/log"'})
    write(server.folder, {"notes.txt": ""})
    assert [(server.build(), server.is_due()) for _ in range(3)] == [("passed", due) for due in (True, True, False)]
    write(server.folder, {"tool.sh": "exit 1"})
    assert (server.is_due(), server.build()) == (True, "failed")
