"""Each form of a call is run as it would be copied, and must get the reply that the page shows."""

import json
import sys

import pytest

from kit import ROOT, free_port, need, refusals, run, serving, write
from refusals import redaction
from refusals.catalog.loader import load_catalog
from refusals.recordings.store import recorded_report
from refusals.render.code_blocks import call_views
from refusals.render.site_content import SiteContent

pytestmark = pytest.mark.slow

SERVER = """
import json, sys
from urllib.parse import unquote
from wsgiref.simple_server import make_server

sent = []

def app(request, start):
    sent.append(request["PATH_INFO"])
    seen = {"path": request["PATH_INFO"], "query": unquote(request["QUERY_STRING"])}
    if seen["path"] == "/twice":
        seen["is_second"] = sent.count("/twice") % 2 == 0
    start("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(seen).encode()]

make_server("127.0.0.1", int(sys.argv[1]), app).serve_forever()
"""
TARGETS = ["/a]", "/a?b=]", "/a[1-3]", "/{a,b}?c={d}", "/a/../b/./c", "/a/..", "/a#b", "/a%23b?c=%5D", "/a b?c=d e|é"]


def content_of(folder):
    catalog = load_catalog(folder)[0]
    return SiteContent(redaction.for_display(catalog, redaction.for_catalog(catalog)), recorded_report(catalog))


def copyable(content, entry_id):
    """Return each step of the entry's first example that has a call, with the text of each of its forms."""
    view = content.example_views(content.catalog.get(entry_id))[0].with_run_values
    steps = [step for step in view.steps if step.step.kind]
    return [(step, {form.name: form.block.compact for form in call_views(view, step)}) for step in steps]


def test_a_curl_command_gets_the_documented_reply(tmp_path):
    need("curl")
    port = free_port()
    calls = [{"request": f"GET {target}"} for target in TARGETS]
    calls.insert(0, {"request": "GET /ready", "until": "json.path == '/ready' && json.query != 'busy'"})
    calls.append({"request": "POST /twice", "repeat": 2, "as": "admin", "headers": {"X-Api-Key": "key-123456789"}})
    roles = {"admin": {"headers": {"Authorization": "Bearer admin-123456789"}}}
    settings = {"executors": {"api": {"uses": "http", "url": f"http://127.0.0.1:{port}", "roles": roles}}}
    files = {"catalog/catalog.yml": settings, "catalog/topics/a.yml": {"title": "A", "calls": calls}}
    write(tmp_path, {"server.py": SERVER} | {name: json.dumps(data) for name, data in files.items()})
    with serving(tmp_path / "server.py", port, port=port):
        recorded = refusals("verify", "--record", cwd=tmp_path)
        assert recorded.status == 0, recorded.out + recorded.err
        steps = copyable(content_of(tmp_path / "catalog"), "topic.a")
        for step, forms in steps:
            ran = run("sh", "-c", forms["curl"], env={"API_URL": f"http://127.0.0.1:{port}", "no_proxy": "*"})
            assert json.loads(ran.out.rpartition("\n\n")[2]) == step.reply.json, forms["curl"]
    assert len(steps) == len(calls)
    assert ["again until json.path == '/ready' &&" in text for text in steps[0][1].values()] == [True, True]
    assert steps[-2][1]["HTTP"].startswith("GET /a%20b?c=d%20e")
    assert forms["HTTP"].startswith("# As admin.\n# Send this 2 times.")
    assert '"Authorization: Bearer ${ADMIN_TOKEN}"' in forms["curl"]
    assert '"X-Api-Key: ${X_API_KEY}"' in forms["curl"]


@pytest.fixture(scope="module")
def showcase_content():
    return content_of(ROOT / "catalog")


def test_a_python_call_that_is_sent_twice_is_a_loop(showcase_content):
    [code] = [
        forms["Python"] for step, forms in copyable(showcase_content, "refusal.fraud_review") if step.step.repeat > 1
    ]
    start = "from examples.backoffice.office import Backoffice\ntools = Backoffice(':memory:')\n"
    assert run(sys.executable, "-c", start + code, cwd=ROOT).status == 0
    # Only the third refund is refused.
    third = "\ntools.issue_refund(sale='S-903', amount_usd=360)"
    assert "Refused" in run(sys.executable, "-c", start + code + third, cwd=ROOT).err


def test_a_call_says_which_setting_gives_it_its_role(showcase_content):
    _, forms = copyable(showcase_content, "refusal.role_forbidden")[0]
    assert ["BACKOFFICE_ROLE=clerk" in forms[name] for name in ("MCP", "Python")] == [True, True]


def test_an_example_that_runs_on_mcp_has_an_mcp_form(showcase_content):
    catalog = showcase_content.catalog
    on_both = [
        entry for entry in catalog.refusals if entry.examples and {"python", "mcp"} <= {*entry.examples[0].executor}
    ]
    assert on_both
    for entry in on_both:
        step, forms = copyable(showcase_content, entry.id)[0]
        assert list(forms) == ["Python", "MCP"]
        message = json.loads(forms["MCP"].rpartition("\n")[2])
        assert (message["method"], message["params"]) == (
            "tools/call",
            {"name": step.sent.tool, "arguments": step.sent.args},
        )
