"""A proxy setting, an ASCII locale or a folder that cannot be used gives a diagnostic at worst."""

import functools
import os
import shlex
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kit import CLI_CATALOG, refusals, run, write
from refusals.model.diagnostics import Problem
from refusals.render.guide.site_fetch import SiteFetcher

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
ENTRY = "title: No file\ncontains: No such file\nbefore: cat a\nafter: ls\n"
# Nothing is sent there: each test sets a proxy on a closed local port.
REMOTE = "https://api.example/"
BAD_SETTINGS = [
    ("ALL_PROXY", "socks4://127.0.0.1:{port}"),
    ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:{port}:hunter2"),
    ("SSL_CERT_FILE", "/no/such/file.pem"),
    ("SSL_CERT_FILE", __file__),
]


@pytest.fixture
def set_variable(monkeypatch):
    """Sends all traffic to a closed port, and then sets one variable, whose value may name that `{port}`."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        for name in list(os.environ):
            if name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{port}")
        yield lambda name, value: monkeypatch.setenv(name, value.format(port=port))


@pytest.mark.parametrize(("name", "value"), BAD_SETTINGS)
def test_site_commands_name_the_bad_setting(set_variable, make_catalog, name, value):
    set_variable(name, value)
    folder = make_catalog({"refusals/a.yml": ENTRY})
    for ran in (refusals("guide", "--from", REMOTE), refusals("check", "--catalog", folder, "--site", REMOTE)):
        assert ran.status == 1
        assert name in ran.out + ran.err
        assert "hunter2" not in ran.out + ran.err


@pytest.mark.slow
@pytest.mark.parametrize(("name", "value"), BAD_SETTINGS[1:2])
def test_executors_name_the_bad_setting(set_variable, make_catalog, name, value):
    set_variable(name, value)
    files = {
        "catalog.yml": f"executors: {{a: {{uses: http, url: '{REMOTE}'}}, b: {{uses: mcp, url: '{REMOTE}'}}}}",
        "topics/a.yml": "title: T\nexecutor: a\ncalls: {request: GET /}",
        "topics/b.yml": "title: T\nexecutor: b\ncalls: {tool: t}",
    }
    ran = run(sys.executable, "-m", "refusals", "verify", "--catalog", make_catalog(files), "--format", "json")
    assert [name in found["message"] for found in ran.json["diagnostics"]] == [True, True]
    assert "hunter2" not in ran.out


class _Preview(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("Location", REMOTE)
        self.end_headers()
        self.wfile.write(b"here")


@pytest.mark.parametrize(("name", "value"), BAD_SETTINGS)
def test_a_local_site_needs_no_setting_until_it_redirects(set_variable, name, value):
    set_variable(name, value)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Preview) as server:
        threading.Thread(target=functools.partial(server.serve_forever, 0.01), daemon=True).start()
        with SiteFetcher(f"http://127.0.0.1:{server.server_port}/") as fetcher:
            assert fetcher.text(fetcher.root) == "here"
            with pytest.raises(Problem, match=name):
                fetcher.text(fetcher.root + "away")
        server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "entry_file", "more_keys", "variables"),
    [
        ("verify", "répertoire/refusals/a.yml", "", {}),
        ("verify", "catalog/refusals/a.yml", "", {"MY_TOKEN": "très-secret-1234"}),
        ("verify", "catalog/refusals/a.yml", "files: {café.txt: x}", {}),
        ("verify", "catalog/refusals/a.yml", "setup: echo café", {}),
        ("export out --no-verify", "catalog/refusals/thé/a.yml", "", {}),
    ],
)
def test_an_ascii_locale_says_how_to_get_utf8(tmp_path, command, entry_file, more_keys, variables):
    folder = entry_file.partition("/")[0]
    write(tmp_path, {f"{folder}/catalog.yml": CLI_CATALOG, entry_file: ENTRY + more_keys})
    argv = (sys.executable, "-m", "refusals", *command.split(), "--catalog", folder)
    ran = run(*argv, cwd=tmp_path, env=ASCII | variables)
    assert ran.status == 1
    assert (ran.out + ran.err).count("PYTHONUTF8=1") == 1
    assert "Traceback" not in ran.err
    assert run(*argv, cwd=tmp_path, env=ASCII | variables | {"PYTHONUTF8": "1"}).status == 0


@pytest.mark.slow
def test_an_ascii_locale_is_enough_for_ascii_commands(make_catalog):
    folder = make_catalog({"refusals/a.yml": ENTRY + "why: Le café est fermé."})
    assert run(sys.executable, "-m", "refusals", "verify", "--record", "--catalog", folder, env=ASCII).status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "check",
        "verify --format junit",
        "guide a",
        "explain unknown_key",
        "diff --all",
        "diff thé",
        "coverage --command 'echo é'",
        "generate python --output é.py",
        "export thé",
        "import thé.csv",
        "new b --before 'cat b' --after ls",
        "probe",
        "init thé",
    ],
)
def test_no_command_crashes_in_an_ascii_locale(tmp_path, command):
    files = {"catalog/refusals/größe/a.yml": ENTRY + "why: Le thé 茶.", "thé.csv": "code,title\nno_tea,Thé"}
    write(tmp_path, files | {"catalog/catalog.yml": CLI_CATALOG + "title: Café"})
    ran = run(sys.executable, "-m", "refusals", *shlex.split(command), cwd=tmp_path, env=ASCII)
    assert "Traceback" not in ran.err


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name.")
def test_a_folder_whose_name_is_not_utf8(make_catalog):
    ran = refusals("check", "--catalog", make_catalog({"refusals/\udcff/a.yml": ENTRY}), "--format", "json")
    assert (ran.status, ran.codes) == (1, ["bad_encoding"])


@pytest.mark.slow
def test_output_is_utf8_in_any_locale(make_catalog):
    folder = make_catalog({"refusals/a.yml": ENTRY + "why: Le thé 茶."})
    ran = run(sys.executable, "-m", "refusals", "guide", "a", "--catalog", folder, env={"PYTHONIOENCODING": "cp1252"})
    assert "Le thé 茶." in ran.out


@pytest.mark.parametrize(
    "command",
    ["explain", "export out --site-url", "export out --edit-url", "check --site", "import codes.csv --code-at"],
)
def test_an_argument_that_is_not_utf8_is_wrong_usage(tmp_path, command):
    ran = refusals(*command.split(), "http://127.0.0.1:1/\udcff", cwd=tmp_path)
    assert (ran.status, "not valid UTF-8" in ran.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('ulimit -f 0; "$@" verify', "cannot write temporary files"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" check', "the working folder no longer exists"),
        ('"$@" check --catalog "$(printf %0300d 0)/x"', "error["),
        ('"$@" guide 1< catalog/catalog.yml', "cannot write the output"),
    ],
)
def test_a_folder_or_an_output_that_cannot_be_used(tmp_path, script, words):
    write(tmp_path / "catalog", {"catalog.yml": CLI_CATALOG, "refusals/a.yml": ENTRY})
    ran = run("sh", "-c", script, "sh", sys.executable, "-m", "refusals", cwd=tmp_path)
    assert ran.status in (1, 2)
    assert words in ran.err
    assert "Traceback" not in ran.err
    assert "Exception ignored" not in ran.err
