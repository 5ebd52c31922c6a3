"""`refusals guide` and `refusals explain`, over a folder, a deployed site and MCP."""

import asyncio
import json
import re
import shlex
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

import refusals as library
from fixtures.sites import QuietFileHandler, http_server
from kit import ROOT, free_port, refusals, write
from refusals.catalog.loader import load_catalog

pytestmark = pytest.mark.slow


def ids(text):
    return re.findall(r"^# .*\n\n(?:> .*\n\n)?- Id: `(.*)`$", text, re.MULTILINE)


def test_the_command_prints_what_the_library_gives():
    catalog = library.load(ROOT / "catalog")
    words = ["stale_block", "task_not_here", "archival#consent", "archival#*", "refusal.task*"]
    for word in [*words, "http://127.0.0.1:8000/refusal/last_tab", "http://127.0.0.1:8000/topic/tasks/history.md"]:
        assert refusals("guide", word, cwd=ROOT).out == catalog.guide(word), word


def test_a_miss_goes_to_standard_error(acme_folder):
    ran = refusals("guide", "--catalog", acme_folder, "revew", "--", "-32001")
    assert (ran.status, ids(ran.out)) == (1, ["refusal.bad_params"])
    assert "error[unknown_entry]" in ran.err
    assert "refusal.review" in ran.err


def test_a_broken_entry_is_reported_and_is_not_called_missing(make_catalog):
    ran = refusals("guide", "a", "--catalog", make_catalog({"refusals/a.yml": "{title: A, skip: No tool., mesage: x}"}))
    assert (ran.status, re.findall(r"error\[(\w+)", ran.err)) == (1, ["unknown_key"])


def test_a_link_that_leads_nowhere_is_reported_and_is_not_printed(make_catalog):
    ran = refusals("guide", "a", "--catalog", make_catalog({"refusals/a.yml": "{title: A, skip: No., see: topic.b}"}))
    assert (ran.status, ran.out, re.findall(r"error\[(\w+)", ran.err)) == (1, "", ["dangling_link"])


def test_a_code_is_found_however_its_file_spells_it(make_catalog):
    files = {"refusals/a.yml": "{title: A, skip: No., code: café}"}
    files["refusals/b.yml"] = json.dumps({"title": "B", "skip": "No.", "code": "café"})
    assert ids(refusals("guide", "café", "--catalog", make_catalog(files)).out) == ["refusal.a", "refusal.b"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no_catalog"),
        (["--mcp", "x"], "leave out the ids"),
        (["--from", "http://127.0.0.1/", "--catalog", "c"], "not both"),
    ],
)
def test_wrong_usage(tmp_path, arguments, words):
    ran = refusals("guide", *arguments, cwd=tmp_path)
    assert ran.status == 2
    assert words in ran.err


def test_mcp_without_the_extra_says_how_to_get_it(acme_folder, monkeypatch):
    monkeypatch.delitem(sys.modules, "refusals.runtime.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "[mcp] extra" in refusals("guide", "--mcp", "--catalog", acme_folder).err


def test_explain_needs_no_catalog(tmp_path):
    assert ids(refusals("explain", "unknown_key", cwd=tmp_path).out) == ["refusal.unknown_key"]
    assert ids(refusals("explain", "error[unknown_key]:", cwd=tmp_path).out) == ["refusal.unknown_key"]
    assert "`refusal.wrong_code`" in refusals("explain", cwd=tmp_path).out
    miss = refusals("explain", "unknwon_key", cwd=tmp_path)
    assert miss.status == 1
    assert "refusal.unknown_key" in miss.err


@pytest.fixture(scope="module")
def host(tmp_path_factory, acme_folder):
    """The folder and the address of a server that has the built site under /preview/, away from its base_url."""
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    project = tmp_path_factory.mktemp("project")
    plugin = {"refusals": {"catalog": str(acme_folder), "verify": False}}
    config = {"site_name": "Acme", "site_dir": "public/preview", "plugins": [plugin]}
    write(project, {"mkdocs.yml": json.dumps(config), "docs/index.md": "# Acme\n"})
    build(load_config(str(project / "mkdocs.yml")))
    with http_server(QuietFileHandler, directory=project / "public") as url:
        yield project / "public", url


def test_from_prints_the_markdown_version(host, tmp_path):
    folder, url = host
    for address in ("/preview", "/preview/", "/preview/catalog.json"):
        ran = refusals("guide", "--from", url + address, "stale_etag", cwd=tmp_path)
        assert ran.out == (folder / "preview/refusal/stale_etag.md").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent", "old_etag", "locked"],
        ["https://acme.example/problems#review", "https://acme.example/docs/topic/editing/guards.md"],
        ["manual", "manual#retention", "revew"],
        ["--ask", "When do we destroy a tape?"],
        ["--ask", "who may open the vault"],
        ["--ask", "was my document deleted?"],
    ],
)
def test_a_site_answers_as_its_folder_does(host, acme_folder, arguments):
    there = refusals("guide", "--from", host[1] + "/preview", *arguments)
    here = refusals("guide", "--catalog", acme_folder, *arguments)
    assert ids(here.out)
    assert (there.status, ids(there.out), there.err) == (here.status, ids(here.out), here.err)
    assert re.findall(r"^- `.*|.*renamed.*", there.out, re.M) == re.findall(r"^- `.*|.*renamed.*", here.out, re.M)


@pytest.mark.parametrize(
    "arguments",
    [["manual"], *(["--ask", ask] for ask in ("deleted document 412", "held for review", "lock", "tapes", "archives"))],
)
def test_a_site_gives_the_same_passages_and_outlines_as_its_folder(host, acme_folder, arguments):
    here = refusals("guide", "--catalog", acme_folder, *arguments)
    assert here.status == 0
    assert refusals("guide", "--from", host[1] + "/preview", *arguments).out == here.out


@pytest.mark.parametrize(("text", "words"), [(None, "answered 404"), ("<html>", "is not"), ('{"fix": 1}', "is not")])
def test_a_question_needs_the_json_of_each_entry(host, tmp_path, text, words):
    copy = shutil.copytree(host[0] / "preview", host[0] / tmp_path.name)
    (copy / "refusal/gone.json").unlink()
    if text:
        (copy / "refusal/gone.json").write_text(text)
    ran = refusals("guide", "--from", f"{host[1]}/{copy.name}", "--ask", "vault")
    assert (ran.status, ran.out) == (1, "")
    assert f"refusal/gone.json {words}" in ran.err


def test_a_site_with_windows_line_endings_reads_the_same(host, tmp_path):
    folder, url = host
    markdown = (folder / "preview/refusal/gone.md").read_bytes()
    copy = write(folder / tmp_path.name, {"refusal/gone.md": markdown.replace(b"\n", b"\r\n")})
    shutil.copy(folder / "preview/catalog.json", copy)
    assert refusals("guide", "--from", f"{url}/{copy.name}", "gone").out == markdown.decode()


def test_a_site_lists_what_its_folder_does(host, acme):
    assert refusals("guide", "--from", host[1] + "/preview").out == acme.guide()


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        ({"catalog.json": None}, "site_unreachable", "catalog.json answered 404"),
        ({"catalog.json": "<!doctype html>"}, "site_unreachable", "is not a published catalog"),
        ({"catalog.json": '{"format_version": 1}'}, "site_unreachable", "is not a published catalog"),
        ({"catalog.json": '{"format_version": 2}'}, "newer_format", "upgrade"),
        ({"refusal/gone.md": "<!doctype html>"}, "site_unreachable", "gone.md is not an entry's text"),
    ],
)
def test_a_site_that_is_not_ours(host, tmp_path, files, code, words):
    folder = host[0] / tmp_path.name
    shutil.copy(host[0] / "preview/catalog.json", write(folder, {"refusal/gone.md": ""}))
    for name, text in files.items():
        if text:
            (folder / name).write_text(text)
        else:
            (folder / name).unlink()
    ran = refusals("guide", "--from", f"{host[1]}/{tmp_path.name}".replace("//", "//me:hunter2@"), "gone")
    assert (ran.status, ran.out) == (1, "")
    assert f"error[{code}]" in ran.err
    assert words in ran.err
    assert "hunter2" not in ran.err


def test_a_site_that_is_down_or_is_no_url():
    for url in (f"http://127.0.0.1:{free_port()}", "catalog", "http://[", ""):
        ran = refusals("guide", "--from", url)
        assert ran.status == 1
        assert "error[site_unreachable]" in ran.err


def test_mcp_serves_the_tool_and_resources_as_the_manual_configures_it():
    manual = (ROOT / "site_src/manual/agents.md").read_text()
    configured = json.loads(re.search(r'^\{"mcpServers".*', manual, re.MULTILINE)[0])["mcpServers"]["guide"]
    catalog = library.load(ROOT / "catalog")

    async def session():
        async with Client(StdioServerParameters(**configured, cwd=ROOT)) as client:
            listed = {str(resource.uri): resource.name for resource in (await client.list_resources()).resources}
            for uri in re.findall(r"`(guide://.*?)`", manual):
                assert (await client.read_resource(uri)).contents[0].text == catalog.guide(listed[uri])
            return listed, await client.call_tool("guide", {"ids": ["last_tab"]})

    listed, result = asyncio.run(session())
    assert set(load_catalog(ROOT / "catalog")[0].entries) < set(listed.values())
    assert result.content[0].text == catalog.guide("last_tab")


def test_the_commands_in_the_manual(host):
    commands = re.findall(r"^refusals (.*)", (ROOT / "site_src/manual/agents.md").read_text(), re.MULTILINE)
    assert len(commands) == 6
    for command in commands:
        command = command.replace("https://docs.example.org/ vendor_unknown", f"{host[1]}/preview/ stale_etag")
        ran = refusals(*shlex.split(command), cwd=ROOT)
        assert (ran.status, ran.out[:2]) == (0, "# "), command


def test_letter_case_counts_only_where_something_matches_as_written(make_catalog):
    codes = {"one": "TS2322", "two": "TS2322", "upper": "ENOENT", "lower": "enoent"}
    files = {f"refusals/{name}.yml": f"title: T\ncode: {code}\nskip: No tool.\n" for name, code in codes.items()}
    files["refusals/one.yml"] += "why: Also written ts2322.\naliases: [first]"
    folder = make_catalog(files | {"topics/editing.md": "---\ntitle: T\n---\n## Guards\n\nKeep them."})

    def found(word):
        return ids(refusals("guide", "--catalog", folder, word).out)

    assert found("ts2322") == ["refusal.one", "refusal.two"]
    assert (found("enoent"), found("Enoent")) == (["refusal.lower"], ["refusal.lower", "refusal.upper"])
    assert (found("Refusal.FIRST"), found("Editing#Guards")) == (["refusal.one"], ["topic.editing#guards"])
    assert found("ts9999") == []
