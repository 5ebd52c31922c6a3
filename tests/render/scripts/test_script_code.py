"""What a script quotes or translates is run, and compared with what the verifier does."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit import need
from refusals.catalog import variables
from refusals.catalog.loader import load_catalog
from refusals.judge.replies import evaluate
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import visible
from refusals.model.results import Exchange, Report, Result
from refusals.redaction import for_catalog, for_comparison, for_display
from refusals.render import rewriting, shell
from refusals.render.python_code import PythonWriter
from refusals.render.scripts import script_for
from refusals.render.scripts.jq import jq_condition, jq_filter
from refusals.render.site_content import SiteContent
from refusals.render.steps import AFTER

PIECES = [*"'\"\\$`!#{}\t\n\r\x07\x7f\u2028é aE", "EOF", "${", '"""', "${n}"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def json_of(texts, names):
    leaves = st.none() | st.booleans() | st.sampled_from([2, 3, 2.5]) | texts
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner), max_leaves=8)


@given(json_of(TEXT.map(rewriting.escaped) | st.sampled_from(["${n}", "a${n}${s}", "${l}."]), TEXT))
def test_python_code_gives_the_value_that_the_verifier_sends(value):
    saved = {"n": 7, "s": '"', "l": [None, "é"]}
    code = PythonWriter(saved).value(value)
    assert visible(code) == code
    assert eval(code, {"json": json, **saved}) == variables.fill(value, saved.get)


@pytest.mark.parametrize("program", ["sh", "bash"])
@settings(max_examples=60)
@given(text=TEXT | TEXT.map(lambda text: text + "\n"))
def test_any_text_reaches_a_file_as_it_is(program, text):
    line = shell.with_input("cat", shell.split_variables(rewriting.escaped(text)))
    assert visible(line) == line
    assert subprocess.run([need(program), "-c", line], capture_output=True).stdout.decode() == text


EXPRESSIONS = [
    *["json.a", "json.a.b", "json[0]", "json[-1].a", 'json."a-b"', "json.a[0][1]", "json[*].a", "json[].a", "json[]"],
    *["json.a == 'x'", "json.a != 'x'", "json.a == `null`", "json.a > `2`", "json[0] <= json[1]", "!(json.a)"],
    *["json.a || json.b", "json.a && json.b", "json.a || 'x' == json.b", "json[?a == 'x'].b | [0]", "json[?a]"],
    *["length(json)", "length(json.a) == `0`", "contains(json, 'x')", "starts_with(json.a, 'x')", "json[?@ > `2`]"],
    *["ends_with(json, 'y')", r"regex(json, '^(\w)y$')"],
]


@pytest.mark.slow
@settings(max_examples=12)
@given(st.lists(json_of(st.sampled_from(["", "x", "xy", "a\nzy"]), st.sampled_from(["a", "b", "a-b"])), min_size=25))
def test_a_jq_filter_gives_the_value_of_its_expression(documents):
    values = ", ".join(f"[({jq_filter(expression)})?][0]" for expression in EXPRESSIONS)
    conditions = ", ".join(f"[({jq_condition(expression)})?][0]" for expression in EXPRESSIONS)
    program = f"map({{json: .}} | [[{values}], ([{conditions}] | map(. == true))])"
    done = subprocess.run([need("jq"), program], input=json.dumps(documents), capture_output=True, text=True)
    assert done.stderr == ""
    for document, (found, holds) in zip(documents, json.loads(done.stdout), strict=True):
        expected = {expression: evaluate(expression, Reply("ok", json=document)) for expression in EXPRESSIONS}
        assert dict(zip(EXPRESSIONS, found, strict=True)) == expected
        assert holds == list(map(bool, expected.values()))


@pytest.fixture
def view_of(make_catalog):
    """Gives the view of an example that has passed, with these saved values and replies."""

    def view(executor, entry, saved, exchanges=()):
        entry = {"title": "X", "retry": "never"} | entry
        files = {"catalog.yml": {"executors": {"a": executor}}, "refusals/x.yml": entry}
        catalog, _ = load_catalog(make_catalog({name: json.dumps(data) for name, data in files.items()}))
        catalog = for_display(catalog, for_catalog(catalog))
        exchanges = (Exchange("before", 0, Reply("refused")), *exchanges)
        result = Result(entry="refusal.x", index=0, executor="a", outcome="passed", saved=saved, exchanges=exchanges)
        return SiteContent(catalog, Report((result,))).example_views(catalog.get("refusal.x"))[0]

    return view


HTTP = {"uses": "http", "url": "http://127.0.0.1:9"}
SAVES = {"request": "GET /", "save": {"v": "json.v"}}


def test_a_variable_that_is_saved_again_shows_the_value_that_it_had_at_each_call(view_of):
    uses = SAVES | {"request": "GET /${v}"}
    entry = {"setup": SAVES, "before": {"request": "GET /${v}"}, "after": [SAVES, uses, {"request": "GET /${v}"}]}
    view = view_of(HTTP, entry, {"v": 3}, [Exchange("after", 0, Reply("ok", json={"v": 2}))]).with_run_values
    # No reply to a setup is kept, so its value is not known.
    steps = [view.wrong_call, *view.steps_for(*AFTER)[1:]]
    assert [step.sent.request for step in steps] == ["GET /${v}", "GET /2", "GET /3"]


@pytest.mark.parametrize(
    ("keys", "header", "value"),
    [
        ({"secrets": ["v"]}, "X-Id", "abc"),
        ({}, "Authorization", "abc"),
        ({}, "X-Id", "[redacted]"),
        ({"redact": {r"k(\d)\d+": r"key-\1…"}}, "X-Id", "key-1…"),
    ],
)
def test_a_secret_or_a_redacted_value_stays_a_variable(view_of, keys, header, value):
    entry = {"setup": SAVES, "before": {"request": "GET /", "headers": {header: "${v}"}}}
    view = view_of(HTTP | keys, entry, {"v": value})
    assert view.with_run_values.wrong_call.sent.headers == {header: "${v}"}
    assert value not in script_for(view).code


@pytest.mark.parametrize(
    ("link", "is_ours"),
    [("/a", True), (HTTP["url"] + "/a", True), ("https://shop.example/a", True), ("https://files.example/a", False)],
)
def test_a_saved_link_to_another_server_is_shown_without_the_executors_headers(view_of, link, is_ours):
    executor = HTTP | {"public_url": "https://shop.example", "headers": {"X-Key": "${env.KEY}"}}
    view = view_of(executor, {"setup": SAVES, "before": {"request": "GET ${v}"}}, {"v": link})
    assert ("X-Key" in view.with_run_values.wrong_call.sent.headers) == is_ours
    assert ("X-Key" in script_for(view).code.partition("Wrong call")[2]) == is_ours


@pytest.mark.parametrize("value", ["live_4f9a8b7c6d5e4f3a2b1c", "https://billing.example", "10.0.0.7"])
def test_a_setting_that_may_be_a_key_or_a_server_is_left_to_the_reader(view_of, value):
    executor = {"uses": "cli", "env": {"BILLING": value, "MODE": "strict", "DB": "file://${tmp}/2024.db"}}
    script = script_for(view_of(executor, {"before": "false"}, {}))
    assert 'BILLING="${BILLING}" MODE=strict DB="file://' in script.code
    assert "Export `BILLING`" in script.note


def test_the_settings_of_a_server_are_shown_by_name_only(view_of):
    executor = {"uses": "http", "app": "shop:app", "env": {"REGION": "north"}}
    script = script_for(view_of(executor, {"before": {"request": "GET /"}}, {}))
    assert "`REGION`" in script.note
    assert "north" not in script.note + script.code


@pytest.mark.parametrize(
    ("executor", "before"),
    [
        (HTTP | {"public_url": "https://shop.example"}, {"request": "GET /"}),
        (HTTP, {"request": "GET https://shop.example/"}),
        (HTTP | {"url": "${env.SHOP:-https://shop.example}"}, {"request": "GET ${env.SHOP:-https://shop.example}/a"}),
        ({"uses": "cli"}, "shop --server ${env.SHOP:-https://shop.example}"),
        ({"uses": "cli", "env": {"SERVER": "${env.SHOP:-https://shop.example}"}}, "shop"),
        ({"uses": "mcp", "command": "shop ${env.SHOP:-https://shop.example}"}, {"tool": "a"}),
    ],
)
def test_a_script_names_no_default_server(view_of, executor, before):
    script = script_for(view_of(executor, {"before": before}, {}))
    assert "shop.example" not in script.note + script.code


@pytest.mark.parametrize("reset", ["dropdb shop", "dropdb shop --log ${tmp}/log"])
def test_a_script_has_no_reset(view_of, reset):
    script = script_for(view_of({"uses": "cli", "isolate": "shared", "reset": reset}, {"before": "false"}, {}))
    assert "dropdb" not in script.code
    assert "clean state" in script.note


def test_credentials_are_numbered_for_pages_and_not_for_a_diff(make_catalog):
    first, second = ({"request": "GET /", "headers": {"Authorization": f"Bearer key-12345{n}"}} for n in (1, 2))
    entry = {"title": "X", "before": first, "after": [second, first]}
    catalog, _ = load_catalog(make_catalog({"refusals/x.yml": json.dumps(entry)}))

    def credentials(redact):
        refusal = redact(catalog, for_catalog(catalog)).get("refusal.x")
        return [step.headers["Authorization"].removeprefix("Bearer ") for step in refusal.examples[0].steps]

    assert credentials(for_display) == ["[redacted]", "[redacted 2]", "[redacted]"]
    assert credentials(for_comparison) == ["[redacted]"] * 3


def test_a_value_with_spaces_stays_one_word_of_a_command():
    step = variables.fill_call(Step(run="cat ${f} $${f}"), {"f": "a b"}.get, only=["f"])
    assert shell.command(step) == "cat 'a b' '${f}'"
