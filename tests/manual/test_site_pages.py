"""The examples of the home page and of the manual's page on the site."""

import re

import yaml

from kit import CASES, ROOT, need, refusals, write
from manual.pages import blocks


def test_the_home_pages_entry_passes_and_its_failure_is_real(tmp_path):
    need("git")
    entry, failure = (text for _, _, text in blocks("site_src/index.md"))
    write(tmp_path, {"catalog/catalog.yml": (CASES / "git/catalog.yml").read_text()})
    assert refusals("verify", cwd=write(tmp_path, {"catalog/refusals/no_branch.yml": entry})).status == 0
    false = entry.replace("before: git switch feat", "before: git switch main")
    assert failure in refusals("verify", cwd=write(tmp_path, {"catalog/refusals/no_branch.yml": false})).out


def test_the_settings_and_the_template_build(build, manual, tmp_path):
    config = {}
    for marker in ("site_name", "prefix: billing", "nav:"):
        config |= yaml.safe_load(manual("site.md", "yaml", marker))
    config["theme"]["custom_dir"] = "overrides"
    files = {
        "overrides/refusals/refusal.html": manual("site.md", "jinja", "extends"),
        "billing/catalog.yml": "title: B",
    }
    site = build(tmp_path, files, validation=None, **config)
    assert not site.failed, site.log
    assert "Still stuck? Quote stale to support." in site.page("refusal/stale").text
    assert site.page("refusal/stale").find("a", string="home page")["href"] == "../../"
    assert "billing/catalog.json" in site.files()


def test_every_url_in_the_table_is_published(small):
    table = (ROOT / "site_src/manual/site.md").read_text().split("## URLs")[1].split("\n## ")[0]
    urls = [url for row in re.findall(r"^\| (`.*?) \|", table, re.M) for url in re.findall("`(.*?)`", row)]
    assert len(urls) > 10
    for url in urls:
        path = url.replace("refusal/<name>", "refusal/stale").replace("<name>", "editing").replace("<section>", "keep")
        assert (small.folder / path).exists(), url
