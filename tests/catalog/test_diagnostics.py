"""Each mistake in a catalog gets one diagnostic, on its line, with a fix."""

import os

import pytest

from kit import refusals, write

EXAMPLE = "contains: x\nbefore: a\nafter: b\n"
ENTRY = "title: T\n" + EXAMPLE
A = "refusals/a.yml"


def executor(keys):
    return {"catalog.yml": f"executors:\n  e: {{{keys}}}\n"}


def errors_in(folder):
    ran = refusals("check", "--catalog", folder, "--format", "json")
    return [found for found in ran.json["diagnostics"] if found["severity"] == "error" or found["code"] == "stray_file"]


MISTAKES = [
    ({A: "title: T\ncontains: x\nbefor: a\nafter: b\n"}, "unknown_key", 3, 'did you mean "before"?'),
    ({A: ENTRY + "calls: a\n"}, "unknown_key", 5, "legal keys"),
    ({A: "title: T\nexamples:\n  - {before: a, after: b, calls: c}\n"}, "unknown_key", 3, "legal keys"),
    ({A: "title: T\nbefore: a\nafter: {run: b, expect: {contain: x}}\n"}, "unknown_key", 3, '"contains"'),
    ({"topics/a.yml": "title: T\nbefore: a\n"}, "unknown_key", 2, "a key of a refusal"),
    ({A: ENTRY + "expect: {contains: x}\n"}, "unknown_key", 5, "a key of a step"),
    ({A: ENTRY + "resource: doc://a\n"}, "unknown_key", 5, "a key of a step"),
    ({"topics/a.yml": "title: T\nother_codes: a\n"}, "unknown_key", 2, "a key of a refusal"),
    ({A: ENTRY + "name: b\n"}, "unknown_key", 5, "legal keys"),
    ({A: ENTRY + "title: U\n"}, "duplicate_key", 5, "keep one"),
    ({"topics/a.md": "---\ntitle: T\nbody: x\n---\nText\n"}, "duplicate_key", 3, "keep one"),
    ({A: EXAMPLE}, "missing_key", 1, "title"),
    ({A: "title: T\n"}, "missing_key", 1, "`skip`"),
    ({A: "title: T\nexamples: []\n"}, "missing_key", 1, "`skip`"),
    ({A: "title: T\nskip:\n"}, "missing_key", 1, "`skip`"),
    ({A: "title: T\nbefore: a\n"}, "missing_key", 2, "retry: never"),
    ({A: "title: T\nbefore: a\nafter: []\n"}, "missing_key", 3, "retry: never"),
    ({A: "title: T\nbefore: {files: {a: b}}\nafter: b\n"}, "missing_key", 2, "wrong call"),
    ({A: "title: T\nbefore: a\nafter: {note: hi}\n"}, "missing_key", 3, "tool, method"),
    ({A: "title: T\nbefore: a\nafter: {run: b, expect: {}}\n"}, "missing_key", 3, "contains"),
    ({"topics/a.md": "# Just text\n"}, "missing_key", 1, "---"),
    ({A: ENTRY + "status: gone\n"}, "invalid_value", 5, "whole number"),
    ({A: ENTRY + "status: 42\n"}, "invalid_value", 5, "at least 100"),
    ({A: ENTRY + "kind: detur\n"}, "invalid_value", 5, '"detour"'),
    ({A: ENTRY + "skip: false\n"}, "invalid_value", 5, "remove `skip`"),
    ({A: ENTRY + 'message: "{all}."\n'}, "invalid_value", 5, "contains"),
    ({A: ENTRY + "why: {id: gone}\n"}, "invalid_value", 5, 'why: "{id: gone}"'),
    ({A: ENTRY + "fix:\n  - Do this: then that\n"}, "invalid_value", 6, '- "Do this: then that"'),
    ({A: 'title: T\ncontains: ""\nbefore: a\nafter: b\n'}, "invalid_value", 2, "remove the key"),
    ({A: "title: T\nbefore: [a, b]\nafter: b\n"}, "invalid_value", 2, "`setup`"),
    ({A: "title: T\nbefore: echo 'a\nafter: b\n"}, "invalid_value", 2, "as a list"),
    ({A: "title: T\nbefore: {run: a, save: {tmp: text}}\nafter: b\n"}, "invalid_value", 2, "none of tmp"),
    ({A: "- title: T\n"}, "invalid_value", 1, "title"),
    ({"catalog.yml": "base_url: example.org\n"}, "invalid_value", 1, "https://"),
    (executor("uses: cli, code_regex: 'E[0-9]+'"), "invalid_value", 2, "group 1"),
    (executor("uses: cli, redact: {'(': x}"), "invalid_value", 2, "regex"),
    (executor("uses: cli, redact: {'[[:digit:]]': x}"), "invalid_value", 2, "Python regex"),
    (executor("uses: cli, refuses_with: [0]"), "invalid_value", 2, "at least 1"),
    (executor("uses: cli, code_at: 'json.['"), "invalid_expression", 2, "single quotes"),
    (executor("uses: cli, code_at: code"), "invalid_expression", 2, "json.code"),
    (executor("uses: cli, code_at: headers.ETag"), "invalid_expression", 2, '"etag"'),
    (executor("uses: cli, refused_if: '!json.ok'"), "invalid_expression", 2, "!(json.ok)"),
    (executor("uses: cli, refused_if: json.ok == false"), "invalid_expression", 2, "`false`"),
    (executor("uses: cli, refused_if: lenght(json)"), "invalid_expression", 2, '"length"'),
    (executor("uses: cli, timout: 3"), "unknown_key", 2, '"timeout"'),
    (executor("uses: python, targt: a"), "unknown_key", 2, '"target"'),
    (executor("uses: python"), "missing_key", 2, "target"),
    (executor("uses: http"), "missing_key", 2, "where the tool is"),
    (executor("uses: mcp, command: a, url: b"), "conflicting_keys", 2, "keep one"),
    (executor("uses: cli, ready_path: /up"), "conflicting_keys", 2, "`start`"),
    (executor("uses: htp"), "unknown_executor", 2, '"http"'),
    (executor("uses: 'no_such_module:E'"), "unknown_executor", 2, "install"),
    (executor("uses: 'json:JSONDecoder'"), "unknown_executor", 2, "subclass"),
    (executor("uses: cli, secrets: [tokn], setup: {run: a, save: {token: text}}"), "unknown_variable", 2, '"token"'),
    (executor("uses: http, url: '${host}'"), "unknown_variable", 2, "Known here"),
    ({"catalog.yml": "executor:\n  e: {uses: cli}", A: ENTRY}, "invalid_value", 2, "`executors`"),
    ({A: "title: T\nbefore: {tool: a}\nafter: {tool: b}\n"}, "unfit_step", 2, "`run`"),
    ({A: ENTRY + "executor: locl\n"}, "unknown_executor", 5, '"local"'),
    ({"catalog.yml": "executors: {a: {uses: cli}, b: {uses: cli}}", A: ENTRY}, "unknown_executor", 3, "a, b"),
    (
        {A: "title: T\nbefore: {run: a, tool: b}\nafter: b\n"},
        "conflicting_keys",
        2,
        "keep one",
    ),
    ({A: "title: T\nbefore: {run: a, json: {}}\nafter: b\n"}, "conflicting_keys", 2, "`request`"),
    ({A: "title: T\nsetup: a\nexamples: [{before: a, after: b}]\n"}, "conflicting_keys", 2, "each example"),
    ({A: "title: T\nbefore: {tool: a}\nafter: b\n"}, "unfit_step", 2, "`run`"),
    ({A: "title: T\nbefore: a\nafter: b ${HOME}\n"}, "unknown_variable", 3, "${env.HOME}"),
    ({A: "title: T\nbefore: a ${x}\nafter: {run: b, save: {x: text}}\n"}, "unknown_variable", 2, "earlier step"),
    ({"catalog.yml": "base_url: ${env.NO_SUCH_SITE}\n"}, "unset_variable", 1, "default"),
    ({"catalog.yml": "format_version: 2\nnew_key: 1\n"}, "newer_format", 1, "upgrade"),
    ({A: ENTRY + "see: [topic.edit]\n", "topics/edits.yml": "title: E"}, "dangling_link", 5, '"topic.edits"'),
    ({A: ENTRY + "retired: {use: refusal.b}\n"}, "dangling_link", 5, "refusal.a"),
    ({"topics/a.md": "---\ntitle: T\n---\n## One\n\nSee [it](topic.a#on).\n"}, "dangling_link", 6, '"one"'),
    ({"refusals/a b.yml": ENTRY}, "invalid_name", None, '"a-b"'),
    ({A: ENTRY + "aliases: [../../x]\n"}, "invalid_name", 5, '"x"'),
    ({"topics/a.md": "---\ntitle: T\n---\n## One {#../x}\n"}, "invalid_name", 4, "{#limits}"),
    ({A: ENTRY, "refusals/more/A.yml": ENTRY}, "name_collision", 1, "another name"),
    ({A: ENTRY, "refusals/a.json.yml": ENTRY}, "name_collision", 1, "another name"),
    ({A: ENTRY, "refusals/b.yml": ENTRY + "aliases: [A]\n"}, "name_collision", 5, "another name"),
    ({"refusals/index.yml": ENTRY}, "name_collision", 1, "another name"),
    ({"topics/a.md": "---\ntitle: T\n---\n## Index\n"}, "name_collision", 4, "{#id}"),
    ({A: ENTRY + "files: {../x: a}\n"}, "unsafe_path", 5, "no `..`"),
    ({A: ENTRY + "files: {/etc/x: a}\n"}, "unsafe_path", 5, "relative"),
    (
        {
            "catalog.yml": "base_url: https://a.example/d",
            A: "title: T\nskip: later\ntype: https://a.example/d/%2e%2e/x",
        },
        "unsafe_path",
        3,
        "no `..`",
    ),
    ({A: "title: Caf\xe9\n".encode("latin-1")}, "bad_encoding", 1, "UTF-8"),
    ({A: ENTRY + "---\n" + ENTRY}, "yaml_syntax", 6, "indentation"),
    ({A: ENTRY + "why: a\x07\n"}, "yaml_syntax", 5, "u0007"),
    ({A: "title: T\nbefore: {run: a, repeat: 1001}\nafter: b\n"}, "limit_exceeded", 2, "threshold"),
    ({"refusals/a.json": "{}"}, "stray_file", None, ".yml"),
    ({"refusal/a.yml": ENTRY}, "stray_file", None, "rename it to refusals"),
    ({"a.yml": ENTRY}, "stray_file", None, "move it"),
]


@pytest.mark.parametrize(("files", "code", "line", "fix"), MISTAKES, ids=[case[1] for case in MISTAKES])
def test_one_mistake_gives_one_diagnostic(make_catalog, files, code, line, fix):
    found = errors_in(make_catalog(files))
    assert [(item["code"], item["line"]) for item in found] == [(code, line)]
    assert fix in found[0]["fix"]


def test_a_finding_shows_its_line(tmp_path, make_catalog):
    make_catalog({"refusals/no_branch.yml": "title: T\ncontains: x\nbefor: git switch feat\nafter: b\n"})
    ran = refusals("check", cwd=tmp_path)
    assert ran.status == 1
    assert (
        'error[unknown_key]: a refusal has no key "befor"\n'
        " --> catalog/refusals/no_branch.yml:3:1\n"
        "  |\n"
        "3 | befor: git switch feat\n"
        "  | ^^^^^\n"
        '  = fix: did you mean "before"? The legal keys: title, '
    ) in ran.out
    assert "  = more: refusals explain unknown_key\n" in ran.out


def test_one_run_reports_everything(make_catalog):
    folder = make_catalog(
        {
            "catalog.yml": "titel: X\nexecutors: {e: {uses: cli, refuse_with: [1]}}\n",
            A: "title: T\nmessage: {name} not found\nstatus: x\nbefore: {tool: t}\nafter: b ${y}\nsee: topic.no\n",
            "refusals/b.yml": "title: 'open\nskip: later\n",
        }
    )
    assert [(os.path.basename(item["file"]), item["line"], item["code"]) for item in errors_in(folder)] == [
        ("catalog.yml", 1, "unknown_key"),
        ("catalog.yml", 2, "unknown_key"),
        ("a.yml", 2, "yaml_syntax"),
        ("a.yml", 3, "invalid_value"),
        ("a.yml", 4, "unfit_step"),
        ("a.yml", 5, "unknown_variable"),
        ("a.yml", 6, "dangling_link"),
        ("b.yml", 1, "yaml_syntax"),
    ]


def test_a_link_to_an_unreadable_entry_is_not_a_second_error(make_catalog):
    found = errors_in(make_catalog({A: ENTRY + "see: topic.b\n", "topics/b.yml": "title: 'open\n"}))
    assert [item["code"] for item in found] == ["yaml_syntax"]


def test_a_dangling_symlink_is_reported_and_a_loop_is_survived(make_catalog):
    folder = make_catalog({A: ENTRY})
    (folder / "refusals/gone.yml").symlink_to("nowhere")
    (folder / "refusals/loop").symlink_to(".")
    assert [item["code"] for item in errors_in(folder)] == ["unreadable_file"]


@pytest.mark.parametrize("command", ["check", "verify"])
def test_no_catalog_exits_2_and_points_to_a_near_one(tmp_path, command):
    write(tmp_path, {"docs/catalog/catalog.yml": ""})
    ran = refusals(command, "--catalog", "docs", "--format", "json", cwd=tmp_path)
    assert (ran.status, ran.codes) == (2, ["no_catalog"])
    assert "docs/catalog" in ran.json["diagnostics"][0]["fix"]


def test_a_reset_that_would_never_run_is_a_warning(make_catalog):
    ran = refusals("check", "--catalog", make_catalog(executor("uses: cli, reset: a")), "--format", "json")
    assert (ran.status, ran.codes) == (0, ["conflicting_keys"])
