"""The tutorials, followed as a reader would, up to the site that their workflow publishes."""

import json

import pytest
import yaml

from authoring.init.test_workflows import run_job
from fixtures.sites import Site
from kit import need
from manual.pages import blocks, follow

pytestmark = pytest.mark.slow

ADDRESS = "https://docs.example.org/"


@pytest.mark.parametrize(
    ("name", "program", "commands", "entry"),
    [("http", "sed", 11, "stale"), ("mcp", "mcp-server-filesystem", 8, "no_file")],
)
def test_a_tutorial_ends_in_a_public_site(tmp_path, name, program, commands, entry):
    need(program)
    page = f"site_src/manual/tutorial-{name}.md"
    assert follow(page, tmp_path) == commands
    site = Site(tmp_path / "site")
    assert site.local_addresses() == []
    assert Site(tmp_path / "catalog/replies").local_addresses() == []

    job = yaml.safe_load((tmp_path / ".github/workflows/refusals-pages.yml").read_text())["jobs"]["build"]
    outcomes, ran = run_job(job, tmp_path, {}, {"steps.pages.outputs.base_url": ADDRESS.rstrip("/")})
    assert "failure" not in outcomes.values(), ran
    assert site.local_addresses() == []
    assert site.broken_links() == []
    assert site.page(f"refusal/{entry}").select_one("link[rel=canonical]")["href"] == f"{ADDRESS}refusal/{entry}/"
    assert json.loads(site.text(f"refusal/{entry}.json"))["type"] == f"{ADDRESS}refusal/{entry}"

    # The last word of the tutorial's own install commands is the tool, which the workflow must install too.
    tool = blocks(page)[0].text.split()[-1]
    [install] = [step["run"] for step in job["steps"] if step.get("name") == "Install"]
    assert tool in install.split() + (tmp_path / "requirements.txt").read_text().split()
