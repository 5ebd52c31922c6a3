"""Roles, basic_auth, cookies, uploads and binary replies, against a Flask app."""

import json

import pytest
from bs4 import BeautifulSoup

from kit import free_port, need, refusals, run, serving, write
from refusals.model import binary_replies, limits

SERVER = """
import sys
from flask import Flask, make_response, request

app = Flask(__name__)
picture = bytearray(b"\\x89PNG\\0\\xff")

@app.route("/echo", methods=["GET", "POST"])
def echo():
    login = request.authorization
    return {
        "user": login and (login.token or login.username),
        "jar": sorted(request.cookies),
        "type": request.mimetype,
        "form": request.form.to_dict(flat=False),
        "files": [[field, f.filename, f.mimetype, f.read().hex()] for field, f in request.files.items(multi=True)],
        "body": request.get_data().hex(),
    }

@app.post("/cookies/<name>")
def set_cookie(name):
    response = make_response({"seen": sorted(request.cookies)})
    response.set_cookie(name, "value-of-the-cookie", secure=True, max_age=request.args.get("age", type=int))
    return response

@app.get("/picture")
def get_picture():
    return bytes(picture), {"Content-Type": "image/png"}

@app.post("/picture")
def change_picture():
    picture[-1] -= 1
    return {"message": "No."}, 409

@app.put("/document")
def put_document():
    return ({"message": "No."}, 412) if request.headers.get("If-Match") == "old" else {}

app.run(port=int(sys.argv[1]))
"""
PASSWORD = "the-password-of-ada"
ROLES = {
    "bob": {"basic_auth": "bob:the-password-of-bob"},
    "bearer": {"headers": {"authorization": "Bearer x"}},
    "nobody": {"basic_auth": None},
    "empty": None,
    "saved": {"basic_auth": "${name}:pw"},
    "from_environment": {"headers": {"X-Key": "${env.NOT_SET_ANYWHERE}"}},
    "stale": {"headers": {"If-Match": "old"}},
    "fresh": {"headers": {"If-Match": "new"}},
}
AWKWARD = 'a;b,"c" é.txt'


def echo(expected, **keys):
    return {"request": "POST /echo", "expect": {"json": expected}, **keys}


def has_cookies(*names, **keys):
    return echo({"jar": list(names)}, **keys)


def upload(path):
    return {"request": "POST /echo", "body_file": path}


LOGINS = [
    echo({"user": "ada"}),
    echo({"user": "bob"}, **{"as": "bob"}),
    echo({"user": "x"}, **{"as": "bearer"}),
    echo({"user": None}, **{"as": "nobody"}),
    echo({"user": "ada"}, **{"as": "empty"}),
    echo({"user": "eve"}, basic_auth="eve:wrong-password", **{"as": "bearer"}),
    echo({"user": None}, basic_auth=None, **{"as": "bearer"}),
    echo({"user": "x"}, headers={"Authorization": "Bearer x"}, **{"as": "bob"}),
]
COOKIES = [
    {"request": "POST /cookies/first"},
    {"request": "POST /cookies/second", "as": "bob"},
    has_cookies("first", "setup"),
    has_cookies("second", **{"as": "bob"}),
    has_cookies(headers={"Cookie": None}),
    has_cookies("own", headers={"Cookie": "own=1"}),
    {"request": "POST /cookies/first?age=0"},
    has_cookies("setup"),
]
UPLOADS = [
    # A browser sends an empty name when no file was chosen.
    echo(
        {"files": [["a", "", "text/plain", "6869"]]},
        multipart={"a": {"file": AWKWARD, "name": "", "type": "text/plain"}},
    ),
    echo({"type": "image/png", "body": "00ff0d0a"}, body_file="${catalog}/dot.png"),
    echo({"type": "text/csv", "body": "6869"}, body_file=AWKWARD, headers={"content-type": "text/csv"}),
    echo(
        {
            "form": {"text": ["@a;type=b", "<c\r\nd"]},
            "files": [
                ["one", "dot.png", "image/png", "00ff0d0a"],
                ["many", AWKWARD, "text/plain", "6869"],
                ["many", "x;y.bin", "a/b", "6869"],
            ],
        },
        multipart={
            "text": ["@a;type=b", "<c\r\nd"],
            "left_out": None,
            "one": {"file": "${catalog}/dot.png"},
            "many": [{"file": AWKWARD}, {"file": "${tmp}/" + AWKWARD, "name": "x;y.bin", "type": "a/b"}],
        },
    ),
]
WRITE_A_LINK = ["${python}", "-c", "import os; os.symlink('${catalog}/../server.py', 'link')"]
WRITE_A_LARGE_FILE = ["${python}", "-c", f"open('large', 'wb').truncate({limits.UPLOAD_BYTES + 1})"]
SAVE_A_NAME = {"request": "GET /echo", "save": {"name": "'carol'"}}
# Each topic's calls, and the diagnostic that it must get. They run in one shared sandbox, in the order of their names.
TOPICS = {
    "copyable": (LOGINS + COOKIES + UPLOADS, None),
    "jars_start_empty": ([has_cookies("setup"), has_cookies(**{"as": "bob"})], None),
    "saved_role": ([SAVE_A_NAME, echo({"user": "carol"}, **{"as": "saved"})], None),
    "other_server": ([echo({"user": None}, request="POST http://localhost:PORT/echo", **{"as": "bob"})], None),
    "picture": ([{"request": "GET /picture", "expect": {"contains": "PNG"}}], None),
    "unset_role": ([echo({}, **{"as": "from_environment"})], "unset_variable"),
    "missing_file": ([upload("missing.txt")], "invalid_value"),
    "folder": ([{"files": {"a/b": ""}}, upload("a")], "invalid_value"),
    "link": ([{"run": WRITE_A_LINK}, upload("link")], "unsafe_path"),
    "variable": (
        [{"request": "GET /echo", "save": {"up": "'..'"}}, upload("${catalog}/${up}/server.py")],
        "unsafe_path",
    ),
    "large": ([{"run": WRITE_A_LARGE_FILE}, upload("large")], "limit_exceeded"),
}
STALE = {"status": 412, "contains": "No", "before": {"request": "PUT /document", "as": "stale"}}
CHANGES_THE_PICTURE = {"before": {"request": "POST /picture"}, "readback": {"request": "GET /picture"}}
REFUSALS = {
    "guard_kept": (STALE | {"after": {"request": "PUT /document", "as": "fresh"}}, None),
    "guard_dropped": (STALE | {"after": {"request": "PUT /document"}}, "guard_dropped"),
    "same_size": (CHANGES_THE_PICTURE | {"contains": "No", "retry": "never", "landed": "nothing"}, "landed_untrue"),
    "unsaved": (STALE | {"retry": "never", "landed": "nothing"}, "unset_variable"),
}


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    """The catalog's folder and the report of `verify --record`, with the server still running."""
    folder = write(tmp_path_factory.mktemp("logins"), {"server.py": SERVER, "catalog/dot.png": b"\0\xff\r\n"})
    port = free_port()
    executor = {
        "uses": "http",
        "url": f"http://127.0.0.1:{port}",
        "public_url": f"http://127.0.0.1:{port}",
        "basic_auth": f"ada:{PASSWORD}",
        "headers": {"Content-Type": "application/json"},
        "roles": ROLES,
        "cookies": True,
        "guards": ["If-Match"],
        "files": {AWKWARD: "hi"},
        "setup": {"request": "POST /cookies/setup", "expect": {"that": "length(json.seen) == `0`"}},
        "readback": {"request": "GET /echo", "as": "saved"},
    }
    files = {"catalog.yml": json.dumps({"executors": {"api": executor}})}
    for name, (calls, _) in TOPICS.items():
        files[f"topics/{name}.yml"] = json.dumps({"title": name, "calls": calls}).replace("PORT", str(port))
    for name, (keys, _) in REFUSALS.items():
        files[f"refusals/{name}.yml"] = json.dumps({"title": name, **keys})
    catalog = write(folder / "catalog", files)
    with serving(folder / "server.py", port, port=port):
        yield catalog, refusals("verify", "--record", "--catalog", catalog, "--format", "json").json


@pytest.mark.slow
@pytest.mark.parametrize("name", TOPICS | REFUSALS)
def test_verdict(verified, name):
    _, report = verified
    _, code = (TOPICS | REFUSALS)[name]
    errors = [found for found in report["diagnostics"] if found["file"].endswith(f"/{name}.yml")]
    if name in ("unset_role", "unsaved"):
        errors = [found for found in report["diagnostics"] if found["file"].endswith("catalog.yml")]
    assert {found["code"] for found in errors} == ({code} - {None}), errors
    (example,) = [example for example in report["examples"] if example["entry"].endswith(f".{name}")]
    assert example["outcome"] == ("failed" if code else "passed"), report["diagnostics"]


@pytest.fixture(scope="module")
def site(verified):
    catalog, _ = verified
    ran = refusals("export", "--catalog", catalog, "--no-verify", catalog.parent / "site")
    assert ran.status == 0, ran.err
    return catalog.parent / "site"


@pytest.mark.slow
def test_passwords_and_cookies_are_hidden(verified, site):
    catalog, report = verified
    files = [path for path in (*site.rglob("*"), *catalog.glob("replies/**/*")) if path.is_file()]
    everything = json.dumps(report) + "".join(path.read_text("utf-8", "replace") for path in files)
    assert [secret for secret in (PASSWORD, "the-password-of-bob", "value-of-the-cookie") if secret in everything] == []
    assert "Authorization: Basic base64(bob:${env.BOB_PASSWORD})" in everything


@pytest.mark.slow
def test_the_curl_lines_send_what_the_executor_sent(verified, site, tmp_path):
    need("curl")
    catalog, _ = verified
    write(tmp_path, {AWKWARD: "hi"})
    page = BeautifulSoup((site / "pages/topic/copyable/index.md").read_text("utf-8"), "html.parser")
    setup, *lines = [code.text for code in page.select("[data-rf=curl]")]
    calls = json.loads((site / "static/topic/copyable.json").read_text("utf-8"))["examples"][0]["calls"]
    env = {"catalog": str(catalog), "no_proxy": "*"}
    assert run("sh", "-c", setup, cwd=tmp_path, env=env).status == 0
    for line, call in zip(lines, calls, strict=True):
        # A reader puts the hidden token back.
        ran = run("sh", "-c", line, cwd=tmp_path, env=env | {"BEARER_TOKEN": "x"})
        assert json.loads(ran.out.rpartition("\n\n")[2]) == call["reply"]["json"], line


@pytest.mark.slow
def test_a_binary_reply_is_recorded_as_its_type_and_size(verified):
    catalog, _ = verified
    (recording,) = catalog.glob("replies/**/*picture*")
    text = recording.read_text()
    assert "[image/png, 6 bytes]" in text
    # The first release stored the whole body, and such a recording is still current.
    recording.write_text(text.replace('"[image/png, 6 bytes]"', json.dumps("\\x89PNG\0\\xff")))
    assert refusals("verify", "--strict", "--catalog", catalog, "picture", "--format", "json").codes == []
    recording.write_text(text.replace("6 bytes", "7 bytes"))
    assert refusals("verify", "--strict", "--catalog", catalog, "picture", "--format", "json").codes != []
    recording.write_text(text)


@pytest.mark.parametrize(
    ("body", "content_type", "shown"),
    [
        (b"\0", "", "[application/octet-stream, 1 byte]"),
        (b"\xff" * 2000, "Image/JPEG; q=1", "[image/jpeg, 2,000 bytes]"),
        (b"caf\xe9", "", None),
        (b"caf\xe9\0", "text/plain", None),
        (b"caf\xe9", "application/problem+json", None),
        (b"a\0b\0", "application/x-thing; charset=utf-16le", None),
        ("café \x1b[0m".encode(), "application/octet-stream", None),
        (b"", "image/png", None),
    ],
)
def test_what_counts_as_binary(body, content_type, shown):
    assert binary_replies.describe(body, content_type) == shown


@pytest.mark.parametrize(
    ("executor", "step", "code", "file"),
    [
        ("roles: {reader: {}}", "as: raeder", "invalid_value", "a.yml"),
        ("cookies: true", "as: reader", "invalid_value", "a.yml"),
        ("roles: {reader: {basic_auth: 'a:${key}'}}", "as: reader, save: {key: text}", "unknown_variable", "a.yml"),
        ("roles: {reader: {header: {}}}", "as: reader", "unknown_key", "catalog.yml"),
        ("basic_auth: ada", "note: a", "invalid_value", "catalog.yml"),
        ("cookies: true", "basic_auth: 'a:b', headers: {authorization: c}", "conflicting_keys", "a.yml"),
        ("cookies: true, headers: {Cookie: a=1}", "note: a", "conflicting_keys", "catalog.yml"),
        ("cookies: true", "body_file: ../a", "unsafe_path", "a.yml"),
        ("cookies: true", "body_file: /a", "unsafe_path", "a.yml"),
        ("cookies: true", "multipart: {a: {file: '${catalog}/../a'}}", "unsafe_path", "a.yml"),
        ("cookies: true", "multipart: {a: {file: '${catalog}/missing'}}", "invalid_value", "a.yml"),
        ("cookies: true", "multipart: {a: {file: '${typo}'}}", "unknown_variable", "a.yml"),
        ("cookies: true", "multipart: {a: {name: b}}", "missing_key", "a.yml"),
        ("cookies: true", "multipart: {a: b}, body_file: c", "conflicting_keys", "a.yml"),
    ],
)
def test_check_reports_a_mistake(tmp_path, executor, step, code, file):
    files = {
        "catalog.yml": f"executors:\n  api: {{uses: http, app: 'a:b', {executor}}}\n",
        "topics/a.yml": f"title: A\ncalls: {{request: POST /, {step}}}\n",
    }
    report = refusals("check", "--catalog", write(tmp_path, files), "--format", "json").json
    errors = [found for found in report["diagnostics"] if found["severity"] == "error"]
    assert [(found["code"], found["file"].rpartition("/")[2], found["line"]) for found in errors] == [(code, file, 2)]


@pytest.mark.slow
def test_a_role_replaces_a_login_in_the_url(verified, tmp_path):
    catalog, _ = verified
    url = json.loads((catalog / "catalog.yml").read_text())["executors"]["api"]["url"]
    executor = {"uses": "http", "url": url.replace("//", "//root:pw@"), "roles": ROLES}
    calls = [echo({"user": "root"}), *LOGINS[1:4]]
    files = {
        "catalog.yml": json.dumps({"executors": {"api": executor}}),
        "topics/a.yml": json.dumps({"title": "A", "calls": calls}),
    }
    ran = refusals("verify", "--catalog", write(tmp_path, files))
    assert ran.status == 0, ran.err
