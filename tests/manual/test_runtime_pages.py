import asyncio
import json

from markdown_it import MarkdownIt
from mcp import Client
from starlette.testclient import TestClient

from kit import ROOT, write


def blocks(page):
    tokens = MarkdownIt().parse((ROOT / page).read_text())
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def run_python(page):
    names = {"__name__": "manual"}
    exec("\n".join(text for info, text in blocks(page) if info == "python"), names)
    return names


def test_the_runtime_page(tmp_path, monkeypatch, capsys):
    page = "site_src/manual/runtime.md"
    titled = {info.split('"')[1]: text for info, text in blocks(page) if "title=" in info}
    monkeypatch.chdir(write(tmp_path, {name: text for name, text in titled.items() if name.startswith("catalog/")}))
    names = run_python(page)
    assert capsys.readouterr().out == titled["Output"]
    assert names["problem"] == json.loads(titled["problem"])
    assert TestClient(names["app"]).put("/docs/d1?etag=v7").json() == names["problem"]

    async def call():
        async with Client(names["server"]) as client:
            return await client.call_tool("rename", {"id": "d1", "etag": "v7"})

    assert asyncio.run(call()).content[0].text + "\n" == titled["Output"]


def test_the_guide_page(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert run_python("site_src/manual/guide.md")["catalog"].guide().startswith("# Backoffice")
