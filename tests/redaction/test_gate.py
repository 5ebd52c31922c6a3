"""What redaction cannot reach, such as an entry's own words, stops the output and names the entry."""

import json
import sys

import pytest

import refusals as library
from kit import refusals, run, write
from refusals.catalog.loader import load_catalog

SECRET = "made-up-9fQ2xT7bLw41"
ENTRY = f"title: Denied\nskip: Not run.\nwhy: The key {SECRET} has no rights.\n"


@pytest.fixture
def project(make_catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_API_TOKEN", SECRET)
    make_catalog({"refusals/denied.yml": ENTRY, "topics/a.yml": "title: A\ncalls: 'true'"})
    return write(tmp_path, {"mkdocs.yml": "site_name: S\nplugins: [refusals]", "docs/index.md": "# Home"})


def assert_stopped(status, output):
    assert status == 1
    assert "error[literal_secret]: refusal.denied holds the value of ${env.ACME_API_TOKEN}" in output
    assert "denied.yml:3:14" in output
    assert SECRET not in output


@pytest.mark.parametrize(
    "command", ["check", "verify", "export out", "guide", "guide denied", "generate python --output errors.py"]
)
def test_a_command_writes_nothing(project, command):
    files = sorted(project.rglob("*"))
    ran = refusals(*command.split(), cwd=project)
    assert_stopped(ran.status, ran.out + ran.err)
    assert sorted(project.rglob("*")) == files


@pytest.mark.slow
def test_a_build_writes_nothing(project):
    built = run(sys.executable, "-m", "mkdocs", "build", cwd=project)
    assert_stopped(built.status, built.err)
    assert list(project.glob("site/**/*.*")) == []


def test_the_guide_of_a_running_tool_does_not_give_it_out(project):
    with pytest.raises(library.CatalogError) as raised:
        library.load(project / "catalog").guide("denied")
    assert_stopped(1, str(raised.value))


def test_a_review_shows_the_words_without_it(project):
    assert "The key ${env.ACME_API_TOKEN} has no rights." in refusals("diff", "--all", cwd=project).out


def test_a_draft_is_not_written(make_catalog, monkeypatch):
    monkeypatch.setenv("ACME_API_TOKEN", SECRET)
    folder = make_catalog({})
    ran = refusals("new", "x", "--before", "mkdir a/b", "--after", "mkdir a", "--title", SECRET, "--catalog", folder)
    assert (ran.status, "literal_secret" in ran.err, SECRET in ran.out + ran.err) == (1, True, False)
    assert load_catalog(folder)[0].entries == {}


@pytest.mark.parametrize("value", ["approver", "not-an-approver", "id_ed25519", "http://localhost:8000/v1"])
def test_words_and_settings_pass(make_catalog, monkeypatch, value):
    monkeypatch.setenv("SETTING", value)
    env = {"A": "${env.SETTING}", "API_TOKEN": "not-an-approver", "PASSWORD": "approver", "SSH_KEY": "id_ed25519"}
    settings = json.dumps({"executors": {"a": {"uses": "cli", "env": env}}})
    folder = make_catalog({"catalog.yml": settings, "refusals/a.yml": f"title: T\nskip: Not run.\nwhy: Ask {value}."})
    assert f"Ask {value}." in refusals("guide", "a", "--catalog", folder).out


@pytest.mark.parametrize("command", ["check", "guide", "diff --all", "generate python --output a.py", "import a.csv"])
def test_an_error_in_the_catalog_does_not_quote_one(make_catalog, tmp_path, command):
    step = {"run": ["tool", "--token", SECRET], "misspelt": 1}
    make_catalog({"refusals/a.yml": json.dumps({"title": "T", "retry": "never", "before": step, "why": SECRET})})
    ran = refusals(*command.split(), cwd=write(tmp_path, {"a.csv": "code\na_b\n"}))
    assert "misspelt" in ran.out + ran.err
    assert SECRET not in ran.out + ran.err


def test_a_short_credential_is_hidden_in_the_steps_of_a_page(make_catalog):
    entry = """
        title: T
        skip: Not run.
        files: {.env: "DB_PASSWORD=tiger\\nMODE=tiger"}
        before: {run: [login, --user, tiger, --password, short]}
        after: {run: [login, --user, tiger, --password, tiger]}
    """
    guide = refusals("guide", "a", "--catalog", make_catalog({"refusals/a.yml": entry})).out
    assert "login --user tiger --password short" in guide
    assert "--password tiger" not in guide
    assert "DB_PASSWORD=[redacted]\nMODE=tiger" in guide


@pytest.mark.parametrize(
    "step",
    [
        "{run: [curl, '-u', 'ann:Zq7aaaa1111']}",
        r'{run: [curl, "--p\x61ssword", Zq7aaaa1111]}',
        r"""{run: ls, files: {a.json: '{"p\u0061ssword": "Zq7aaaa1111"}'}}""",
    ],
)
def test_a_credential_is_hidden_however_the_file_spells_its_name(make_catalog, step):
    guide = refusals("guide", "a", "--catalog", make_catalog({"topics/a.yml": f"title: T\ncalls: {step}"})).out
    assert "topic.a" in guide
    assert "Zq7aaaa1111" not in guide


def test_a_second_secret_of_a_command_stays_one_word(make_catalog, tmp_path):
    folder = make_catalog({"topics/a.yml": "title: T\ncalls: echo --token Zq7aaaa1111 --password Zq7bbbb2222"})
    assert refusals("export", tmp_path / "out", "--catalog", folder).status == 0
    assert (
        'echo --token "${TOKEN}" --password "${PASSWORD}"' in (tmp_path / "out/static/topic/a/example-1.sh").read_text()
    )


def test_a_failed_expectation_does_not_show_a_short_one(make_catalog):
    step = {"run": "cat ${catalog}/login", "expect": {"json": {"pin": "xxx"}}}
    folder = make_catalog({"login": '{"pin": "4821"}', "topics/a.yml": json.dumps({"title": "T", "calls": step})})
    ran = refusals("verify", "--catalog", folder)
    assert ("expect_failed" in ran.out, "4821" in ran.out) == (True, False)
