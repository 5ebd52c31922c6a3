"""A secret that the server echoes, in any form, shows up nowhere."""

import base64
import sys
from urllib.parse import quote

import pytest

from kit import refusals, run, write
from refusals.catalog.loader import load_catalog
from refusals.redaction import for_catalog

pytestmark = pytest.mark.slow

ENV_SECRET, SAVED, COOKIE, LITERAL, PIN = (
    "k3y/from+the env",
    "t0ken-from-login",
    "c00kie-value-1",
    "l1teral-bearer",
    "7q2",
)
SECRETS = (ENV_SECRET, SAVED, COOKIE, LITERAL, PIN)
APP = f"""
    import base64, json, os, urllib.parse

    def app(environ, respond):
        seen = [environ.get(name, "") for name in ("HTTP_X_KEY", "HTTP_AUTHORIZATION")]
        seen += ["{SAVED}", "{COOKIE}", os.environ["PIN"]]
        forms = [[text, urllib.parse.quote(text), base64.b64encode(text.encode()).decode()] for text in seen]
        status = "403 Forbidden" if environ["PATH_INFO"] == "/no" else "200 OK"
        respond(status, [("Set-Cookie", "sid={COOKIE}; Path=/"), ("ETag", "v1"), ("X-Internal", "node-7")])
        body = {{"message": "Denied." if "403" in status else "Fine.", "token": "{SAVED}"}}
        body |= {{"seen": forms, "host": "http://" + environ["HTTP_HOST"]}}
        return [json.dumps(body).encode()]
"""
SETTINGS = """
    executors:
      api:
        uses: http
        app: echo:app
        headers: {X-Key: "${env.KEY}"}
        setup: {request: POST /login, save: {token: json.token}}
        secrets: [token, PIN]
        public_url: https://api.example
"""
ENTRY = f"""title: T
message: Denied.
before: {{request: GET /no, headers: {{Authorization: Bearer {LITERAL}}}, save: {{tag: headers.etag}}}}
after: {{request: GET /yes, headers: {{Authorization: "Bearer ${{token}}"}}, query: {{key: "${{env.KEY}}"}}}}
"""


@pytest.fixture
def project(make_catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", ENV_SECRET)
    monkeypatch.setenv("PIN", PIN)
    make_catalog({"catalog.yml": SETTINGS, "echo.py": APP, "refusals/a.yml": ENTRY})
    return write(tmp_path, {"mkdocs.yml": "site_name: S\nplugins: [search, refusals]", "docs/index.md": "# Home"})


def leaks(text):
    forms = [form for secret in SECRETS for form in (secret, quote(secret), base64.b64encode(secret.encode()).decode())]
    return [form for form in forms if form in text]


def test_no_recording_page_markdown_or_guide_holds_one(project):
    assert refusals("verify", "--record", cwd=project).status == 0
    recording = (project / "catalog/replies/refusal/a.json").read_text()
    assert leaks(recording) == []
    assert all(name in recording for name in ("${env.KEY}", "${token}", '"etag": "v1"', "https://api.example"))
    assert "node-7" not in recording
    built = run(sys.executable, "-m", "mkdocs", "build", "--verbose", cwd=project)
    assert built.status == 0, built.err
    ours = [
        path
        for pattern in ("refusal/**/*.*", "*.txt", "*.json", "search/*.json")
        for path in (project / "site").glob(pattern)
    ]
    assert len(ours) > 6
    assert leaks(built.err + refusals("guide", "a", cwd=project).out + "".join(path.read_text() for path in ours)) == []


@pytest.mark.parametrize("format", ["text", "json", "github", "markdown", "junit"])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("refusals/a.yml", "GET /no", "GET /yes"),
        ("refusals/a.yml", "GET /yes", "GET /no"),
        ("catalog.yml", "POST /login", "POST /no"),
    ],
    ids=["before", "after", "setup"],
)
def test_no_report_holds_one(project, format, file, old, new):
    path = project / "catalog" / file
    path.write_text(path.read_text().replace(old, new))
    ran = refusals("verify", "--format", format, cwd=project)
    assert (ran.status, "seen" in ran.out, leaks(ran.out + ran.err)) == (1, True, [])


def test_judging_comes_before_redacting(project):
    write(project, {"catalog/refusals/a.yml": ENTRY.replace("message: Denied.", 'contains: "${token}"')})
    assert refusals("verify", "--format", "json", cwd=project).codes == ["wrong_words"]


def test_the_log_of_a_server_that_will_not_start_holds_none(project):
    settings = "executors: {api: {uses: http, start: 'sh -c \"echo bad key $0; exit 1\" ${env.KEY}', url: 'http://127.0.0.1:${port}'}}"
    write(
        project,
        {"catalog/catalog.yml": settings, "catalog/refusals/a.yml": "title: T\nretry: never\nbefore: {request: GET /}"},
    )
    assert "bad key ${env.KEY}" in refusals("verify", cwd=project).out


def test_checking_needs_no_secret_and_verifying_names_the_missing_one(project, monkeypatch):
    monkeypatch.delenv("KEY")
    assert refusals("check", cwd=project).status == 0
    assert refusals("verify", "--format", "json", cwd=project).codes == ["unset_variable"]


def test_a_password_in_the_url_and_part_of_a_key_are_hidden(make_catalog, monkeypatch):
    monkeypatch.setenv("KEY", "first-line-of-key\nsecond-line-of-key")
    settings = "executors: {api: {uses: http, url: 'http://clerk:hunter2hunter2@127.0.0.1:1', secrets: KEY}}"
    basic = base64.b64encode(b"clerk:hunter2hunter2").decode()
    redactor = for_catalog(load_catalog(make_catalog({"catalog.yml": settings}))[0])
    assert redactor.text(f"Basic {basic} second-line-of-key") == "Basic [redacted] ${env.KEY}"


def test_no_log_holds_one(project, caplog):
    caplog.set_level("DEBUG")
    assert refusals("verify", cwd=project).status == 0
    assert "key=" not in caplog.text
