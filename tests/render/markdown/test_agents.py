"""afdocs, on sites that are served as GitHub Pages would."""

import json

import pytest

from kit import need, run

pytestmark = pytest.mark.slow


def failed_checks(url, manual):
    need("afdocs")
    command = manual("agents.md", "sh", "afdocs").strip()
    more = "--format json --request-delay 0 --max-concurrency 4 --sampling deterministic --max-links 40"
    ran = run("sh", "-c", f"{command} {more}", env={"SITE_URL": url})
    results = [result for result in json.loads(ran.out)["results"] if result["id"] != "content-negotiation"]
    assert sum(result["status"] == "pass" for result in results) > 18
    return {result["id"]: failed_pages(result) for result in results if result["status"] not in ("pass", "skip")}


def failed_pages(result):
    pages = result.get("details", {}).get("pageResults", [])
    return result["message"], [page for page in pages if page.get("status") != "pass"]


def test_the_showcase_passes(showcase, manual):
    assert failed_checks(showcase.url, manual) == {}


@pytest.mark.parametrize(("theme", "prefix"), [({"name": "material", "font": False}, ""), ("mkdocs", "errors")])
def test_a_plain_site_passes_once_the_plugin_is_added(build, host, manual, tmp_path, theme, prefix):
    url = host(tmp_path / "site")
    # afdocs wants the link to llms.txt in the first half of a page, which takes more than one short sentence.
    start = "# First steps\n\nCall it once to see that it answers. Then read what it refuses, and why it does.\n"
    files = {"docs/errors/start.md": start} if prefix else {}
    site = build(tmp_path, files, site_url=url, theme=theme, plugins=["search", {"refusals": {"prefix": prefix}}])
    assert not site.failed, site.log
    assert failed_checks(url, manual) == {}


def test_every_page_points_to_its_markdown_version_and_to_llms_txt(small):
    for path, markdown_url, index in [("start", "../start.md", "../llms.txt"), ("topic", "index.md", "../llms.txt")]:
        head = small.page(path).head
        assert head.select_one("link[rel=alternate][type='text/markdown']")["href"] == markdown_url
        assert head.select_one("link[rel=describedby]")["href"] == index


def test_an_ordinary_pages_markdown_version_has_its_snippets_and_absolute_links(build, tmp_path):
    files = {
        "docs/a/README.md": '![x](../x.png) [s](../start.md#first-steps)\n\n--8<-- "part.txt"\n',
        "part.txt": "Part.",
        "docs/x.png": b"",
    }
    site = build(tmp_path, files, markdown_extensions=["pymdownx.snippets"], theme="mkdocs")
    root = "https://example.org/docs/"
    expected = f"> Index: [llms.txt]({root}llms.txt)\n\n![x]({root}x.png) [s]({root}start.md#first-steps)\n\nPart.\n"
    assert site.text("a/index.md").endswith(expected)
    assert site.text("a.md") == site.text("a/index.md")
