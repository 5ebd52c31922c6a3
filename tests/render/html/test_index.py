"""The order and the titles of entries, the index's filter and groups, and the 404 page's suggestions."""

import json
import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)

PLAIN_THEME = {"name": "mkdocs", "highlightjs": False}
NUMBERED = {
    "catalog/refusals/E10.yml": "title: Tenth\nskip: No tool.",
    "catalog/refusals/E9.yml": "title: Error e9 is the ninth\nskip: No tool.",
    "catalog/refusals/a_name.yml": "title: E1000 is not its code\ncode: E100\nskip: No tool.",
    "catalog/refusals/uncoded.yml": 'title: It\'s a "draft" <b> & more\ncode: null\nskip: No tool.',
}
IN_ORDER = ["E9", "E10", "a_name"]


@pytest.fixture(scope="module")
def numbered(build, tmp_path_factory):
    site = build(tmp_path_factory.mktemp("numbered"), NUMBERED, theme=PLAIN_THEME)
    assert not site.failed, site.log
    return site


def numbered_names(text):
    """The numbered entries that a text links to, in the order of their first links."""
    return list(dict.fromkeys(re.findall(r"\b(E9|E10|a_name)(?:/|\.md)", text)))


def test_the_code_is_in_the_title_and_the_navigation_once(numbered):
    navigation = [link.text for link in numbered.page("start").select(".dropdown-item")]
    for name, title in [
        ("E10", "E10: Tenth"),
        ("E9", "Error e9 is the ninth"),
        ("a_name", "E100: E1000 is not its code"),
        ("uncoded", 'It\'s a "draft" <b> & more'),
    ]:
        assert numbered.page(f"refusal/{name}").title.text == f"{title} - Docs"
        assert title in navigation
    assert numbered.page("refusal/E10").h1.text == "Tenth"


def test_the_search_index_of_mkdocs_has_titles_as_plain_text(numbered):
    documents = json.loads(numbered.text("search/search_index.json"))["docs"]
    titles = [document["title"] for document in documents if document["location"].startswith("refusal/uncoded/")]
    assert titles == ['It\'s a "draft" <b> & more'] * 2


def test_numbers_sort_as_numbers(numbered, build, tmp_path):
    assert numbered_names(str(numbered.page("refusal").select_one(".rf-listing"))) == IN_ORDER
    assert numbered_names(numbered.text("llms.txt")) == IN_ORDER
    assert numbered_names(numbered.text("refusal/index.md")) == IN_ORDER
    assert numbered_names(numbered.text("index.html")) == IN_ORDER
    assert numbered.page("refusal/E9").select_one("a[rel=next]")["href"] == "../E10/"
    with_nav = build(tmp_path, NUMBERED, theme=PLAIN_THEME, nav=["index.md", "start.md", "refusal/", "topic/"])
    assert numbered_names(with_nav.text("index.html")) == IN_ORDER


def test_the_index_shows_only_a_kind_that_the_author_stated(numbered):
    assert "slip" not in numbered.text("refusal/index.html") + numbered.text("refusal/-/index.json")
    assert "report it, and do not retry" in numbered.page("refusal").select_one(".rf-listing").text
    options = numbered.page("refusal").select("[name=kind] option")
    assert [option.text for option in options] == ["Any kind", "Report it, and do not retry"]


@pytest.fixture(scope="module")
def long_index(build, host, tmp_path_factory):
    """The address of a site with two pages of refusals in three groups, under Material's instant navigation."""
    folder = tmp_path_factory.mktemp("long")
    url = host(folder / "site")
    files = {"catalog/refusals/stale.yml": None, "catalog/topics/editing.md": None}
    for number in range(1000, 1105):
        group = "accounts" if number < 1050 else "billing"
        files[f"catalog/refusals/{group}/E{number}.yml"] = f"title: Limit {number}\nskip: No tool."
    del files["catalog/refusals/accounts/E1024.yml"]
    files["catalog/refusals/taken.yml"] = "title: Die Größe des Cafés\nstatus: 409\nwhy: Überbuchung.\nskip: No tool."
    theme = {"name": "material", "font": False, "features": ["navigation.instant"]}
    plugins = [{"refusals": {"verify": False}}]
    site = build(folder, files, site_url=url, theme=theme, plugins=plugins)
    assert not site.failed, site.log
    return url


@pytest.mark.slow
def test_the_filter_matches_a_status_parts_of_words_and_unaccented_letters(long_index, visit):
    page = visit(f"{long_index}refusal/")
    box = page.get_by_role("searchbox", name="Filter the refusals")
    for typed in ["409 Conflict", "HTTP/1.1 409 Conflict", "conflict", "buchung", "uberb", "grosse cafes", "CAFÉ"]:
        box.fill("")
        expect(page.locator(".rf-found a")).to_have_count(0)
        box.fill(typed)
        expect(page.locator(".rf-found a")).to_have_text(["Die Größe des Cafés"])


@pytest.mark.slow
def test_back_returns_to_the_filtered_list(long_index, visit):
    page = visit(f"{long_index}refusal/")
    box = page.get_by_role("searchbox", name="Filter the refusals")
    box.fill("limit")
    page.get_by_role("button", name="Show more").click()
    expect(page).to_have_url(f"{long_index}refusal/?rows=250")
    page.locator(".rf-found").get_by_role("link", name="Limit 1104").click()
    expect(page.locator("h1")).to_have_text("Limit 1104")
    page.go_back()
    expect(box).to_have_value("limit")
    expect(page.locator(".rf-found a")).to_have_count(104)
    box.fill("")
    page.get_by_label("Status").select_option("409")
    expect(page).to_have_url(f"{long_index}refusal/?status=409")
    page.reload()
    expect(page.locator(".rf-found a")).to_have_count(1)


@pytest.mark.slow
def test_the_filters_text_stays_out_of_every_request_and_of_a_new_visit(long_index, visit):
    page = visit(f"{long_index}refusal/?filter=1104")
    expect(page.locator(".rf-found a")).to_have_text(["Limit 1104"])
    sent = []
    page.on("request", lambda request: sent.append(f"{request.url} {request.headers}"))
    box = page.get_by_role("searchbox", name="Filter the refusals")
    box.fill("Bearer Zq7secret E1101")
    page.reload()
    expect(box).to_have_value("Bearer Zq7secret E1101")
    box.press("Enter")
    expect(page.locator("h1")).to_have_text("Limit 1101")
    page.get_by_role("article").get_by_role("link", name="All refusals").click()
    expect(box).to_have_value("")
    assert [request for request in sent if "Zq7secret" in request] == []


@pytest.mark.slow
def test_the_list_of_groups_leads_to_each_page(long_index, visit):
    page = visit(f"{long_index}refusal/", java_script_enabled=False)
    groups = page.get_by_label("Groups of the index").get_by_role("link")
    expect(groups).to_have_text(["Accounts 49", "Billing 55", "Quota 1"])
    groups.last.click()
    expect(page.locator(":target")).to_have_text("Quota")
    expect(page.locator(".rf-listing h2")).to_have_text(["Billing (continued)", "Quota"])
    groups.nth(1).click()
    expect(page.locator(":target")).to_have_text("Billing")


@pytest.mark.slow
def test_the_404_page_prefers_swapped_digits_to_another_digit(long_index, visit):
    page = visit(f"{long_index}refusal/E1024/")
    expect(page.locator("refusals-suggest samp").first).to_have_text("E1042")
