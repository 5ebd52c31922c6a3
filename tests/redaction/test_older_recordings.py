"""A recording that hides other values than a run does stays current, and gives no secret away."""

import json

import pytest

from kit import refusals, write
from refusals.catalog.loader import load_catalog
from refusals.judge.comparison import hidden_like
from refusals.run.for_site import site_report

SETTINGS = "executors: {a: {uses: cli, env: {STAGE: '${env.STAGE:-production}', DB: '${env.DB}'}}}"
ENTRY = """
    title: T
    contains: refused
    before: sh -c 'cut=$${DB#*app:}; echo "refused in $STAGE for $${cut%@*}"; exit 1'
    after:
      - {run: cat key, files: {key: saved-value-1}, save: {key: stdout}}
      - true --api-key ${key}
"""


@pytest.fixture
def folder(make_catalog, monkeypatch):
    monkeypatch.setenv("DB", "postgres://app:made-up-1@db.invalid")
    folder = make_catalog({"catalog.yml": SETTINGS, "refusals/a.yml": ENTRY})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    return folder


def make_older(folder, password):
    path = folder / "replies/refusal/a.json"
    recording = json.loads(path.read_text())
    (run,) = recording["examples"]
    assert run["replies"][0]["stdout"] == "refused in production for [redacted]\n"
    del run["judged_live"]
    run["replies"][0]["stdout"] = f"refused in ${{env.STAGE}} for {password}\n"
    run["replies"][1]["stdout"] = run["saved"]["key"] = "saved-value-0"
    path.write_text(json.dumps(recording))
    return path


@pytest.mark.parametrize("password", ["made-up-1", "made-up-on-another-machine"])
def test_it_stays_current_is_not_published_and_is_rewritten(folder, password):
    path = make_older(folder, password)
    assert refusals("verify", "--strict", "--catalog", folder).status == 0
    published = repr(site_report(load_catalog(folder)[0], True))
    assert "1 file changed" in refusals("verify", "--record", "--catalog", folder).out
    for text in (published, path.read_text()):
        assert "made-up" not in text
        assert "saved-value" not in text


def test_it_is_redacted_with_nothing_run(folder):
    make_older(folder, "made-up-1")
    guide = refusals("guide", "a", "--catalog", folder).out
    assert "for [redacted]" in guide
    assert "saved-value-0" not in guide


def test_it_is_rewritten_even_if_its_example_fails(folder):
    path = make_older(folder, "made-up-1")
    write(folder, {"refusals/a.yml": ENTRY.replace("exit 1", "exit 0")})
    assert refusals("verify", "--record", "--catalog", folder).status == 1
    assert "refused in" in path.read_text()
    assert "made-up" not in path.read_text()


def test_other_words_still_differ(folder):
    path = make_older(folder, "made-up-on-another-machine")
    path.write_text(path.read_text().replace("refused in", "refused at"))
    ran = refusals("verify", "--format", "json", "--catalog", folder)
    assert ran.codes == ["recording_differs"]
    assert "made-up" not in ran.out


@pytest.mark.parametrize(
    ("value", "model", "is_alike"),
    [
        ("db://a:pw@h/x", "db://a:[redacted]@h/x", True),
        ("db://a:pw@h/y", "db://a:[redacted]@h/x", False),
        ({"pin": 12345678}, {"pin": "${pin}"}, True),
        ({"key-1": 1}, {"[redacted]": 1}, True),
        ("in /srv", "in ${tmp}", False),
        ("key=", "key=[redacted]", False),
    ],
)
def test_a_name_stands_for_one_value(value, model, is_alike):
    assert (hidden_like(value, model) == model) is is_alike
