"""Runs a real `mkdocs serve`, and edits the catalog under it."""

import os
import shutil

import httpx
import pytest
from playwright.sync_api import expect

from fixtures.sites import SETTINGS
from kit import free_port, refusals, serving, wait_for, write

pytestmark = pytest.mark.slow

LOGGING_TOOL = """
import os

class No(Exception):
    pass

def say(name, refuse=False):
    if refuse:
        with open(os.environ["CALL_LOG"], "a") as log:
            log.write(name)
        raise No("Not so.")
"""


def entry(name, title, refuse="true"):
    calls = f"before: {{tool: say, args: {{name: {name}, refuse: {refuse}}}}}\nafter: {{tool: say, args: [{name}]}}"
    return {f"catalog/refusals/{name}.yml": f"title: {title}\nmessage: Not so.\n{calls}\n"}


def test_serve_watches_the_catalog_reruns_what_changed_and_stays_up(project, tmp_path):
    log = tmp_path / "calls.log"
    port = free_port()
    executor = f"{{uses: python, target: echo_tool, refuses_with: [echo_tool.No], env: {{CALL_LOG: {log}}}}}"
    files = entry("a", "First") | entry("b", "Second") | {"catalog/refusals/c.yml": "title: [unclosed\n"}
    files |= {"catalog/catalog.yml": f"executors: {{x: {executor}}}", "catalog/echo_tool.py": LOGGING_TOOL}
    project(
        tmp_path, files | {"catalog/refusals/stale.yml": "title: S\nskip: Not here.\n"}, strict=True, theme="mkdocs"
    )
    arguments = ["-m", "mkdocs", "serve", "--livereload", "-a", f"127.0.0.1:{port}"]

    def page(name):
        # As a type URI, with no slash at its end.
        return httpx.get(
            f"http://127.0.0.1:{port}/docs/refusal/{name}", follow_redirects=True, trust_env=False, timeout=60
        ).text

    env = os.environ | {"TMPDIR": str(tmp_path)}
    with open(tmp_path / "log", "w") as stderr, serving(*arguments, port=port, cwd=tmp_path, env=env, stderr=stderr):
        assert "run against" in page("a")
        assert (tmp_path / "log").read_text().count("error[yaml_syntax]") == 1
        assert "error[yaml_syntax]" in page("c")
        assert sorted(log.read_text()) == ["a", "b"]

        write(tmp_path, entry("a", "Renamed"))
        wait_for(lambda: "Renamed" in page("a"), "the edit")
        assert log.read_text()[2:] == "a"

        write(tmp_path, entry("b", "Second", refuse="false") | entry("c", "Repaired"))
        wait_for(lambda: "An example failed" in page("b") and "Repaired" in page("c"), "the failing example")
        assert "run against" not in page("b")


def test_serve_verifies_recorded_examples_again_when_the_tool_changes(tmp_path):
    port = free_port()
    files = {
        "mkdocs.yml": "site_name: S\nplugins: [refusals]",
        "docs/index.md": "# Home",
        "src/greeter.py": "def greet(): return 'hello'",
        "data/a.txt": "hello",
        "catalog/catalog.yml": """
            executors:
              py: {uses: python, target: greeter}
              sh: {uses: cli, cwd: .., sources: ../data/*.txt}
        """,
        "catalog/topics/py.yml": "title: P\nexecutor: py\ncalls: {tool: greet, expect: {json: hello}}",
        "catalog/topics/sh.yml": "title: S\nexecutor: sh\ncalls: {run: ls data, expect: {lacks: b.txt}}",
    }
    write(tmp_path, files)
    assert refusals("verify", "--record", cwd=tmp_path).status == 0
    arguments = ["-m", "mkdocs", "serve", "--livereload", "-a", f"127.0.0.1:{port}"]

    def failing():
        with httpx.Client(base_url=f"http://127.0.0.1:{port}/topic/", trust_env=False, timeout=60) as client:
            return [name for name in ("py", "sh") if "An example failed" in client.get(f"{name}/").text]

    with serving(*arguments, port=port, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}):
        assert failing() == []
        write(tmp_path, {"src/greeter.py": "def greet(): return 'HELLO'"})
        wait_for(lambda: failing() == ["py"], "the edited module")
        write(tmp_path, {"src/greeter.py": files["src/greeter.py"], "data/b.txt": ""})
        wait_for(lambda: failing() == ["sh"], "the repaired module and the new file")


def test_serve_follows_a_catalog_that_goes_and_comes_back_with_its_old_times(tmp_path):
    port = free_port()
    files = {
        "mkdocs.yml": "site_name: S\nplugins: [refusals]",
        "docs/index.md": "# Home",
        "catalog/catalog.yml": "executors: {sh: {uses: cli}}",
        "catalog/tool.sh": "echo hello",
        "catalog/topics/t.yml": "title: T\ncalls: {run: 'sh ${catalog}/tool.sh', expect: {contains: hello}}",
    }
    write(tmp_path, files)
    assert refusals("verify", "--record", cwd=tmp_path).status == 0
    catalog = tmp_path / "catalog"
    branch = shutil.copytree(catalog, tmp_path / "branch")
    write(branch, {"tool.sh": "echo HELLO"})
    shutil.copystat(catalog / "tool.sh", branch / "tool.sh")
    arguments = ["-m", "mkdocs", "serve", "--livereload", "-a", f"127.0.0.1:{port}"]

    def outcome():
        reply = httpx.get(f"http://127.0.0.1:{port}/topic/t.json", trust_env=False, timeout=60)
        return reply.json()["verification"]["outcome"] if reply.is_success else None

    log = tmp_path / "log"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with open(log, "w") as stderr, serving(*arguments, port=port, cwd=tmp_path, env=env, stderr=stderr):
        assert outcome() == "passed"
        catalog.rename(tmp_path / "main")
        wait_for(lambda: outcome() is None, "the catalog to go")
        branch.rename(catalog)
        wait_for(lambda: outcome() == "failed", "the other branch")
        write(catalog, {"tool.sh": "echo hello"})
        wait_for(lambda: outcome() == "passed", "the repaired script")

        # With no docs, the build fails before it comes to the catalog.
        (tmp_path / "docs").rename(tmp_path / "old_docs")
        shutil.rmtree(catalog)
        wait_for(lambda: "error happened during the rebuild" in log.read_text(), "the build to fail")
        write(tmp_path, files | {"catalog/tool.sh": "echo HELLO"})
        wait_for(lambda: outcome() == "failed", "the whole project to come back")


def test_serve_shows_errors_in_the_browser_until_they_are_fixed(project, tmp_path, visit):
    port = free_port()
    settings = SETTINGS.replace("json.code}", "json.code, env: {API_TOKEN: sesame-4711-sesame}}")
    failing = """
        title: Wrong
        message: Other words.
        before: {tool: say, args: {code: wrong, message: <img src=x> sesame-4711-sesame}}
        after: {tool: say}
    """
    files = {"catalog/catalog.yml": settings, "catalog/refusals/wrong.yml": failing}
    project(tmp_path, files, draft_docs="refusal/over_quota.md")
    # A dirty build is the harder case: it leaves the pages whose source has not changed.
    arguments = ["-m", "mkdocs", "serve", "--livereload", "--dirty", "-a", f"127.0.0.1:{port}"]
    patiently = {"timeout": 60_000}

    with serving(*arguments, port=port, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}):
        root = f"http://127.0.0.1:{port}/docs/"
        page = visit(f"{root}refusal/over_quota/")
        notice = page.locator(".rf-errors")
        expect(page.locator(".mkdocs-draft-marker")).to_have_count(1)
        notice.get_by_role("link", name="refusal/wrong").click()
        expect(notice).to_be_in_viewport()
        for words in ("catalog/refusals/wrong.yml:2", "fix:", "<img src=x>"):
            expect(notice).to_contain_text(words)
        assert "sesame-4711" not in page.content()

        write(tmp_path, {"catalog/catalog.yml": settings + "format_version: 999\n"})
        expect(notice).to_contain_text("error[newer_format]", **patiently)
        expect(page.locator("h1")).to_have_text("This entry cannot be shown")
        for path in ("nowhere/", "start/"):
            page.goto(root + path)
            expect(notice).to_contain_text("catalog/catalog.yml:")

        (tmp_path / "catalog/refusals/wrong.yml").unlink()
        write(tmp_path, {"catalog/catalog.yml": settings})
        expect(notice).to_have_count(0, **patiently)
        expect(page.locator("h1")).to_have_text("Start")


def test_a_built_site_has_nothing_of_the_notice(small):
    assert [path for path in small.files() if b"rf-errors" in (small.folder / path).read_bytes()] == []
