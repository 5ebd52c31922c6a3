"""The Python examples on the manual's page about the runtime."""

import json

from kit import write
from manual.pages import blocks
from runtime.mcp_client import send


def run_python(page):
    names = {"__name__": "manual"}
    # A block with a title is a file of its own.
    exec("\n".join(block.text for block in blocks(page) if block.language == "python" and not block.title), names)
    return names


def test_the_runtime_page(tmp_path, monkeypatch, capsys):
    page = "site_src/manual/runtime.md"
    titled = {block.title: block.text for block in blocks(page) if block.title}
    monkeypatch.chdir(write(tmp_path, {name: text for name, text in titled.items() if name.startswith("catalog/")}))
    names = run_python(page)
    assert capsys.readouterr().out == titled["Output"]
    assert names["problem"] == json.loads(titled["problem"])
    refusal = send(names["server"], "call_tool", "rename", {"id": "d1", "etag": "v7"})
    assert refusal.content[0].text + "\n" == titled["Output"]
    refusal = send(names["strict_server"], "call_tool", "rename", {"id": "d1", "etag": "v8", "dryrun": True})
    assert refusal.content[0].text.startswith("These arguments are wrong: dryrun.")
