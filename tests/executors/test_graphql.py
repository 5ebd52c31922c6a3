"""`graphql` steps, against GraphQL Yoga."""

import json
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kit import CASES, free_port, listens, need, need_npm_packages, refusals, run, wait_for, write
from refusals.catalog.operations import only_reads, operation_of
from refusals.model.calls import Call
from refusals.redaction import Redactor, places
from refusals.redaction.search import Source

pytestmark = pytest.mark.slow


def renaming(more_arguments, declared="", variables="{}"):
    field = f'other: rename(eventId: "e1", title: "Jazz night" {more_arguments}) {{ title }}'
    return f"{{graphql: 'mutation {declared} {{ {field} }}', variables: {variables}}}"


STALE = "code: STALE_TITLE\nbefore: " + renaming('ifTitle: "x"') + "\nafter: "
UNKNOWN = "code: EVENT_NOT_FOUND\nbefore: {graphql: '{ event(id: \"e9\") { id } }'}\n"
ENTRIES = {
    "guard_dropped": STALE + renaming(""),
    "guard_not_given": STALE + renaming("ifTitle: $t", "($t: String)"),
    "guard_only_in_variables": STALE + renaming("", "", "{ifTitle: a}"),
    "guard_kept": STALE + renaming("ifTitle: $t", "($t: String)", "{t: Jazz night}"),
    "locked": UNKNOWN + "locks: [events]\nafter: {graphql: '{ all: events { id } }'}",
    "unrelated": UNKNOWN + "kind: slip\nafter: {graphql: '{ __typename }'}",
    "by_get": """
        code: EVENT_NOT_FOUND
        message: No event has the id {id}.
        before: {request: GET /, graphql: &get 'query ($id: ID!) { event(id: $id) { id } }', variables: {id: e9}}
        after: {request: GET /, graphql: *get, variables: {id: e1}}
    """,
    "syntax": "code: GRAPHQL_PARSE_FAILED\nbefore: {graphql: '{ events {'}\nafter: {graphql: '{ events { id } }'}",
    "chosen": """
        code: EVENT_NOT_FOUND
        before:
          graphql: &two |
            query A { ...F }  # orders
            query B($id: ID = "e1") { event(id: $id) { id } }
            fragment F on Query { events: event(id: "e9") { id } }
          json: {operationName: A}
        after:
          - {graphql: '{ events { id } }', save: {id: 'json.data.events[0].id'}}
          - {graphql: *two, json: {operationName: B}, variables: {id: "${id}"}}
    """,
    "secrets": """
        code: GRAPHQL_VALIDATION_FAILED
        before:
          graphql: |
            mutation ($p: String, $token: ID!, $d: String = "open-sesame-3") {
              login(password: "hunter two", input: {apiKey: $p, secret: $d, pin: 471108}, token: $token)
            }
          variables: {p: correct-horse-9, token: battery-staple-7}
        after: {graphql: '{ events { id } }'}
    """,
}
SECRETS = ("hunter two", "correct-horse-9", "battery-staple-7", "open-sesame-3", "471108")


@pytest.fixture(scope="module")
def url():
    need_npm_packages()
    port = free_port()
    with subprocess.Popen([need("node"), CASES / "graphql/server.mjs", str(port)]) as server:
        try:
            wait_for(lambda: listens(port), "the server")
            yield f"http://127.0.0.1:{port}/graphql"
        finally:
            server.kill()


def catalog_of(folder, url, names):
    settings = f"base_url: https://example.org/\nexecutors: {{api: {{uses: http, url: '{url}', guards: [ifTitle]}}}}"
    files = {f"refusals/{name}.yml": f"title: {name}\n{dedent(ENTRIES[name])}" for name in names}
    return write(folder, {"catalog.yml": settings, **files})


def test_guards_and_locks_go_by_fields_and_arguments(url, tmp_path):
    folder = catalog_of(tmp_path, url, ENTRIES)
    found = refusals("verify", "--catalog", folder, "--format", "json").json["diagnostics"]
    assert {Path(each["file"]).stem: each["code"] for each in found if each["severity"] == "error"} == {
        "guard_dropped": "guard_dropped",
        "guard_not_given": "guard_dropped",
        "guard_only_in_variables": "guard_dropped",
        "locked": "locked_tool",
    }
    linted = refusals("check", "--catalog", folder, "--format", "json").json["diagnostics"]
    unrelated = {Path(each["file"]).stem for each in linted if each["code"] == "never_repeated"}
    assert "unrelated" in unrelated
    assert unrelated.isdisjoint({"syntax", "chosen", "by_get", "guard_kept"})


def test_a_recorded_site_shows_graphql_with_no_secret_and_its_scripts_run(url, tmp_path):
    need("jq")
    folder = catalog_of(tmp_path / "catalog", url, ["chosen", "secrets", "by_get"])
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    assert refusals("export", tmp_path / "site", "--no-verify", "--catalog", folder).status == 0
    written = [*(tmp_path / "site").rglob("*.*"), *(folder / "replies").rglob("*.*")]
    everything = "".join(path.read_text("utf-8") for path in written)
    assert [secret for secret in SECRETS if secret in everything] == []
    assert "$token: ID!" in everything
    assert "```graphql\nquery A { ...F }" in everything
    document = json.loads(next(path for path in written if path.name == "chosen.json").read_text())
    assert (document["operations"], document["verification"]["outcome"]) == (["event"], "passed")
    scripts = [path for path in written if path.suffix == ".sh" and "secrets" not in str(path.relative_to(tmp_path))]
    assert [run("sh", script, env={"API_URL": url}).status for script in scripts] == [0, 0]


def test_new_drafts_the_code_and_the_message(url, tmp_path):
    folder = catalog_of(tmp_path, url, [])
    steps = [f"{{graphql: '{{ event(id: \"{id}\") {{ id }} }}'}}" for id in ("e9", "e1")]
    ran = refusals("new", "EVENT_NOT_FOUND", "--catalog", folder, "--before", steps[0], "--after", steps[1])
    entry = yaml.safe_load((folder / "refusals/EVENT_NOT_FOUND.yml").read_text())
    assert entry["message"] == "No event has the id {id}."
    assert "code_at" not in ran.out + ran.err


@pytest.mark.parametrize("keys", ["body: x", "json: {query: x}", "json: [1]", "tool: x"])
def test_a_key_that_would_be_ignored_is_an_error(make_catalog, keys):
    files = {"topics/t.yml": f"title: T\ncalls: {{graphql: '{{ a }}', {keys}}}"}
    folder = make_catalog({"catalog.yml": "executors: {api: {uses: http, app: 'a:b'}}", **files})
    assert "conflicting_keys" in refusals("check", "--catalog", folder, "--format", "json").codes


@pytest.mark.parametrize(
    ("document", "operation", "reads"),
    [
        ("{ __typename }", "__typename", True),
        ("{ __typename a: b { c } }", "b", True),
        ("{ a b }", None, True),
        ("mutation { a @skip(if: true) ... on Mutation { b(n: ${n}) } }", "b", False),
        ("{ ...F } fragment F on Query { ...F a { ...F } }", "a", True),
        ("query A { a } mutation B { a }", None, False),
        ("{ ${field} }", None, True),
        ("{ a" * 5000, None, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_operation_is_the_root_field(document, operation, reads):
    call = Call(graphql=document, request="GET /")
    assert (operation_of(call), only_reads(call)) == (operation, reads)


@settings(max_examples=50)
@given(st.text().map(lambda text: f"Zq7{text}"))
def test_any_password_is_hidden_and_the_rest_is_kept(password):
    document = f'mutation {{ login(password: {json.dumps(password, ensure_ascii=False)}, note: "kept") }}'
    shown = places.in_call(Redactor().in_place(Source.SENT), Call(graphql=document))
    assert "Zq7" not in shown.graphql
    assert 'note: "kept"' in shown.graphql
