"""An entry's operations, in the key, the JSON, `diff` and each way to reach the guide. And what llms.txt advises."""

import asyncio
import json
import runpy
import shutil
import sys

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from mcp import Client
from mcp.server import MCPServer

import refusals as library
from kit import ROOT, refusals, run, write
from refusals.catalog.loader import load_catalog
from refusals.catalog.operations import asks_for, entry_operations, operation_of
from refusals.model.calls import Call

SHOP = """
    from fastapi import FastAPI, Header, HTTPException

    app = FastAPI()

    @app.post("/invoices")
    def create():
        return {"id": 7}

    @app.post("/invoices/{id}/send")
    def send(id: int, authorization: str = Header()):
        if "boss" not in authorization:
            raise HTTPException(403, "Only the boss sends.")
"""
FILES = {
    "shop.py": SHOP,
    "catalog.yml": """
        executors:
          api:
            uses: http
            app: shop:app
            headers: {Authorization: Bearer boss-4f9a8c7d6e5b}
            roles: {clerk: {headers: {Authorization: Bearer clerk-1a2b3c4d5e6f, X-Desk: front}}}
    """,
    "refusals/not_boss.yml": """
        title: Only the boss sends
        code: null
        message: Only the boss sends.
        operations: ["POST /invoices/{id}/send", send_invoice]
        setup: {request: POST /invoices, save: {invoice: json.id}}
        before: {request: "POST /invoices/${invoice}/send", as: clerk}
        after: {request: POST /invoices/7/send}
    """,
    "refusals/sent.yml": "{title: It was sent, skip: No mail., operations: 'POST /invoices/{number}/send'}",
    "refusals/old.yml": "{title: Old, retired: {}, operations: send_invoice}",
}
BOTH = "- `refusal.not_boss`: Only the boss sends\n- `refusal.sent`: It was sent\n"


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (Call(request="GET /docs/${id}/?full=1"), "GET /docs/{id}/"),
        (Call(request="GET http://127.0.0.1:${port}/docs"), "GET /docs"),
        (Call(request="GET /"), "GET /"),
        (Call(request="GET ${next}"), None),
        (Call(method="tools/call", args={"name": "edit"}), "edit"),
        (Call(run="git push origin"), "git push"),
        (Call(run="${python} ${catalog}/shelf.py --all"), "shelf.py"),
    ],
)
def test_the_operation_of_a_call(call, name):
    assert operation_of(call) == name


@pytest.mark.parametrize(
    ("stated", "calls", "listed"),
    [
        (["GET /docs/{id}"], ["GET /docs/7", "PUT /docs/7"], ["GET /docs/{id}", "PUT /docs/7"]),
        (["GET /docs/{id}"], ["GET /docs/7/tabs"], ["GET /docs/{id}", "GET /docs/7/tabs"]),
        ([], ["GET /docs/7", "GET /docs/${port}", "GET /docs/${tmp}"], ["GET /docs/{port}"]),
        (["cat", "cat"], ["cat notes"], ["cat"]),
    ],
)
def test_a_call_is_not_listed_beside_the_template_that_it_fits(make_catalog, stated, calls, listed):
    examples = [{"before": {"request" if "/" in call else "run": call}} for call in calls]
    entry = {"title": "X", "retry": "never", "operations": stated, "examples": examples}
    settings = "executors: {api: {uses: http, app: 'shop:app'}}"
    catalog, _ = load_catalog(make_catalog({"catalog.yml": settings, "refusals/x.yml": json.dumps(entry)}))
    assert list(entry_operations(catalog.get("refusal.x"))) == listed


@pytest.mark.parametrize(
    "text", ["/docs", "get /docs", "GET docs", "GET /docs?a=1", "GET /docs/${id}", "http://a/b", ""]
)
def test_what_is_no_operation_is_reported(make_catalog, text):
    entry = f"title: X\nskip: No tool.\noperations: [edit, {json.dumps(text)}]"
    findings = load_catalog(make_catalog({"refusals/x.yml": entry}))[1]
    assert [(finding.code, finding.line) for finding in findings] == [("invalid_value", 3)]


@pytest.mark.parametrize(
    ("word", "operation", "expected"),
    [
        ("get /docs/7?full=1", "GET /docs/{id}", True),
        ("GET /docs/:id", "GET /docs/7", True),
        ("GET /docs/8", "GET /docs/7", False),
        ("PUT /docs/7", "GET /docs/7", False),
        ("GET", "GET /", False),
        ("GET /" + "{a}" * 100 + "!", "GET /" + "a" * 200, False),
        ("git", "git push", True),
        ("edit", "edit_block", False),
    ],
)
def test_which_words_ask_for_an_operation(word, operation, expected):
    assert asks_for(word, operation) is expected


def test_the_guide_takes_an_operation_wherever_it_is_served(make_catalog, tmp_path):
    folder = make_catalog(FILES)
    catalog = library.load(folder)
    assert catalog.guide("POST /invoices/9/send").endswith(BOTH)
    only_one = catalog.guide("send_invoice")
    assert only_one == catalog.guide("refusal.not_boss")
    assert "- Operations: `POST /invoices/{id}/send`, `send_invoice`" in only_one

    assert "nearest, send_invoice." in refusals("guide", "send_invoices", "--catalog", folder).err

    app = FastAPI()
    catalog.install(app)
    assert TestClient(app).get("/guide/POST /invoices/9/send").text.endswith(BOTH)

    async def over_mcp():
        server = MCPServer("shop")
        catalog.install(server)
        async with Client(server) as client:
            return await client.call_tool("guide", {"ids": ["send_invoice"]})

    assert asyncio.run(over_mcp()).content[0].text == only_one

    assert refusals("generate", "python", "--output", tmp_path / "errors.py", "--catalog", folder).status == 0
    assert runpy.run_path(tmp_path / "errors.py")["guide"]("send_invoice") == only_one


@pytest.mark.slow
def test_a_site_has_operations_and_each_call_as_it_was_sent(make_catalog, host, tmp_path):
    folder = make_catalog(FILES)
    site = tmp_path / "site"
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    write(tmp_path, {"mkdocs.yml": "{site_name: Shop, plugins: [refusals]}", "docs/index.md": "# Shop"})
    built = run(sys.executable, "-m", "mkdocs", "build", cwd=tmp_path)
    assert built.status == 0, built.err

    text = (site / "refusal/not_boss.json").read_text()
    assert "1a2b3c4d5e6f" not in text
    document = json.loads(text)
    assert document["operations"] == ["POST /invoices/{id}/send", "send_invoice"]
    before = document["examples"][0]["before"]
    assert (before["request"], before["poll"]) == ("POST /invoices/${invoice}/send", None)
    headers = {"Authorization": "Bearer ${env.CLERK_TOKEN}", "X-Desk": "front"}
    assert before["sent"] == {"request": "POST /invoices/7/send", "headers": headers, "as": "clerk"}
    assert refusals("guide", "--from", host(site), "POST /invoices/{x}/send").out.endswith(BOTH)

    advice = (site / "llms.txt").read_text().partition("## ")[0]
    assert [word for word in ("guide", "landed", "finding", "Never drop", "`type`") if word in advice] == []


@pytest.mark.slow
def test_llms_txt_names_the_guide_of_a_tool_that_has_one(showcase):
    advice = showcase.text("llms.txt").partition("## ")[0]
    assert all(word in advice for word in ("`guide`", "landed", "`finding`", "Never drop `if_text`", "`type`"))


@pytest.mark.slow
def test_an_agent_that_only_fetches_is_led_to_the_guide_and_to_a_section(tmp_path):
    files = {
        "desk.py": """
            from pathlib import Path
            from fastapi import FastAPI
            import refusals

            app = FastAPI()
            catalog = refusals.load(Path(__file__).parent / "catalog")
            catalog.install(app)

            @app.post("/loans")
            def lend():
                raise catalog.refuse("rare", book="Folio")
        """,
        "catalog/catalog.yml": "{base_url: 'https://example.org/', executors: {api: {uses: http, app: 'desk:app'}}}",
        "catalog/refusals/rare.yml": """
            title: Rare
            message: "{book} is rare."
            retry: never
            procedure: ["Read topic.loans#waivers for {book}."]
            before: {request: POST /loans}
        """,
        "catalog/topics/loans.md": "---\ntitle: Loans\n---\n## Waivers\n\nSign one.",
        "mkdocs.yml": "{site_name: Desk, plugins: [refusals]}",
        "docs/index.md": "# Desk",
    }
    write(tmp_path, files)
    built = run(sys.executable, "-m", "mkdocs", "build", cwd=tmp_path)
    assert built.status == 0, built.err
    assert '`rel="help"`' in (tmp_path / "site/llms.txt").read_text()
    link = "[`topic.loans#waivers`](https://example.org/topic/loans/waivers.md)"
    assert f"Read {link} for {{book}}." in (tmp_path / "site/refusal/rare.md").read_text()
    assert "Read topic.loans#waivers for {book}." in library.load(tmp_path / "catalog").guide("rare")


def test_a_change_of_operations_is_in_the_diff_and_keeps_the_recording(tmp_path):
    folder = shutil.copytree(ROOT / "catalog", tmp_path / "catalog")
    path = next(folder.rglob("vendor_unknown.yml"))
    path.write_text(path.read_text().replace("GET /vendors/{vendor_id}", "pay_vendor"))
    assert "pay_vendor" in refusals("diff", ROOT / "catalog", "--catalog", folder).out
    assert "Brasswick Lens Grinders" in library.load(folder).guide("pay_vendor")
