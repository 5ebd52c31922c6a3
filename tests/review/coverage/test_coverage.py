"""`refusals coverage`, with codes from source files, commands and OpenAPI documents."""

import re
import shlex
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import CASES, CLI_CATALOG, ROOT, need, refusals, wait_for, write
from refusals.review.coverage import sources

REGEX = r'Refused\(\s*"([^"]+)"'
CATALOG = {
    "catalog/catalog.yml": CLI_CATALOG + "base_url: https://example.org/",
    "catalog/refusals/stale.yml": 'title: Refused("in_catalog")\nskip: Later.',
    "catalog/refusals/no_user.yml": "title: No user\nskip: Later.\ncode: auth/no-user",
    "catalog/refusals/plain.yml": "title: It has no code\ncode: null\nskip: Later.",
    "catalog/refusals/locked.yml": "title: Locked\nretired: {since: '2'}",
}


@pytest.fixture
def cover(tmp_path):
    def run(files, *arguments):
        return refusals("coverage", "--format", "json", *arguments, cwd=write(tmp_path, CATALOG | files))

    return run


def found(ran):
    return [(item["code"], item["file"], item["line"]) for item in ran.json["diagnostics"]]


def printing(text, then=""):
    return shlex.join([sys.executable, "-Sc", f"print({text!r}); {then}"])


def test_both_ways_with_file_and_line(cover):
    source = 'raise Refused("stale")\nraise Refused(\n    "stael")\nraise Refused("locked")\n'
    ran = cover({"src/a.py": source, "src/b.py": 'Refused("stael")'}, "--regex", REGEX, "src")
    assert ran.status == 1
    assert found(ran) == [
        ("code_not_found", "catalog/refusals/no_user.yml", 3),
        ("undocumented_code", "src/a.py", 3),
        ("retired_code", "src/a.py", 4),
    ]
    missing = ran.json["diagnostics"][1]
    assert (missing["column"], missing["details"]) == (6, {"also": "src/b.py:1"})
    assert 'did you mean "stale"?' in missing["fix"]


def test_an_entry_that_is_not_found_fails_only_when_strict(cover):
    assert cover({"a.py": 'Refused("stale")'}, "--regex", REGEX, "a.py").status == 0
    assert cover({}, "--regex", REGEX, "a.py", "--strict").status == 1


@pytest.mark.parametrize("path", [".", "**/*.py", "src"])
def test_what_is_searched(cover, path):
    files = {"src/deep/a.py": 'Refused("stale") Refused("no_user")', "src/image.png": b'\x89PNG\0\0Refused("x")'}
    if "*" not in path:
        others = ("node_modules/a.js", ".git/a", "env/lib/a.py", "site/a.html", "a.py~")
        files |= {f"src/{name}": 'Refused("theirs")' for name in others}
        files |= dict.fromkeys(("src/env/pyvenv.cfg", "src/site/catalog.json", "src/site/llms-full.txt"), "")
    assert found(cover(files, "--regex", REGEX, path)) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_source_in_any_encoding(cover, encoding):
    source = '# é\r\nRefused("stale") Refused("no_user")\r\nRefused("new") # é'.encode(encoding)
    assert found(cover({"a.cs": source}, "--regex", REGEX, "a.cs")) == [("undocumented_code", "a.cs", 3)]


@pytest.mark.parametrize(
    ("output", "arguments"),
    [
        ("stale\r\n\n  auth/no-user\nnew", []),
        ('["stale", "auth/no-user", "new"]', []),
        ('[{"code": "https://example.org/refusal/stale"}, {"code": "auth/no-user"}, {"code": "new"}]', []),
        ("Codes\n- \x1b[1mstale\x1b[0m: old\n- auth/no-user: nobody\n- new: new", ["--regex", "^- (.+):"]),
    ],
)
def test_a_command_lists_the_codes(cover, output, arguments):
    ran = cover({}, "--command", printing(output), *arguments)
    assert [item["message"] for item in ran.json["diagnostics"]] == ['no entry has the code "new"']
    assert re.match(r"(line|item) [34] of the output of", ran.json["diagnostics"][0]["details"]["in"])


def test_on_the_wire_a_name_is_not_a_code(cover):
    assert cover({}, "--command", printing("stale\nno_user")).codes == ["undocumented_code", "code_not_found"]


def test_ignore(cover):
    ignore = [word for code in ("debug_*", "auth/no-user", "gone") for word in ("--ignore", code)]
    ran = cover({}, "--command", printing("stale\ndebug_a\ndebug_b"), *ignore)
    assert [item["message"] for item in ran.json["diagnostics"]] == ['--ignore "gone" matches no code']


def test_an_openapi_document(cover):
    document = """
        openapi: 3.1.0
        paths:
          /docs:
            put:
              responses:
                "409":
                  content:
                    application/json:
                      schema:
                        properties:
                          code:
                            enum:
                              - stale
                              - auth/no-user
                              - too_large
    """
    assert found(cover({"api.yml": document}, "--openapi", "api.yml")) == [("undocumented_code", "api.yml", 15)]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--regex", "nothing", "a.py"], "no_codes"),
        (["--regex", REGEX, "a.py", "scr"], "no_codes"),
        (["--command", printing("")], "no_codes"),
        (["--command", printing('{"codes": 1}')], "no_codes"),
        (["--openapi", "api.yml"], "no_codes"),
        (["--openapi", "absent.yml"], "unreadable_file"),
        (["--command", printing("stale", "raise SystemExit(3)")], "call_broken"),
        (["--command", "no-such-program"], "call_broken"),
    ],
)
def test_a_search_that_fails_is_not_full_coverage(cover, arguments, code):
    ran = cover({"a.py": 'Refused("stale")', "api.yml": "openapi: 3.1.0"}, *arguments)
    assert (ran.codes, ran.status) == ([code], 1)


def test_a_command_that_hangs_is_stopped_with_its_children(cover, monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "COMMAND_SECONDS", 1)
    assert cover({}, "--command", "sh -c 'sleep 60 & echo $! > pid; wait'").codes == ["call_broken"]

    def ended():
        try:
            return psutil.Process(int((tmp_path / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended, "the child to end", 10)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_command_that_prints_too_much_is_stopped_at_once(cover, stream):
    then = f"import sys, time; print('x' * 17 * 2**20, file=sys.{stream}, flush=True); time.sleep(600)"
    [problem] = cover({}, "--command", printing("stale", then)).json["diagnostics"]
    assert problem["message"].endswith("printed more than 16 MiB")


def test_a_child_that_the_command_leaves_behind_is_not_waited_for(cover):
    assert cover({}, "--command", "sh -c 'sleep 600 & echo stale; echo auth/no-user'").codes == []


@pytest.mark.parametrize(
    "arguments", [[], ["--regex", "a"], ["--regex", "(", "."], ["--command", "'"], ["--command", " "]]
)
def test_wrong_usage(cover, arguments):
    assert cover({}, *arguments).status == 2


def test_the_showcase_covers_its_tool():
    ran = refusals("coverage", "--strict", cwd=ROOT)
    assert ran.status == 0, ran.out


def test_ruffs_own_list_of_rules():
    command = shlex.join([need("ruff"), "rule", "--all", "--output-format", "json"])
    ran = refusals("coverage", "--catalog", CASES / "ruff", "--command", command, "--format", "json")
    missing = {item["message"].split('"')[1] for item in ran.json["diagnostics"]}
    assert "E501" in missing
    assert not {"F401", "F821"} & missing


@given(st.text("ab\n E1", max_size=40), st.sampled_from([r"E\d", r"a\s*(E1)|(b)", r"(?<=(a)\n)b"]))
def test_each_match_has_the_right_line_and_column(text, pattern):
    for code, line, column in sources._matches(re.compile(pattern), text):
        assert text.split("\n")[line - 1][column - 1 :].startswith(code)


def settings(text):
    return {"catalog/catalog.yml": f"{CLI_CATALOG}coverage: {text}"}


@pytest.mark.parametrize("path", ["../src", "../src/*.py", "'${catalog}/../src'"])
def test_a_bare_run_searches_what_the_catalog_names_from_any_folder(tmp_path, path):
    files = CATALOG | settings(f"{{paths: {path}, regex: '{REGEX}', ignore: [debug_*, auth/*, gone]}}")
    files["src/a.py"] = 'Refused("stale") Refused("debug_a")\nRefused("new")\nRefused("locked")'
    write(tmp_path / "[work]", files)
    ran = refusals("coverage", "--catalog", "[work]/catalog", "--format", "json", cwd=tmp_path)
    assert [(code, file) for code, file, _ in found(ran)] == [
        ("unused_ignore", "[work]/catalog/catalog.yml"),
        ("undocumented_code", "[work]/src/a.py"),
        ("retired_code", "[work]/src/a.py"),
    ]


def test_the_catalogs_command_runs_in_its_folder_and_arguments_replace_it(cover):
    files = settings("{command: '${python} -S codes.py', ignore: auth/*}") | {
        "catalog/codes.py": "print('stale\\nnew')"
    }
    assert cover(files).codes == ["undocumented_code"]
    assert cover(files, "--ignore", "new").codes == []
    assert cover(files, "--command", printing("stale")).codes == ["code_not_found"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("{paths: ., regex: '('}", "invalid_value"),
        ("{regex: a}", "missing_key"),
        ("{command: 'echo ${tmp}'}", "invalid_value"),
        ("{paths: absent}", "no_codes"),
    ],
)
def test_a_wrong_key_fails(cover, text, code):
    ran = cover(settings(text))
    assert (ran.codes, ran.status) == ([code], 1)


@pytest.mark.slow
def test_the_document_that_an_executors_server_gives_is_a_source(cover):
    app = """
        from typing import Literal
        from fastapi import FastAPI
        from pydantic import BaseModel

        class Error(BaseModel):
            code: Literal["stale", "auth/no-user", "too_large"]

        app = FastAPI()
        app.put("/docs", responses={409: {"model": Error}})(lambda: 1)
    """
    executors = "executors: {api: {uses: http, app: 'api:app', openapi: /openapi.json}}"
    [missing] = cover({"catalog/catalog.yml": executors, "catalog/api.py": app}).json["diagnostics"]
    assert (missing["message"], missing["details"]) == ('no entry has the code "too_large"', {"in": "PUT /docs"})


def test_an_executors_document_with_no_code_is_no_source(cover):
    executors = "executors: {api: {uses: http, url: 'http://127.0.0.1:${port}', openapi: api.yml}}\n"
    ran = cover({"catalog/catalog.yml": executors, "catalog/api.yml": "openapi: 3.1.0"})
    assert (ran.status, "names no error code" in ran.err) == (2, True)
    assert cover({"catalog/catalog.yml": executors + "coverage: {command: echo stale, ignore: auth/*}"}).status == 0
