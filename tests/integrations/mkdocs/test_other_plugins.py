"""Real builds beside plugins and settings that look for pages, move them or leave them out."""

import json
import re

import pytest
from playwright.sync_api import expect

from kit import refusals

pytestmark = pytest.mark.slow

OURS = {"refusals": {"verify": False}}
LIGHT_THEME = {"name": "mkdocs", "highlightjs": False}
LANGUAGES = [
    {"locale": "en", "name": "English", "default": True},
    {"locale": "fr", "name": "Français", "nav_translations": {"Refusals": "Refus"}},
]
REDIRECTS = {"redirects": {"redirect_maps": {"errors/old.md": "refusal/stale.md#fix"}}}
either_order = pytest.mark.parametrize("ours_first", [True, False], ids=["ours_first", "ours_last"])


def plugins(ours_first, *others):
    return [OURS, *others] if ours_first else [*others, OURS]


def nav_links(site, path="index.html"):
    """The links of Material's navigation."""
    links = [link["href"] for link in site.page(path).select(".md-nav--primary a.md-nav__link")]
    return [link for link in links if not link.startswith("#")]


@either_order
def test_redirects_literate_nav_and_llmstxt_find_the_entries(build, tmp_path, ours_first):
    summary = "* [Home](index.md)\n* Errors\n    * refusal/*.md\n* [Topics](topic/)\n* [Start](start.md)\n"
    llmstxt = {"llmstxt": {"sections": {"Errors": ["refusal/*"]}}}
    site = build(
        tmp_path, {"docs/SUMMARY.md": summary}, plugins=plugins(ours_first, REDIRECTS, "literate-nav", llmstxt)
    )
    assert not site.failed, site.log
    assert 'url=../../refusal/stale/#fix"' in site.text("errors/old/index.html")
    entries = ["refusal/", "refusal/stale/", "refusal/over_quota/", "topic/", "topic/editing/"]
    assert nav_links(site) == [".", *entries, "start/"]
    assert "(https://example.org/docs/refusal/stale/index.md)" in site.text("llms.txt")
    assert site.text("refusal/stale/index.md") == site.text("refusal/stale.md")


def test_literate_nav_does_not_put_a_large_catalog_on_every_page(build, tmp_path):
    files = {f"catalog/refusals/e{n}.yml": f"title: Entry {n}\nskip: No tool.\n" for n in range(60)}
    site = build(tmp_path, files, plugins=[OURS, "literate-nav"], theme=LIGHT_THEME)
    assert not site.failed, site.log
    links = {link.get("href") for link in site.page("index.html").select("a")}
    assert links & {"refusal/", "refusal/e1/"} == {"refusal/"}


def test_the_files_of_llmstxt_are_left_alone_and_ours_move(build, tmp_path, host):
    theirs = {"llmstxt": {"sections": {"Theirs": ["start.md"]}, "full_output": "llms-full.txt"}}
    site = build(tmp_path, plugins=[OURS, theirs], theme=LIGHT_THEME)
    assert not site.failed, site.log
    assert "## Theirs" in site.text("llms.txt")
    assert "> Index:" not in site.text("start/index.md") + site.text("llms-full.txt")
    assert "`https://example.org/docs/refusal/-/llms-full.txt` holds every entry" in site.text("refusal/llms.txt")
    assert site.text("refusal/stale.md") in site.text("refusal/-/llms-full.txt")
    assert "[start](https://example.org/docs/start/index.html#first-steps)" in site.text("refusal/stale.md")
    assert "topic.editing" in refusals("guide", "--from", host(site.folder), "--ask", "xylophone").out


@pytest.mark.parametrize(("structure", "ours_first"), [("suffix", True), ("folder", False)])
def test_static_i18n_gets_the_catalog_in_each_language(build, small, tmp_path, structure, ours_first):
    files = {"docs/index.fr.md": "# Accueil\n"}
    if structure == "folder":
        files = {"docs/index.md": None, "docs/start.md": None, "docs/fr/index.md": "# Accueil\n"}
        files |= {"docs/en/index.md": "# Home\n", "docs/en/start.md": "# First steps\n"}
    others = ["search", {"i18n": {"docs_structure": structure, "languages": LANGUAGES}}, REDIRECTS]
    site = build(tmp_path, files, plugins=["refusals", *others] if ours_first else [*others, "refusals"])
    assert not site.failed, site.log
    assert site.text("refusal/stale.md") == small.text("refusal/stale.md")
    assert [site.page(path).html["lang"] for path in ("refusal/stale", "fr/refusal/stale")] == ["en", "fr"]
    assert "[Accueil](https://example.org/docs/fr/index.md)" in site.text("fr/llms.txt")
    assert "(https://example.org/docs/fr/start.md#first-steps)" in site.text("fr/refusal/stale.md")
    assert site.text("sitemap.xml").count("<loc>https://example.org/docs/refusal/stale/</loc>") == 1
    assert site.page("refusal/stale").select_one("a[hreflang=fr]")["href"] == "../../fr/refusal/stale/"
    assert site.page("fr/refusal/stale").select_one("a[hreflang=en]")["href"] == "../../../refusal/stale/"
    assert "refusal/stale/" in nav_links(site, "fr")
    assert "Refus" in {label.text.strip() for label in site.page("fr").select("label.md-nav__link")}
    assert 'url=../../refusal/stale/#fix"' in site.text("errors/old/index.html")
    assert site.broken_links() == []


def test_literate_nav_finds_the_entries_in_each_language(build, tmp_path):
    files = {"docs/SUMMARY.md": "* [Home](index.md)\n* refusal/s*.md\n* [Start](start.md)\n"}
    site = build(tmp_path, files, plugins=[{"i18n": {"languages": LANGUAGES}}, OURS, "literate-nav"])
    assert not site.failed, site.log
    assert nav_links(site, "fr") == ["./", "refusal/stale/", "start/"]
    assert site.page("fr/refusal/stale").h1.text == "Someone edited it first"


def test_a_page_that_another_plugin_adds_later_is_a_collision(build, tmp_path):
    hook = """
        from mkdocs.structure.files import File

        def on_files(files, config):
            files.remove(files.src_uris["refusal/stale.md"])
            files.append(File.generated(config, "refusal/stale.md", content="# Theirs"))
    """
    site = build(tmp_path, {"theirs.py": hook}, hooks=["theirs.py"], plugins=[OURS], theme=LIGHT_THEME)
    assert "error[name_collision]" in site.log


def test_blog_posts_have_markdown_versions_that_links_lead_to(build, tmp_path):
    files = {
        "docs/blog/index.md": "# News\n",
        "docs/blog/posts/locks.md": "---\ndate: 2024-03-01\n---\n# Locks arrive\n\n[Stale](../../refusal/stale.md)\n",
        "docs/blog/posts/later.md": "---\ndate: 2024-04-01\ndraft: true\n---\n# Unannounced\n",
        "catalog/topics/news.yml": "title: News\nbody: Read [the post](../blog/posts/locks.md#locks-arrive).",
    }
    site = build(tmp_path, files, plugins=[OURS, "blog"])
    assert not site.failed, site.log
    post = "blog/2024/03/01/locks-arrive.md"
    assert "[Stale](https://example.org/docs/refusal/stale.md)" in site.text(post)
    for path in ("topic/news.md", "blog/index.md", "blog/archive/2024.md", "llms.txt"):
        assert f"(https://example.org/docs/{post}" in site.text(path)
        assert "Unannounced" not in site.text(path)


def test_an_offline_site_is_read_from_disk(build, tmp_path, visit):
    # Without a shim of its own, the offline plugin loads one from a CDN.
    files = {"docs/iframe-worker.js": ""}
    site = build(tmp_path, files, plugins=[OURS, "offline"], extra={"polyfills": ["iframe-worker.js"]})
    assert not site.failed, site.log
    page = visit((site.folder / "refusal/old_name/index.html").as_uri())
    expect(page.locator("h1")).to_have_text("Someone edited it first")
    page.get_by_role("link", name="guards", exact=True).click()
    expect(page.locator("h1")).to_have_text("Editing")
    page.get_by_role("article").get_by_role("link", name="All topics").click()
    expect(page.locator("h1")).to_have_text("All topics")


def test_blocks_are_rendered_on_the_page_and_plain_in_markdown(build, tmp_path):
    text = "//// tab | Python\n/// details | Locks expire\n    type: tip\n\nAfter a minute.\n///\n////\n"
    files = {"docs/locks.md": text, "catalog/topics/locks.md": f"---\ntitle: Locks\n---\n{text}"}
    extensions = ["pymdownx.blocks.tab", "pymdownx.blocks.details"]
    site = build(tmp_path, files, plugins=["search", OURS], markdown_extensions=extensions, theme=LIGHT_THEME)
    assert not site.failed, site.log
    for path in ("locks", "topic/locks"):
        assert site.page(path).select_one(".tabbed-set details.tip summary").text == "Locks expire"
        assert "**Python**\n\n> **Tip: Locks expire**\n>\n> After a minute.\n" in site.text(f"{path}.md")
    assert "///" not in site.text("search/search_index.json")


HIDDEN = {
    "catalog/refusals/zebra.yml": """
        title: Zebra title
        type: https://example.org/docs/problems/zebra-type
        aliases: [zebra_alias]
        see: [refusal.stale]
        skip: No tool.
    """,
    "catalog/topics/links.md": """
        ---
        title: Links
        see: [refusal.zebra_alias, refusal.stale]
        retired: {use: refusal.zebra}
        ---
        [One](refusal.zebra "Its title"), [two][z], [`three`](../refusal/zebra.md) and [four](refusal.stale).

        ## More

        [z]: refusal.zebra
    """,
    "remove.py": "def on_files(files, config): files.remove(files.src_uris['refusal/zebra.md'])",
}


@pytest.mark.parametrize(
    "setting",
    [
        {"exclude_docs": "refusal/z*.md", "plugins": ["search", OURS, {"llmstxt": {"sections": {"All": ["*.md"]}}}]},
        {"draft_docs": "zebra.md", "plugins": ["search", OURS, "literate-nav"]},
        {"hooks": ["remove.py"], "plugins": ["search", OURS], "nav": ["index.md", "start.md", "refusal/", "topic/"]},
    ],
    ids=["exclude_docs", "draft_docs", "another_plugin"],
)
def test_an_excluded_entry_is_in_no_file(build, tmp_path, setting):
    site = build(tmp_path, HIDDEN, theme=LIGHT_THEME, **setting)
    assert not site.failed, site.log
    leaks = [
        path for path in site.files() if re.search(b"(?i)zebra", path.encode() + (site.folder / path).read_bytes())
    ]
    assert leaks == []
    assert "One, two, `three` and [four](https://example.org/docs/refusal/stale.md)." in site.text("topic/links.md")
    assert [row["name"] for row in json.loads(site.text("catalog.json"))["refusals"]] == ["over_quota", "stale"]
    assert site.broken_links() == []


@pytest.mark.parametrize("nav", [None, ["index.md", "start.md"], ["index.md", "start.md", {"Errors": "refusal/"}]])
def test_not_in_nav_hides_an_entry_only_from_the_navigation(build, tmp_path, nav):
    site = build(tmp_path, not_in_nav="refusal/stale.md", nav=nav, plugins=[OURS], theme=LIGHT_THEME)
    assert not site.failed, site.log
    links = {link.get("href") for link in site.page("index.html").select("a")}
    assert links & {"refusal/over_quota/", "refusal/stale/"} == {"refusal/over_quota/"}
    assert "Someone edited it first" in site.page("refusal").select_one(".rf-index").text
