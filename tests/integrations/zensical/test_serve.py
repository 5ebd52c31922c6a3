"""Runs a real `refusals zensical serve`, and edits the project under it."""

import json
import os

import httpx
import pytest
from playwright.sync_api import expect

from fixtures.sites import SMALL, TOOL
from kit import free_port, refusals, serving, wait_for, write

pytestmark = pytest.mark.slow


def test_serve_shows_each_edit_and_each_error_and_stops_cleanly(project, visit, tmp_path):
    folder = project(tmp_path / "project", {"docs/draft.md": "# Not yet"}, draft_docs="draft.md")
    assert refusals("verify", "--record", cwd=folder).status == 0
    config = (folder / "mkdocs.yml").read_text()
    port = free_port()
    url = f"http://127.0.0.1:{port}/docs/"
    temporary = tmp_path / "temporary"
    temporary.mkdir()

    def text(path):
        return httpx.get(url + path, trust_env=False, timeout=60).text

    def is_verified():
        return json.loads(text("refusal/stale.json")) == verified

    arguments = ["-m", "refusals", "zensical", "serve", "-a", f"127.0.0.1:{port}"]
    with serving(*arguments, port=port, cwd=folder, env=os.environ | {"TMPDIR": str(temporary)}) as server:
        verified = json.loads(text("refusal/stale.json"))
        assert "Not yet" in text("draft/")
        assert "refusals-suggest" in text("refusal/stael/")
        assert "cannot serve at" in refusals(*arguments[2:], cwd=folder).err

        page = visit(f"{url}start/")
        write(folder, {"docs/start.md": SMALL["docs/start.md"] + "\nAn addition.\n"})
        expect(page.get_by_text("An addition.")).to_be_visible(timeout=60_000)
        page.close()
        assert "An addition." in text("start.md")

        write(
            folder,
            {"catalog/echo_tool.py": TOOL.replace("if code:", "if False:"), "catalog/refusals/c.yml": "title: ["},
        )
        wait_for(lambda: "error[yaml_syntax]" in text("refusal/c/"), "the entry that does not load")
        (folder / "catalog/refusals/c.yml").unlink()
        wait_for(lambda: "error[before_succeeded]" in text("refusal/stale/"), "the edited tool")
        assert not is_verified()

        write(folder, {"mkdocs.yml": "site_name: ["})
        wait_for(lambda: "The site cannot be built" in text("refusal/stale/"), "the broken config")
        assert "The site cannot be built" in text("refusal/stale.json")
        write(folder, {"catalog/echo_tool.py": TOOL, "mkdocs.yml": config})
        wait_for(lambda: "Someone edited" in text("refusal/stale.json") and is_verified(), "the repairs")

        server.terminate()
        assert server.wait(30) == 0
    assert list(temporary.glob("refusals-s*")) == []
    assert not (folder / "site").exists()
