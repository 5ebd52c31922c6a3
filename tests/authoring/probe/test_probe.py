"""`refusals probe`, run against tools that it starts itself."""

import shutil

import pytest

from kit import CASES, ROOT, free_port, need, refusals, write
from refusals.catalog import messages

pytestmark = pytest.mark.slow


def probe(folder, *arguments):
    """Runs `probe`, and returns the run and its diagnostics by code."""
    ran = refusals("probe", "--catalog", folder, "--format", "json", *arguments)
    found = {}
    for diagnostic in ran.json["diagnostics"]:
        found.setdefault(diagnostic["code"], []).append(diagnostic)
    return ran, found


def topic(folder, calls, executor="api"):
    """Adds a topic with these calls to the catalog."""
    return write(folder, {"topics/t.yml": f"title: T\nexecutor: {executor}\ncalls: {calls}\n"})


def test_each_kind_of_defect_is_shown_with_its_call(desk):
    ran, found = probe(topic(desk, "[{request: POST /orders, json: {item: tea}}, {request: GET /users/1}]"))
    assert ran.status == 1
    calls = {}
    for code, diagnostics in found.items():
        calls[code] = sorted(diagnostic["details"]["call"] for diagnostic in diagnostics)
    assert calls == {
        "empty_refusal": ["POST /orders\n{}"],
        "leaked_internals": ['POST /orders\n{"item": 7}'],
        "call_broken": ['POST /orders\n{"item": ""}'],
        "undocumented_refusal": ['POST /orders\n{"item": "no-such-7cd"}'],
        "ignored_argument": [
            'GET /users/1\nquery {"unknown_7cd": "1"}',
            'POST /orders\n{"item": "tea", "unknown_7cd": "1"}',
        ],
        "empty_answer": [found["empty_answer"][0]["details"]["call"]],
    }
    assert found["empty_answer"][0]["details"]["call"].startswith("GET /users/9")
    assert not (desk / "refusals").exists()


def test_it_is_seeded_and_bounded(desk):
    topic(desk, "{request: POST /orders, json: {item: tea}}")
    runs = [
        refusals("probe", "--catalog", desk, "--limit", 2, "--seed", seed, "--jobs", jobs).out
        for seed, jobs in ((1, 1), (1, 2), (2, 2))
    ]
    assert runs[0] == runs[1] != runs[2]
    assert "Sent 2 changed calls of 12" in runs[0]


def test_a_shared_server_is_new_for_each_changed_call(desk):
    ran, found = probe(topic(desk, "{request: GET /once, query: {a: b}}", "shared"))
    assert (ran.status, list(found)) == (0, ["ignored_argument"])
    assert refusals("probe", "--catalog", desk, "--limit", 9, "--strict").status == 1


def test_a_draft_does_not_depend_on_what_the_old_before_saved(make_catalog, entries):
    tool = """
        from refusals import Refused
        def put(version=None, size=1):
            if version != "v2":
                raise Refused("stale", "It has moved on.", current="v2")
            if not isinstance(size, int):
                raise Refused("bad_size", f"A size of {size} is no number.")
            return "done"
    """
    entry = """
        title: Stale
        before: {tool: put, save: {now: json.current}}
        after: {tool: put, args: {version: "${now}", size: 2}}
    """
    settings = "executors: {t: {uses: python, disposable: true, target: store, code_at: json.code}}"
    folder = make_catalog({"catalog.yml": settings, "store.py": tool, "refusals/stale.yml": entry})
    _, found = probe(folder, "--write")
    assert [item["severity"] for item in found["call_broken"]] == ["warning"]
    draft = entries(folder)["bad_size"]
    assert (draft.message, draft.examples[0].after[0].args) == (
        "A size of {size} is no number.",
        {"version": "v2", "size": 2},
    )


@pytest.mark.parametrize(
    ("executor", "request_line"),
    [("url: 'http://127.0.0.1:PORT'", "GET /a"), ("app: 'desk:app'", "GET http://127.0.0.1:PORT/a")],
)
def test_a_server_that_we_did_not_start_is_never_called(desk, executor, request_line):
    # Nothing listens there, so a call would show as call_broken.
    files = {
        "catalog.yml": f"executors: {{api: {{uses: http, {executor}}}}}",
        "topics/t.yml": f"title: T\ncalls: [{{request: '{request_line}'}}, {{request: GET /users/1}}]",
    }
    port = str(free_port())
    ran, found = probe(write(desk, {name: text.replace("PORT", port) for name, text in files.items()}))
    assert (ran.status, list(found)) == (1, ["external_server"])


def test_only_calls_that_work_are_changed(desk):
    assert list(probe(topic(desk, "{request: GET /typed}"))[1]) == ["after_refused"]
    assert list(probe(topic(desk, "git status", "git"))[1]) == ["nothing_ran"]


def test_the_filesystem_server_ignores_an_unknown_argument(tmp_path):
    need("mcp-server-filesystem")
    folder = shutil.copytree(CASES / "mcp-filesystem", tmp_path / "files")
    _, found = probe(folder, "ENOENT")
    (ignored,) = found["ignored_argument"]
    assert ignored["details"]["call"] == 'read_text_file {"path": "a.txt", "unknown_7cd": "1"}'
    validation = next(item for item in found["undocumented_refusal"] if "without path" in item["message"])
    assert validation["details"]["also"] == "read_text_file with another type for path"


def test_an_entry_removed_from_the_showcase_is_found_and_drafted(tmp_path, entries):
    # The tool still reads its words from the real catalog.
    folder = shutil.copytree(ROOT / "catalog", tmp_path / "copy", ignore=shutil.ignore_patterns("replies"))
    for name in ("examples", "catalog"):
        (tmp_path / name).symlink_to(ROOT / name)
    arguments = ("record_unknown", "--executor", "python")
    assert probe(folder, *arguments)[1] == {}
    (removed,) = folder.rglob("bad_argument.yml")
    removed.unlink()
    for path in folder.rglob("*.*"):
        path.write_text(path.read_text().replace("refusal.bad_argument", "refusal.record_unknown"))
    _, found = probe(folder, *arguments, "--write")
    assert list(found) == ["undocumented_refusal"]
    draft = entries(folder)["bad_argument"]
    assert messages.split(draft.message)[0] == messages.split(entries(ROOT / "catalog")["bad_argument"].message)[0]
    assert refusals("verify", "bad_argument", "--catalog", folder).status == 0
    assert probe(folder, *arguments)[1] == {}


def test_an_echo_is_not_drafted_and_an_empty_value_is_no_new_refusal(make_catalog):
    tool = """
        def switch(repo="r", branch="main"):
            if repo != "r":
                raise LookupError(f"Error executing tool switch: {repo}")
            if branch != "main":
                raise LookupError(f"No branch is called '{branch}'.")
            return "switched"
    """
    entry = """
        title: No branch
        message: No branch is called '{name}'.
        before: {tool: switch, args: {branch: feat}}
        after: {tool: switch, args: {repo: r, branch: main}}
    """
    settings = "executors: {t: {uses: python, disposable: true, target: repos, refuses_with: LookupError}}"
    folder = make_catalog({"catalog.yml": settings, "repos.py": tool, "refusals/no_branch.yml": entry})
    assert sorted(probe(folder, "--write")[1]) == ["call_broken", "empty_refusal"]
    assert [path.name for path in (folder / "refusals").iterdir()] == ["no_branch.yml"]


def test_crashes_are_grouped_by_the_class_of_their_exception(make_catalog):
    tool = """
        class StorageError(Exception):
            pass

        def store(text="a", size=1, **others):
            if text != "a":
                raise StorageError(f"cannot store {text!r}\\nHint: try again")
            if size != 1:
                raise OverflowError(size)
            return others
    """
    folder = make_catalog(
        {"catalog.yml": "executors: {t: {uses: python, disposable: true, target: storage}}", "storage.py": tool}
    )
    _, found = probe(topic(folder, "{tool: store, args: {text: a, size: 1}}", "t"))
    assert [crash["details"]["also"].split("\n") for crash in found["call_broken"]] == [
        ["store with an empty text", "store with an unknown value for text", "store with a very long text"],
        [f"store with {change} for size" for change in ("an unknown value", "a negative number", "a huge number")],
    ]
