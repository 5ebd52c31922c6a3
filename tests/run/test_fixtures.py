"""`fixtures` and `given`, an example's own wording, and `regex()`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals, write
from refusals.catalog.consistency import check_settings
from refusals.catalog.model import CatalogSettings, Fixture, in_running_order
from refusals.judge.replies import evaluate
from refusals.model.calls import Reply

SETTINGS = """
    fixtures:
      folder: {setup: [mkdir docs, sh -c 'echo folder >> log']}
      note:
        given: folder
        files: {docs/note: ours, other: ours}
        setup: {run: sh -c 'echo note >> log; echo 7', save: {id: stdout}}
    executors:
      shell: {uses: cli, setup: sh -c 'echo executor >> log'}
"""


def report(folder, command="verify", *options):
    return refusals(command, "--catalog", folder, "--format", "json", *options)


def test_fixtures_run_once_each_between_the_executors_setup_and_the_examples(make_catalog):
    topic = """
        title: T
        given: [note]
        examples:
          - given: [folder, note]
            files: {other: theirs}
            setup: sh -c 'echo example ${id} >> log'
            calls:
              run: cat log docs/note other
              expect: {contains: "executor\\nfolder\\nnote\\nexample 7\\nourstheirs"}
    """
    assert report(make_catalog({"catalog.yml": SETTINGS, "topics/a.yml": topic})).codes == []


def test_a_change_to_a_fixture_makes_only_its_examples_recordings_stale(make_catalog):
    topics = {f"topics/{name}.yml": f"{{title: T, given: {name}, calls: ls}}" for name in ("folder", "note")}
    folder = make_catalog({"catalog.yml": SETTINGS} | topics)
    report(folder, "verify", "--record")
    write(folder, {"catalog.yml": SETTINGS.replace("other: ours", "other: new")})
    assert [found["file"].rpartition("/")[2] for found in report(folder).json["diagnostics"]] == ["note.json"]


@pytest.mark.parametrize(
    ("old", "new", "given", "place", "words"),
    [
        ("", "", "nots", ("a.yml", 2), 'did you mean "note"?'),
        ("given: folder", "given: foldr", "note", ("catalog.yml", 4), 'did you mean "folder"?'),
        ("given: folder", "given: note", "note", ("catalog.yml", 4), "needs itself"),
        ("mkdir docs", "'mkdir ${name}'", "note", ("catalog.yml", 2), "${name} is not a variable"),
        ("mkdir docs", "{request: GET /}", "note", ("catalog.yml", 2), "takes no `request` step"),
        ("files:", "file:", "note", ("catalog.yml", 5), 'a fixture has no key "file"'),
        ("uses: cli,", "uses: cli, poll: {when: status},", "note", ("catalog.yml", 8), 'needs the key "step"'),
        ("uses: cli,", "uses: cli, poll: {when: status, step: 'ls ${job}'},", "note", ("catalog.yml", 8), "${job}"),
        ("id: stdout", "id: \"regex(text, 'a')\"", "note", ("catalog.yml", 6), "it has no group"),
        ("id: stdout", "id: \"regex(text, '(')\"", "note", ("catalog.yml", 6), "cannot be used"),
        ("id: stdout", "id: regex(text)", "note", ("catalog.yml", 6), "a text and a pattern"),
    ],
)
def test_a_mistake_is_reported_once_at_its_line(make_catalog, old, new, given, place, words):
    topic = f"title: T\ngiven: {given}\ncalls: ls"
    folder = make_catalog({"catalog.yml": SETTINGS.replace(old, new), "topics/a.yml": topic, "topics/b.yml": topic})
    found = [found for found in report(folder, "check").json["diagnostics"] if not found["file"].endswith("b.yml")]
    assert [(one["file"].rpartition("/")[2], one["line"]) for one in found] == [place]
    assert words in f"{found[0]['message']} {found[0]['fix']}"


NAMES = st.sampled_from("abcde")


@given(st.dictionaries(NAMES, st.lists(NAMES, max_size=3)), st.lists(NAMES, max_size=4))
def test_each_fixture_comes_once_and_after_those_that_it_needs(graph, wanted):
    fixtures = {name: Fixture(name=name, given=tuple(needs)) for name, needs in graph.items()}
    order = [fixture.name for fixture in in_running_order(wanted, fixtures)]
    assert len(order) == len(set(order))
    assert set(wanted) & set(graph) <= set(order)
    if not list(check_settings(CatalogSettings(fixtures=fixtures))):
        for name in order:
            assert set(graph[name]) & set(graph) <= set(order[: order.index(name)])


@pytest.mark.parametrize(
    ("example", "codes", "checked"),
    [
        ({"before": "cat a"}, [], "contains"),
        ({"before": "cat ."}, ["wrong_words"], None),
        ({"before": "cat .", "contains": "Is a directory"}, [], "contains"),
        ({"before": "cat a", "contains": "Is a directory"}, ["wrong_words"], None),
        ({"before": "cat .", "contains": None, "message": "cat: {name}: Is a directory"}, [], "message"),
    ],
)
def test_an_examples_wording_replaces_the_entrys(make_catalog, example, codes, checked):
    entry = {"title": "T", "code": None, "contains": "No such file", "retry": "never", "examples": [example]}
    folder = make_catalog({"refusals/a.yml": json.dumps(entry)})
    ran = report(folder, "verify", "--record")
    assert ran.codes == codes
    if checked:
        assert (ran.json["examples"][0]["checked"], report(folder).codes) == (["refused", checked], [])


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (r"regex(text, 'value=\"(\w+)\"')", "abc"),
        (r"regex(text, '^(E\d+):')", "E12"),
        (r"regex(text, 'absent=(\w+)')", None),
        (r"regex(json.absent, '(a)')", None),
        (r"regex(status, '(4)')", None),
        (r"regex(text, 'no(ne)') || regex(text, '<(\w+)')", "input"),
    ],
)
def test_regex(expression, value):
    reply = Reply("refused", '<input value="abc">\n\x1b[31mE12\x1b[0m: no', status=400)
    assert evaluate(expression, reply) == value


def test_a_secret_may_be_saved_by_a_fixture_that_no_example_uses_yet(make_catalog):
    settings = """
        executors: {local: {uses: cli, secrets: [token, tokn]}}
        fixtures: {login: {setup: {run: echo abc, save: {token: stdout}}}}
    """
    ran = refusals("check", "--catalog", make_catalog({"catalog.yml": settings}))
    assert 'no step saves the secret "tokn"' in ran.out
    assert 'no step saves the secret "token"' not in ran.out
