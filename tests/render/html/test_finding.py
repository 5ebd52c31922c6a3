"""What a reader finds by a code, a status or a paste, in the index's filter and in the theme's search box alike."""

import json

import pytest
from playwright.sync_api import expect

from kit import need_npm_packages

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

ENTRIES = {
    "required": "title: Required\nmessage: This field cannot be left out.\nstatus: 400\noperations: [POST /users]",
    "a_rival": "title: Code 32 is required, as are required fields\ncontains: required\nstatus: 400",
    "pipe": "title: Pipe\ncode: 32\nmessage: The pipe to {name} is closed.\noperations: [GET /pipes, POST /users]",
    "zero": "title: Zero\ncode: 0",
    "upper": "title: Upper\ncode: BUSY",
    "lower": "title: Lower\ncode: busy",
    "locked": "title: Locked\nstatus: 423\ntype: https://example.org/problems/held-by-another",
    "shared": "title: Shared\ntype: https://example.org/problems#over-budget",
}
FRAME = '  File "/srv/app/client.py", line 32, in send\n    return self.call(items[0], required=True)\n'
TRACEBACK = f"Traceback (most recent call last):\n{FRAME * 80}acme.Refused: "
UNKNOWN = json.dumps({"code": "socket_gone", "message": "The pipe to x is closed."})


@pytest.fixture(scope="module")
def url(build_with_each, host, tmp_path_factory):
    """The address of a site whose index has two pages."""
    folder = tmp_path_factory.mktemp("finding")
    entries = ENTRIES | {f"E{number}": f"title: Limit {number}\nstatus: 429" for number in range(4230, 4330)}
    files = {f"catalog/refusals/{name}.yml": f"{text}\nskip: No tool." for name, text in entries.items()}
    address = host(folder / "site")
    site = build_with_each(folder, files, site_url=address, plugins=["search", {"refusals": {"verify": False}}])
    assert not site.failed, site.log
    return address


def open_search_box(page):
    """Return the theme's box. Zensical's is in a dialog."""
    button = page.locator(".md-search__button")
    if not button.count():
        return page.locator("[data-md-component=search-query]")
    button.click()
    return page.get_by_role("combobox", name="Search")


@pytest.fixture(params=["filter", "search box"])
def finder(request, url, visit):
    """The box, the titles of its results, and the line above them. It is on the index's second page."""
    page = visit(f"{url}refusal/-/2/")
    if request.param == "filter":
        return [page.locator(selector) for selector in ("refusals-filter input", ".rf-found a", ".rf-count")]
    return (
        open_search_box(page),
        page.locator(".rf-recognized :is(h1, b)"),
        page.locator(".rf-recognized > :first-child"),
    )


def test_a_code_a_status_and_the_end_of_a_long_paste_put_their_entry_first(finder):
    box, titles, line = finder
    for text, title in [
        ("required", "Required"),
        ("32", "Pipe"),
        ("`required`", "Required"),
        ("BUSY", "Upper"),
        ("busy", "Lower"),
        ("E4231", "Limit 4231"),
        ("423", "Locked"),
        (f"{TRACEBACK}The pipe to printer is closed.", "Pipe"),
        ("HTTP 423", "Locked"),
        (f"{TRACEBACK}required: Say more.", "Required"),
        ("HTTP/1.1 423 Locked", "Locked"),
        (f'{TRACEBACK * 20}{{"code": 32}}{FRAME * 100}', "Pipe"),
        ('{"type": "https://example.org/problems/held-by-another"}', "Locked"),
    ]:
        box.fill(text)
        expect(titles.first).to_have_text(title)
        expect(line).not_to_contain_text("No exact match")
    assert "?" not in box.page.url


def test_an_error_that_the_catalog_lacks_is_no_exact_match(finder, url):
    box, titles, line = finder
    for text, closest in [
        ("Request failed with status code 423", ["Locked"]),
        (f"{TRACEBACK}Nobody knows why.", None),
        ("error[E0999]: nobody knows why", []),
        ('{"type": "https://example.org/problems/new", "status": 423}', ["Locked"]),
        (f"{TRACEBACK}socket_gone: This field cannot be left out.", ["Required"]),
        (UNKNOWN, ["Pipe"]),
    ]:
        box.fill(text)
        if closest is not None:
            expect(titles.first if closest else titles).to_have_text(closest)
        expect(line).to_contain_text("No exact match")
    box.press("Enter")
    box.page.add_script_tag(path=need_npm_packages() / "axe-core/axe.min.js")
    box.page.wait_for_function("document.getAnimations().length === 0")
    report = box.page.evaluate("axe.run('refusals-filter, .rf-recognized', {resultTypes: ['violations']})")
    assert [violation["id"] for violation in report["violations"]] == []
    assert box.page.url == f"{url}refusal/-/2/"


def test_the_search_box_leads_to_all_errors_of_a_status(url, visit):
    page = visit(url)
    open_search_box(page).press_sequentially("429")
    page.get_by_text("All with status 429 (100)").click()
    expect(page.locator(".rf-count")).to_contain_text("100 of ")


def test_the_index_filters_by_operation(url, visit):
    page = visit(f"{url}refusal/")
    page.get_by_label("Operation").select_option("POST /users")
    page.reload()
    expect(page.locator(".rf-found a")).to_have_text(["Pipe", "Required"])
    page.get_by_label("Operation").select_option("")
    page.locator("refusals-filter input").fill("get /pipes")
    expect(page.locator(".rf-found a")).to_have_text(["Pipe"])


def test_the_404_page_knows_types_and_sections(url, visit):
    page = visit(url)
    for wrong, right in [
        ("problems/held-by-anohter", "refusal/locked/"),
        ("problems/v2/out-of-date.json", "refusal/stale/"),
        ("problem#over-budget", "refusal/shared/"),
        ("topic/editing/keep", "topic/editing/#keep"),
        ("topic/editng/order-of-edit.md", "topic/editing/#order-of-edits"),
        ("topic/edting/#keep", "topic/editing/#keep"),
        ("topic/editing/gone.md", "topic/editing/"),
    ]:
        page.goto(url + wrong)
        expect(page.locator("refusals-suggest li a").first).to_have_attribute("href", url + right)
