"""What an author keeps from readers is kept from agents too: comments, and pages that the site hides."""

import pytest

from kit import refusals, run

COMMENTS = """
<!-- ASIDE before the title -->
# Start

## First steps

One <!-- ASIDE with `code` --> two, `<!-- shown -->` and [three][used].

<!--
ASIDE on several lines

```
-->

[//]: # (ASIDE in brackets)
[comment]: <> "ASIDE in quotes"
[used]: https://example.org/three
[unused]: https://ASIDE.example.org

!!! note
    Four.

    [//]: # (ASIDE indented)

```text
[//]: # (shown too)
```
"""
ENTRY = """
title: Locked
message: It is locked.
why: |
  Someone has it.

  [//]: # (ASIDE why)
  [desk]: https://example.org/desk
fix:
  - Ask <!-- ASIDE fix --> the [desk].
  - <!-- ASIDE a whole item -->
body: "Wait.<!-- ASIDE body -->"
skip: No server.
"""
TOPIC = "---\ntitle: Locks\nsummary: Few. <!-- ASIDE -->\n---\n## Kept\n\nText.\n\n<!--\n## ASIDE section\n-->\n"
NOINDEX_THEME = """
{% extends "base.html" %}
{% block extrahead %}{% if page.url == "preview/" %}<meta content="noindex" name="robots">{% endif %}{% endblock %}
"""


def test_a_pages_comments_are_not_in_its_markdown_version(build, tmp_path):
    text = build(tmp_path, {"docs/start.md": COMMENTS}).text("start.md")
    assert "ASIDE" not in text
    assert text.startswith("# Start\n")
    for kept in ("One two, `<!-- shown -->` and", "[used]: https://example.org/three", "> Four.", "(shown too)"):
        assert kept in text


def test_an_entrys_comments_are_in_no_output(build, tmp_path):
    site = build(tmp_path, {"catalog/refusals/locked.yml": ENTRY, "catalog/topics/locks.md": TOPIC})
    assert not site.failed, site.log
    assert site.files_with("ASIDE") == []
    assert site.page("refusal/locked").find("a", string="desk")["href"] == "https://example.org/desk"
    assert refusals("generate", "python", "--output", "errors.py", cwd=tmp_path).status == 0
    assert "ASIDE" not in (tmp_path / "errors.py").read_text(encoding="utf-8")
    raised = run("python", "-c", "import refusals; print(refusals.load().refuse('locked').text())", cwd=tmp_path)
    assert "\nFix: Ask the [desk].\n" in raised.out


@pytest.mark.parametrize("front_matter", ["search: {exclude: true}", "robots: noindex, nofollow", "by: the theme"])
def test_a_hidden_page_has_no_markdown_version_and_is_in_no_list(build, tmp_path, front_matter):
    files = {
        "docs/preview.md": f"---\n{front_matter}\n---\n# Unannounced\n",
        "catalog/topics/next.md": "---\ntitle: Next\n---\nSee [this](../preview.md).",
        "overrides/main.html": NOINDEX_THEME if "theme" in front_matter else '{% extends "base.html" %}',
    }
    theme = {"name": "material", "font": False, "custom_dir": "overrides"}
    site = build(tmp_path, files, theme=theme, plugins=["refusals"], nav=["index.md", "start.md"], validation=None)
    assert not site.failed, site.log
    assert site.files_with("Unannounced") == ["preview/index.html"]
    assert site.page("preview").select("link[type='text/markdown'][rel=alternate]") == []
    assert "(https://example.org/docs/preview/index.html)" in site.text("topic/next.md")

    assert run("mkdocs", "build", "--dirty", cwd=tmp_path).status == 0
    assert "start.md" in site.text("llms.txt")
    assert "preview" not in site.text("llms.txt")
