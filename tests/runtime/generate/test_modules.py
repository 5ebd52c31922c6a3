"""What a generated module offers: its names, its types and its guide."""

import ast
import builtins
import json
import pickle
import re
import sys

import pytest

import refusals
from fixtures.generated import STRICT_FLAGS, tsc
from kit import refusals as command
from kit import run, write
from refusals.runtime.generate import names


def test_the_python_names(generated):
    source = (generated.folder / "errors.py").read_text("utf-8")
    assert set(re.findall(r"^def ([a-z]\w*)", source, re.MULTILINE)) == {
        *("stale_etag", "batch_stopped_2", "refusal_404", "import_", "guide_", "str_", "then", "refused", "enoent"),
        *("no_such_key", "quoted", "stopped", "guide"),
    }
    assert "from_: object,\n    retry_after: object,\n    _2: object," in source


@pytest.mark.slow
def test_the_typescript_names(javascript):
    assert set(json.loads(javascript("Object.keys(errors)"))) == {
        *("staleEtag", "batchStopped2", "refusal404", "import_", "guide_", "str", "then_", "refused", "enoent"),
        *("noSuchKey", "quoted", "stopped", "guide", "Refused"),
    }


def test_no_function_can_hide_a_name_that_the_copied_python_uses(generated):
    source = (generated.folder / "errors.py").read_text("utf-8")
    tree = ast.parse(source.partition("# What follows comes from the catalog.")[0])
    loaded = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    imported = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    assigned = {target.id for node in tree.body if isinstance(node, ast.Assign) for target in node.targets}
    used = (loaded & set(dir(builtins))) | imported | defined | assigned
    assert {"isinstance", "json", "guide"} <= used
    assert [name for name in used if name[0] != "_" and names.python_function(name) == name] == []


def test_ruff_finds_no_fault_in_the_python_module(generated):
    ran = run(
        "ruff", "check", "--isolated", "--ignore-noqa", "--select", "B,F,E4,E9", "errors.py", cwd=generated.folder
    )
    assert ran.status == 0, ran.out


def test_prose_stays_text_in_a_docstring(generated):
    assert generated.python.refusal_404.__doc__.startswith('He said """no""" */ /* `tick` ${x} \\n \\N{x} @internal')


def test_the_python_module_needs_no_package_and_can_be_pickled(generated, monkeypatch):
    script = "import sys; sys.path.append('.'); import errors; print(errors.enoent().status, errors.enoent().message)"
    assert run(sys.executable, "-I", "-S", "-Werror", "-c", script, cwd=generated.folder).out == "400 About ENOENT\n"
    monkeypatch.setitem(sys.modules, "errors", generated.python)
    refused = generated.python.stale_etag(id="d1", current="v8")
    copy = pickle.loads(pickle.dumps(refused))
    assert (copy.text(), copy.args, copy.status) == (refused.text(), refused.args, 412)


@pytest.mark.slow
def test_mypy_accepts_the_module_and_rejects_wrong_calls(generated):
    pytest.importorskip("mypy")
    calls = ["stale_etag(id=1, current=2, hint=3)", "stale_etag(id=1)", "stale_etag(id=1, current=2, x=3)", "gone()"]
    write(generated.folder, {"use.py": "import errors\n" + "".join(f"errors.{call}\n" for call in calls)})
    ran = run(sys.executable, "-m", "mypy", "--strict", "--python-version", "3.10", "use.py", cwd=generated.folder)
    assert re.findall(r"^(\S+): error", ran.out, re.MULTILINE) == ["use.py:3", "use.py:4", "use.py:5"], ran.out


@pytest.mark.slow
def test_tsc_rejects_wrong_calls(generated):
    calls = ["import_()", "staleEtag({id: 1})", "staleEtag({id: 1, current: 2, x: 3})", "gone()"]
    lines = ['import * as errors from "./errors.js";', *(f"errors.{call};" for call in calls)]
    write(generated.folder, {"use.ts": "\n".join(lines)})
    ran = tsc(*STRICT_FLAGS, "--noEmit", "use.ts", cwd=generated.folder)
    assert re.findall(r"^(\S+\(\d+),", ran.out, re.MULTILINE) == ["use.ts(3", "use.ts(4", "use.ts(5"], ran.out


@pytest.mark.slow
def test_a_catalog_with_no_entries_compiles(tmp_path):
    write(tmp_path, {"catalog/catalog.yml": "title: Empty"})
    assert command("generate", "typescript", "--output", "errors.mts", cwd=tmp_path).status == 0
    assert tsc(*STRICT_FLAGS, "--noEmit", "errors.mts", cwd=tmp_path).out == ""


@pytest.mark.slow
def test_javascript_gets_a_type_error_for_a_missing_value_and_a_stack_with_the_message(javascript):
    assert json.loads(javascript("errors.staleEtag({id: 1})"))["thrown"] == "TypeError"
    assert json.loads(javascript("errors.enoent().stack")).startswith("Refused: About ENOENT\n")
    assert json.loads(javascript("[errors.enoent().status, errors.staleEtag({id: 1, current: 2}).status]")) == [
        400,
        412,
    ]


@pytest.fixture(params=["python", pytest.param("typescript", marks=pytest.mark.slow)])
def guide(request, generated):
    """Calls `guide` of either module. A refusal comes back as its text, after the word "Refused"."""
    if request.param == "python":

        def from_python(ids):
            try:
                return generated.python.guide(ids)
            except generated.python.Refused as refused:
                return f"Refused: {refused}"

        return from_python
    javascript = request.getfixturevalue("javascript")

    def from_node(ids):
        answer = json.loads(javascript(f"errors.guide({json.dumps(ids)})"))
        return answer if isinstance(answer, str) else f"{answer['thrown']}: {answer['message']}"

    return from_node


def test_the_guide_answers_as_the_runtime_does(guide, generated):
    runtime = refusals.load(generated.folder / "catalog")
    words = [
        *("refusal.stale_etag", " stale_etag ", "https://docs.example.org/refusal/stale_etag", "404", "BATCH#409"),
        *("gone", "topic.editing", "editing#guards", "topic.editing#*", "stale_etag#*"),
    ]
    for word in words:
        assert guide(word) == runtime.guide(word), word
    assert guide(words[:6]) == runtime.guide(words[:6])
    assert guide(["old_etag"]) == guide(["refusal.old_etag"]) == runtime.guide("stale_etag")


def test_the_guide_takes_what_clients_send(guide, generated):
    runtime = refusals.load(generated.folder / "catalog")
    for sent in (' ["gone", "404"]', ["gone", 404], '["gone", null, 404]'):
        assert guide(sent) == runtime.guide(sent) == runtime.guide(["gone", "404"])
    assert guide(404) == guide("404")
    assert guide(None) == guide("[]") == guide([])
    for broken in ('["gone"', "[" * 100_000, '[{"a": [1]}]'):
        assert guide(broken).endswith("Code: unknown_entry")


def test_the_guide_lists_what_there_is(guide):
    assert guide([]) == guide([" "])
    assert guide([]).startswith("# Acme\n")
    assert "topic.editing" in guide([])
    assert "refusal.stale_etag" in guide([])


def test_the_guide_says_what_it_does_not_know(guide):
    note = 'The guide has no entry or section "__proto__, editing#no". Ask with no id to list what there is.'
    assert guide(["__proto__", "editing#no"]) == f"Refused: {note}\nCode: unknown_entry"
    assert guide(["__proto__", "gone", "editing#no"]) == f"{guide('gone')}\n---\n\n{note}\n"
