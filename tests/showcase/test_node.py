"""One entry holds the Python tool and the Node server to the same words."""

import re
import shutil

import pytest

from kit import ROOT, need, refusals, write
from refusals.catalog.loader import load_catalog
from refusals.publish import json_documents
from refusals.publish.site_urls import Urls

pytestmark = pytest.mark.slow

ENTRY = "catalog/refusals/payables/vendor_unknown.yml"


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def both(checkout):
    """The showcase with the executor that examples/README.md gives, and its published catalog.json."""
    need("node")
    if not (modules := ROOT / "examples/vendor-node/node_modules").is_dir():
        need("examples/vendor-node/node_modules")
    (checkout / "examples/vendor-node/node_modules").symlink_to(modules)
    executor = re.search(r"```yaml\n(.*?)```", (ROOT / "examples/README.md").read_text(), re.DOTALL)[1]
    change(checkout / "catalog/catalog.yml", "\nexecutors:\n", f"\nexecutors:\n{executor}")
    # The Python MCP server is slow to start, and the showcase already holds it to the Python tool.
    change(checkout / ENTRY, "executor: [python, mcp]", "executor: [python, node]")
    shutil.rmtree(checkout / "catalog/replies")
    catalog = load_catalog(checkout / "catalog")[0]
    published = json_documents.catalog_document(catalog, Urls(catalog.settings.base_url))
    return write(checkout, {"site/catalog.json": json_documents.to_json_bytes(published)})


def verdict(checkout):
    ran = refusals("verify", "vendor_unknown", "--format", "json", cwd=checkout)
    return {row["executor"]: row for row in ran.json["examples"] if row["index"] == 0}, set(ran.codes)


def test_both_say_the_same(both):
    rows, codes = verdict(both)
    assert not codes
    for executor in ("python", "node"):
        assert {"code", "message", "fields", "after", "agreement"} <= set(rows[executor]["checked"])


@pytest.mark.parametrize(
    ("file", "old", "new", "executor"),
    [
        ("site/catalog.json", "Ids run from", "Ids go from", "node"),
        # Python follows the entry, and Node has the words that were last published.
        (ENTRY, "Ids run from", "Ids go from", "node"),
        (
            "examples/backoffice/words.py",
            "refuse = catalog.refuse",
            "def refuse(name, **values):\n"
            "    refused = catalog.refuse(name, **values)\n"
            "    refused.message = refused.message.replace('run', 'go')\n"
            "    return refused",
            "python",
        ),
    ],
    ids=["node", "entry", "python"],
)
def test_one_changed_word_fails(both, file, old, new, executor):
    change(both / file, old, new)
    rows, codes = verdict(both)
    assert codes == {"wrong_words"}
    assert rows[executor]["outcome"] == "failed"


def test_a_different_value_fails_too(both):
    change(both / "examples/vendor-node/server.js", "Math.max(...ids)", "ids.length")
    assert verdict(both)[1] == {"executors_disagree"}
