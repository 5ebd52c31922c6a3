"""Holds the reader of deployed sites to what we publish now, and to what the first release published."""

import pytest

from refusals.catalog.model import Refusal
from refusals.render.guide import passages, site_format
from refusals.render.guide.lookup import Hit
from refusals.render.markdown.examples import without_scripts

FIRST_RELEASE_FULL_TEXT = """\
# Stale

> Index: [llms.txt](https://example.org/llms.txt)

- Id: `refusal.stale`
- Code: `stale`

## Fix

Read it again.

## Example

Wrong call:

```text
- Id: `topic.only_in_a_call`
```

## See also

- [Editing](https://example.org/topic/editing.md)

## Referred to by

- [Editing](https://example.org/topic/editing.md)

# Editing

> Index: [llms.txt](https://example.org/llms.txt)

- Id: `topic.editing`

How edits are applied.

Sections:

- [Order](https://example.org/topic/editing/order.md)
- [Guards](https://example.org/topic/editing/guards.md)

## Order

## Guards
"""


@pytest.mark.parametrize(
    ("path", "id"),
    [
        ("refusal/stale.md", "refusal.stale"),
        ("refusal/old_name.txt", "refusal.stale"),
        ("topic/editing/index.md", "topic.editing"),
        ("topic/editing/keep.md", "topic.editing#keep"),
        ("refusal/index.md", None),
        ("start.md", None),
    ],
)
def test_the_id_in_published_markdown(small, path, id):
    text = small.text(path)
    assert site_format.id_in_markdown(text) == id
    assert site_format.id_in_markdown(text.replace("\n", "\r\n")) == id


@pytest.mark.parametrize(
    ("path", "id"),
    [
        ("refusal/stale", "refusal.stale"),
        ("refusal/old_name", "refusal.stale"),
        ("topic/editing", "topic.editing"),
        ("refusal", None),
    ],
)
def test_the_id_in_a_published_page_with_or_without_quotes(small, path, id):
    page = small.text(f"{path}/index.html")
    assert site_format.id_in_html(page) == id
    assert site_format.id_in_html(page.replace('"', "")) == id


def test_the_published_full_text_splits_into_its_entries(small):
    entries = site_format.split_full_text(small.text("llms-full.txt"))
    assert set(entries) == {"refusal.stale", "refusal.over_quota", "topic.editing"}
    for id, text in entries.items():
        own_file = small.text(id.replace(".", "/") + ".md")
        assert text == without_scripts(own_file).partition(f"`{id}`\n")[2]


def test_a_published_refusals_prose_leaves_out_examples_and_lists_of_links(build, tmp_path):
    files = {"catalog/topics/other.yml": "title: Other\nsee: refusal.linked"}
    files["catalog/refusals/linked.yml"] = """
        title: Linked
        fix: Try again.
        see: topic.editing
        before: {tool: say, args: {code: linked}}
        after: {tool: say}
    """
    site = build(tmp_path, files, theme="mkdocs", plugins=[{"refusals": {"verify": False}}])
    markdown = site.text("refusal/linked.md")
    assert markdown.count("\n## ") == 3
    assert site_format.refusal_prose(markdown) == ["Try again."]


def test_a_published_topics_opening_has_no_list_of_sections(small):
    markdown = small.text("topic/editing.md")
    assert "topic/editing/order-of-edits.md" in markdown
    assert site_format.topic_opening(markdown).endswith("`topic.editing`\n\nHow edits are applied.")


def test_a_site_of_the_first_release_is_still_read():
    entries = site_format.split_full_text(FIRST_RELEASE_FULL_TEXT)
    assert list(entries) == ["refusal.stale", "topic.editing"]
    assert "# Editing" not in entries["refusal.stale"]
    assert site_format.refusal_prose(entries["refusal.stale"]) == ["Read it again."]
    assert site_format.topic_opening(entries["topic.editing"]) == "How edits are applied."
    assert site_format.id_in_markdown(FIRST_RELEASE_FULL_TEXT) == "refusal.stale"
    assert site_format.id_in_html('<h1 id="top" class="rf-title" data-refusals-id="refusal.stale">') == "refusal.stale"


def test_a_passage_is_cut_from_a_site_of_the_first_release():
    markdown = FIRST_RELEASE_FULL_TEXT.partition("\n# Editing")[0]
    passage = passages.from_refusal(markdown, Hit(Refusal(title="Stale", name="stale")), "wrong call, editing")
    assert passage == "# Stale\n\n- Id: `refusal.stale`\n\n## Fix\n\nRead it again."


@pytest.mark.parametrize("message", ["Message:\n\n```text\nNo {x}.\n```", "Message: `No {x}.`"])
def test_a_message_is_found_in_a_fence_and_on_its_labels_line(message):
    assert site_format.refusal_wordings(f"- Status: 400 or 404\n\n{message}\n") == ["400", "404", "No {x}."]
