"""One entry holds the Python tool and the Node server to the same words."""

import re
import shutil

import pytest

from kit import ROOT, need_npm_packages, refusals, run

pytestmark = pytest.mark.slow

ENTRY = "catalog/refusals/payables/vendor_unknown.yml"


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def both(checkout):
    """The showcase with the executor that examples/README.md gives, and the Node server compiled."""
    modules = need_npm_packages("examples/vendor-node")
    (checkout / "examples/vendor-node/node_modules").symlink_to(modules)
    executor = re.search(r"```yaml\n(.*?)```", (ROOT / "examples/README.md").read_text(), re.DOTALL)[1]
    change(checkout / "catalog/catalog.yml", "\nexecutors:\n", f"\nexecutors:\n{executor}")
    # The Python MCP server is slow to start, and the showcase already holds it to the Python tool.
    change(checkout / ENTRY, "executor: [python, mcp]", "executor: [python, node]")
    shutil.rmtree(checkout / "catalog/replies")
    built = run("npm", "run", "build", cwd=checkout / "examples/vendor-node")
    assert built.status == 0, built.out + built.err
    return checkout


def verdict(checkout):
    ran = refusals("verify", "vendor_unknown", "--format", "json", cwd=checkout)
    return {row["executor"]: row for row in ran.json["examples"] if row["index"] == 0}, set(ran.codes)


def test_the_committed_module_is_current():
    ran = refusals("generate", "typescript", "--output", "examples/vendor-node/errors.ts", "--check", cwd=ROOT)
    assert ran.status == 0, f"{ran.err}\nRun `make record`."


def test_both_say_the_same(both):
    rows, codes = verdict(both)
    assert not codes
    for executor in ("python", "node"):
        assert {"code", "message", "fields", "after", "agreement"} <= set(rows[executor]["checked"])


@pytest.mark.parametrize(
    ("file", "old", "new", "executor"),
    [
        ("examples/vendor-node/dist/errors.js", "Ids run from", "Ids go from", "node"),
        # Python follows the entry, and Node has the words that were last generated.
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
    change(both / "examples/vendor-node/dist/server.js", "Math.max(...ids)", "ids.length")
    assert verdict(both)[1] == {"executors_disagree"}
