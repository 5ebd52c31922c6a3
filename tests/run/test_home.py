"""A sandbox has its own home folder, and a `${tmp}` that needs no quotes."""

import json
import os
import sys

import pytest

from kit import need, refusals, run, topics, verify_target, write
from refusals.executors.worker_pool import CAN_FORK

pytestmark = pytest.mark.slow

# Fails if the home has the login of the author, or that of another example.
LOG_IN = """
    import os, pathlib
    def log_in():
        config = pathlib.Path(os.environ["XDG_CONFIG_HOME"])
        config.mkdir(exist_ok=True)
        for folder in (pathlib.Path.home(), config):
            (folder / "login").open("x").close()
        return os.path.expanduser("~/login")
"""
PROGRAMS = {
    "tool.py": LOG_IN,
    "web.py": """
        import sys, tool, wsgiref.simple_server
        def app(environ, start_response):
            start_response("200 OK", [])
            return [tool.log_in().encode()]
        if __name__ == "__main__":
            wsgiref.simple_server.make_server("127.0.0.1", int(sys.argv[1]), app).serve_forever()
    """,
    "agent.py": """
        import tool
        from mcp.server import MCPServer
        server = MCPServer("logins")
        server.tool()(tool.log_in)
        if __name__ == "__main__":
            server.run()
    """,
}
COMMAND = "{run: [\"${python}\", -c, 'import tool; print(tool.log_in())']}"
WEB_SERVER = "start: '${python} ${catalog}/web.py ${port}'"


@pytest.fixture(autouse=True)
def real_home(tmp_path, monkeypatch):
    """The author's home, with a login, a git identity and an XDG folder."""
    files = {"login": "mine", "settings/login": "mine", ".gitconfig": "[user]\nname = Me\nemail = me@example.org\n"}
    home = write(tmp_path / "author", files)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "settings"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    return home


def verify(folder, *options):
    ran = refusals("verify", "--catalog", folder, "--strict", "--jobs", "1", *options)
    assert ran.status == 0, ran.out + ran.err


def shell_catalog(make_catalog, script, keys=""):
    step = json.dumps({"run": ["sh", "-ec", script]})
    return make_catalog({"catalog.yml": f"executors: {{sh: {{uses: cli, {keys}}}}}", **topics(step, 1)})


def recording(folder, name="t0"):
    return (folder / f"replies/topic/{name}.json").read_text()


@pytest.mark.parametrize(
    ("keys", "step"),
    [
        ("uses: cli, cwd: .", COMMAND),
        ("uses: python, target: tool", "{tool: log_in}"),
        ("uses: http, app: 'web:app'", "{request: GET /}"),
        (f"uses: http, {WEB_SERVER}, url: 'http://127.0.0.1:${{port}}'", "{request: GET /}"),
        ("uses: mcp, app: 'agent:server'", "{tool: log_in}"),
        ("uses: mcp, command: '${python} ${catalog}/agent.py'", "{tool: log_in}"),
    ],
    ids=["cli", "python", "http app", "start", "mcp app", "mcp command"],
)
def test_each_example_has_a_new_home_that_is_recorded_as_a_tilde(make_catalog, real_home, keys, step):
    folder = make_catalog({"catalog.yml": f"executors: {{it: {{{keys}}}}}", **PROGRAMS, **topics(step, 2)})
    verify(folder, "--record")
    assert (real_home / "login").read_text() == (real_home / "settings/login").read_text() == "mine"
    assert '"~/login' in recording(folder, "t1").replace('\\"', '"')


@pytest.mark.parametrize(("env", "login"), [("{}", "mine"), ("{HOME: '${env.HOME}'}", "new\n")])
def test_a_service_shares_the_tools_home_unless_it_asks_for_the_real_one(make_catalog, real_home, env, login):
    service = f"{{setup: \"sh -c 'echo new > ~/login'\", start: sleep 60, env: {env}}}"
    script = "test -e ~/login" if login == "mine" else "test ! -e ~/login"
    verify(shell_catalog(make_catalog, script, f"services: [{service}]"))
    assert (real_home / "login").read_text() == login


def test_git_has_an_identity_that_an_example_can_change(make_catalog, real_home):
    need("git")
    commit = "git commit -q --allow-empty -m x"
    script = f"git init -q; {commit}; git config --global user.name Ada; {commit}; git log --format=%an | xargs"
    folder = shell_catalog(make_catalog, script)
    verify(folder, "--record")
    assert "Ada Example" in recording(folder)
    assert "Ada" not in (real_home / ".gitconfig").read_text()


def test_the_real_home_comes_back_with_its_settings_and_its_git_identity(make_catalog):
    need("git")
    script = 'test -e ~/login; test -e "$XDG_CONFIG_HOME/login"; test "$(git config user.name)" = Me'
    verify(shell_catalog(make_catalog, script, "env: {HOME: '${env.HOME}'}"))


def test_the_xdg_folders_follow_a_home_that_the_author_chooses(make_catalog):
    script = 'test "$XDG_CONFIG_HOME" = ${tmp}/.config; test -z "$(ls -A)"'
    verify(shell_catalog(make_catalog, script, "env: {HOME: '${tmp}'}"))


def test_caches_and_toolchains_keep_their_places(make_catalog, monkeypatch):
    for name in ("RUSTUP_HOME", "XDG_CACHE_HOME", "npm_config_cache"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NPM_CONFIG_CACHE", "/elsewhere")
    script = 'test "$RUSTUP_HOME $XDG_CACHE_HOME $npm_config_cache" = "${env.HOME}/.rustup ${env.HOME}/.cache "'
    verify(shell_catalog(make_catalog, script))


def with_library(make_catalog, tmp_path, library, tool, files):
    site = write(tmp_path / "site-packages", {"library.py": "import os, pathlib\nloaded_by = os.getpid()\n" + library})
    files = {"tool.py": "import library, os, pathlib\n" + tool, **files}
    return verify_target(make_catalog, files, f", env: {{PYTHONPATH: {site}}}, preload: library")


@pytest.mark.skipif(not CAN_FORK, reason="needs fork")
def test_a_preloaded_library_that_remembers_the_home_uses_each_examples_own(make_catalog, tmp_path):
    tool = """def log_in():
        library.login.open("x").close()
        assert (pathlib.Path.home() / "login").exists()
        return [str(library.login), library.loaded_by != os.getpid()]
    """
    library = "login = pathlib.Path.home() / 'login'"
    report = with_library(make_catalog, tmp_path, library, tool, topics("{tool: log_in}", 3))
    assert report["summary"]["passed"] == 3
    verify(tmp_path / "catalog", "--record")
    assert json.loads(recording(tmp_path / "catalog", "t2"))["examples"][0]["replies"][0]["json"] == ["~/login", True]


def test_asking_for_the_real_home_keeps_a_recording_current(make_catalog):
    verify(shell_catalog(make_catalog, "true"), "--record")
    folder = shell_catalog(make_catalog, "true", "env: {HOME: '${env.HOME}'}")
    assert "recording_stale" not in refusals("check", "--catalog", folder, "--format", "json").codes


def test_a_recording_whose_digest_has_the_home_in_it_stays_current(make_catalog):
    folder = shell_catalog(make_catalog, "true", "env: {HOME: '${tmp}'}")
    verify(folder, "--record")
    stored = json.loads(recording(folder))
    stored["examples"][0]["digest"] = "26e27ee2f929c790"
    write(folder, {"replies/topic/t0.json": json.dumps(stored)})
    assert "recording_stale" not in refusals("check", "--catalog", folder, "--format", "json").codes
    shell_catalog(make_catalog, "true", "env: {HOME: '${tmp}', MODE: test}")
    assert "recording_stale" in refusals("check", "--catalog", folder, "--format", "json").codes


@pytest.mark.parametrize("name", ["my files", "a;b", "it's", "$x", "(1)*", "link"])
def test_tmp_needs_no_quotes_whatever_tmpdir_is(make_catalog, tmp_path, name):
    temporary = tmp_path / name
    if name == "link":
        (tmp_path / "my files").mkdir()
        os.symlink(tmp_path / "my files", temporary)
    else:
        temporary.mkdir()
    folder = shell_catalog(make_catalog, "! pwd -P | grep '[^A-Za-z0-9_./-]'")
    ran = run(sys.executable, "-m", "refusals", "verify", "--catalog", folder, env={"TMPDIR": str(temporary)})
    assert ran.status == 0, ran.out + ran.err


@pytest.mark.slow
def test_npm_reads_the_authors_settings_and_cannot_change_them(make_catalog, tmp_path, monkeypatch):
    need("npm")
    settings = tmp_path / "npmrc"
    settings.write_text("init-author-name=Ada\n")
    monkeypatch.setenv("npm_config_userconfig", str(settings))
    steps = "[{run: npm config get init-author-name, expect: {contains: Ada}}, npm config set init-author-name=Bob]"
    ran = refusals("verify", "--catalog", make_catalog({"topics/a.yml": f"title: T\ncalls: {steps}"}))
    assert (ran.status, settings.read_text()) == (0, "init-author-name=Ada\n"), ran.out
