"""Pasting an error into a theme's own search box, in Chromium. `pytest -s` prints the figures of the manual."""

import json
import re

import pytest
from playwright.sync_api import expect

from kit import ROOT, need_npm_packages
from refusals.judge.replies import message_of
from refusals.run.for_site import site_report
from refusals.run.preflight import load_checked

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

MATERIAL_BOX = "[data-md-component=search-query]"
MATERIAL_LINKS = ".md-search-result a"
SECOND_CATALOG = {
    "billing/catalog.yml": "title: Billing",
    "billing/refusals/card_declined.yml": """
        title: The <b>card</b> was declined
        code: 4021
        message: The bank declined card {card}.
        skip: There is no bank.
    """,
}
PLUGINS = ["search", "refusals", {"refusals": {"catalog": "billing", "prefix": "billing", "verify": False}}]
# Lunr would throw on the colons and the carets, and take very long over the rest.
DECLINED = (
    '{"key":"Zq7secret","code":4021,"detail":"The bank declined card *****1234."}\n  ^^^ ~99 ' + "a:b:c:d-e-f+" * 2000
)

# Puts each text into the box, and gives our first link, which is above all of the theme's.
FIRST_LINKS = """async (box, texts) => {
    // The theme searches on `keyup`. Hundreds of its searches would take a minute, and could not change first place.
    addEventListener("keyup", (event) => event.stopPropagation(), {capture: true});
    const links = [];
    for (const text of texts) {
        // A browser turns pasted line breaks into spaces.
        box.setRangeText(text.replace(/\\n/g, " "), 0, 1e9);
        box.dispatchEvent(new InputEvent("input", {inputType: "insertFromPaste"}));
        await new Promise((resolve) => setTimeout(resolve));
        links.push(document.querySelector(".rf-recognized a")?.href);
    }
    return links;
}"""


def paste(page, text):
    """Paste through the clipboard, into the element that has the focus."""
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+V")


def watch_requests(page):
    """Return a list that gets the address and the headers of each later request, in lower case."""
    sent = []
    page.on("request", lambda request: sent.append(f"{request.url} {request.headers}".lower()))
    return sent


def wait_for_material_to_close_its_search(page):
    """Material does so 125 ms after each navigation, even if the search has been opened again by then."""
    # A page runs its timers in order, so this one is after Material's on a busy machine too.
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 150))")


def with_other_values(message):
    """Remove a leading code, and change what is quoted and every number, as another user's message would."""
    message = re.sub(r"^(error|warning)\[\w+\]: ", "", message)
    message = re.sub(r'"[^"]*"', '"other"', message)
    message = re.sub(r"`[^`]*`", "`other`", message)
    return re.sub(r"\d+", "77", message)


def recorded_pastes(folder):
    """Return each set of texts, as pairs of a text and its entry's name, from the recorded refusals of a catalog."""
    catalog, _ = load_checked(ROOT / folder)
    sets = {"whole reply": {}, "message": {}, "message with other values": {}}
    for result in site_report(catalog, run_examples=False).results:
        for exchange in result.exchanges:
            if exchange.phase != "before":
                continue
            name = result.entry.removeprefix("refusal.")
            sets["whole reply"][exchange.reply.text, name] = None
            message = message_of(exchange.reply, catalog.settings.executors[result.executor]) or ""
            first_line = message.partition("\n")[0]
            if first_line:
                sets["message"][first_line, name] = None
                sets["message with other values"][with_other_values(first_line), name] = None
    return {kind: list(pairs) for kind, pairs in sets.items()}


def open_search(visit, url, code):
    """Open a Material site, and wait until its search box has loaded our data and knows the code."""
    page = visit(url)
    page.locator(MATERIAL_BOX).fill(code)
    expect(page.locator(".rf-recognized a").first).to_be_visible()
    return page


def assert_first_place(page, folder, root):
    """Check that 95% of each set of a catalog's recorded texts put their own page first."""
    for kind, pairs in recorded_pastes(folder).items():
        links = page.locator(MATERIAL_BOX).evaluate(FIRST_LINKS, [text for text, _ in pairs])
        results = zip(pairs, links, strict=True)
        missed = [(text, link) for (text, name), link in results if link != f"{root}refusal/{name}/"]
        print(f"{folder}, {kind}: {len(pairs) - len(missed)} of {len(pairs)}", *missed, sep="\n  ")
        assert len(pairs) >= 15
        # With every quoted name changed, some messages no longer say which error they are.
        allowed = 0.25 if kind == "message with other values" else 0.05
        assert len(missed) <= allowed * len(pairs), missed


def test_a_recorded_error_is_first_and_an_ordinary_search_is_left_to_the_theme(showcase, visit):
    page = open_search(visit, showcase.url, "last_tab")
    # The headings of the manual stand for what its readers search for.
    documents = json.loads(showcase.text("search/search_index.json"))["docs"]
    titles = {document["title"] for document in documents if document["location"].startswith("manual/")}
    headings = sorted(re.sub("<.*?>", "", title) for title in titles)
    links = page.locator(MATERIAL_BOX).evaluate(FIRST_LINKS, headings)
    taken = [(heading, link) for heading, link in zip(headings, links, strict=True) if link]
    print(f"headings of the manual that put an error first: {len(taken)} of {len(headings)}", *taken, sep="\n  ")
    assert len(headings) > 100
    assert taken == []
    assert_first_place(page, "catalog", showcase.url)
    assert_first_place(page, "plugin/refusals/own_catalog", f"{showcase.url}diagnostics/")


def test_the_recorded_errors_of_meilisearch_are_first(build, host, visit, tmp_path):
    url = host(tmp_path / "site")
    plugin = {"refusals": {"catalog": str(ROOT / "examples/meilisearch/catalog"), "verify": False}}
    assert not build(tmp_path, site_url=url, plugins=["search", plugin]).failed
    assert_first_place(open_search(visit, url, "index_not_found"), "examples/meilisearch/catalog", url)


@pytest.fixture(scope="module")
def material(build, host, tmp_path_factory):
    """The address of a site with two catalogs and instant navigation."""
    folder = tmp_path_factory.mktemp("material")
    url = host(folder / "site")
    features = ["navigation.instant", "search.suggest", "search.highlight", "search.share"]
    theme = {"name": "material", "font": False, "features": features}
    assert not build(folder, SECOND_CATALOG, site_url=url, plugins=PLUGINS, theme=theme).failed
    return url


def test_enter_and_the_arrow_keys_reach_the_entry_under_instant_navigation(material, visit):
    page = visit(f"{material}start/")
    warnings = []
    page.on("console", lambda message: warnings.append(message.text) if "Invalid query" in message.text else None)
    page.wait_for_load_state("networkidle")
    loaded = page.evaluate("window.stayed = true; performance.getEntriesByType('resource').map(({name}) => name)")
    assert [address for address in loaded if "/-/" in address] == []
    box = page.locator(MATERIAL_BOX)
    box.click()
    paste(page, DECLINED)
    page.keyboard.press("Enter")
    expect(page.locator("h1.rf-title")).to_have_text("The <b>card</b> was declined")
    wait_for_material_to_close_its_search(page)

    box.fill("Document 7 has moved on.")
    expect(page.locator(".rf-recognized a")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".rf-recognized a")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{material}refusal/stale/")
    wait_for_material_to_close_its_search(page)

    # `quota` is an entry's `contains`, but also an ordinary word.
    for typed, first in [("quota", "refusal/over_quota/"), ("title:first +steps", "start/")]:
        box.fill(typed)
        expect(page.locator(MATERIAL_LINKS).first).to_have_attribute("href", re.compile(f"^{material}{first}"))
        expect(page.locator(".rf-recognized")).to_have_count(0)
        assert box.evaluate("box => box.value") == typed
    box.select_text()
    paste(page, "first steps")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/start/"))
    assert page.evaluate("window.stayed")
    assert warnings == []


def test_material_puts_a_paste_into_no_link_and_no_analytics(material, visit):
    page = visit(f"{material}start/")
    box = page.locator(MATERIAL_BOX)
    # As Material's own snippet for Google Analytics does.
    box.evaluate("box => { window.reported = []; box.addEventListener('blur', () => reported.push(box.value)) }")
    share_link = page.locator("[data-md-component=search-share]")
    box.press_sequentially("steps")
    expect(share_link).to_be_visible()
    box.blur()
    box.click()
    box.select_text()
    sent = watch_requests(page)
    paste(page, DECLINED)
    result = page.locator(".md-search-result > ol a[href*=card_declined]").first
    expect(result).to_be_visible()
    expect(share_link).to_be_hidden()
    result.click()
    expect(page.locator("h1.rf-title")).to_have_text("The <b>card</b> was declined")
    assert page.evaluate("reported") == ["steps"]
    assert [request for request in sent if "zq7secret" in request] == []


def test_a_paste_on_a_phone_needs_no_key_and_works_on_the_404_page(material, visit):
    page = visit(f"{material}no/such/page", viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.locator(".md-header__button[for=__search]").tap()
    page.keyboard.insert_text("error: Document 9 has moved on.")
    expect(page.locator(".md-search-result > ol a").first).to_be_visible()
    page.add_script_tag(path=need_npm_packages() / "axe-core/axe.min.js")
    page.wait_for_function("document.getAnimations().length === 0")
    violations = page.evaluate("axe.run('.rf-recognized', {resultTypes: ['violations']})")["violations"]
    assert [violation["id"] for violation in violations] == []
    page.locator(MATERIAL_LINKS).first.tap()
    expect(page).to_have_url(f"{material}refusal/stale/")


@pytest.mark.parametrize("theme", ["mkdocs", "readthedocs"])
def test_the_themes_of_mkdocs(build, host, visit, tmp_path, theme):
    url = host(tmp_path / "site")
    settings = {"name": theme, "highlightjs": False}
    assert not build(tmp_path, SECOND_CATALOG, site_url=url, plugins=PLUGINS, theme=settings).failed
    page = visit(f"{url}start/")
    page.wait_for_load_state("networkidle")
    sent = watch_requests(page)
    if theme == "mkdocs":
        page.get_by_role("link", name="Search").click()
        expect(page.locator("#mkdocs-search-query")).to_be_focused()
        paste(page, DECLINED)
    else:
        page.get_by_label("Search docs").click()
        paste(page, DECLINED)
        page.keyboard.press("Enter")
    expect(page.locator(".rf-recognized a")).to_have_text(["The <b>card</b> was declined"])
    # The theme's own search has answered too, so it did not throw.
    expect(page.locator("#mkdocs-search-results a").first).to_have_text("The <b>card</b> was declined")
    page.locator("#mkdocs-search-query").press("Enter")
    expect(page).to_have_url(f"{url}billing/refusal/card_declined/")
    if theme == "readthedocs":
        page.go_back()
        expect(page.locator("#mkdocs-search-results a").first).to_have_text("The <b>card</b> was declined")
        # Nothing is recognized in this, so Enter is left to the form.
        page.locator("#mkdocs-search-query").fill("Zq7secret steps")
        expect(page.locator(".rf-recognized")).to_have_count(0)
        page.keyboard.press("Enter")
        expect(page.locator("#mkdocs-search-results a").first).to_have_attribute("href", re.compile("start/"))
        page.goto(f"{url}search.html?q=bank")
        expect(page.locator("#mkdocs-search-query")).to_have_value("bank")
    assert [request for request in sent if "zq7secret" in request] == []


def test_the_search_box_and_the_filter_work_from_disk(build, visit, tmp_path):
    # Material's search needs this script on disk. Its offline plugin would otherwise link to a copy on the web.
    shim = (need_npm_packages() / "iframe-worker/shim/index.js").read_bytes()
    site = build(
        tmp_path,
        SECOND_CATALOG | {"docs/iframe-worker.js": shim},
        site_url=None,
        plugins=[*PLUGINS, "offline"],
        extra={"polyfills": ["iframe-worker.js"]},
    )
    assert not site.failed, site.log
    page = visit((site.folder / "start.html").as_uri())
    page.locator(MATERIAL_BOX).fill(DECLINED)
    expect(page.locator(".rf-recognized a")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("h1.rf-title")).to_have_text("The <b>card</b> was declined")
    page.get_by_role("article").get_by_role("link", name="All refusals").click()
    page.get_by_role("searchbox", name="Filter the refusals").fill("bank")
    page.locator(".rf-found a").click()
    expect(page).to_have_url((site.folder / "billing/refusal/card_declined/index.html").as_uri())


def test_zensicals_search_puts_a_pasted_error_first(zensical, host, visit, tmp_path):
    url = host(tmp_path / "site")
    theme = {"font": False, "features": ["navigation.instant"]}
    assert not zensical(tmp_path, SECOND_CATALOG, site_url=url, plugins=PLUGINS, theme=theme).failed
    page = visit(url)
    sent = watch_requests(page)
    box = page.get_by_role("combobox", name="Search")

    def search(text):
        page.locator(".md-search__button").click()
        box.press("Control+A")
        paste(page, text)

    search(DECLINED)
    expect(page.locator(".rf-recognized a b")).to_have_text(["The <b>card</b> was declined"])
    expect(page.get_by_text("No results")).to_be_hidden()
    box.press("Enter")
    expect(page).to_have_url(f"{url}billing/refusal/card_declined/")
    expect(box).to_be_hidden()
    assert not [request for request in sent if "zq7secret" in request]

    search("Document 81 has moved on.")
    expect(page.locator(".rf-chosen")).to_contain_text("Someone edited it first")
    box.press("ArrowDown")
    expect(page.locator(".rf-chosen")).to_have_count(0)
    box.press("ArrowUp")
    box.press("Enter")
    expect(page).to_have_url(f"{url}refusal/stale/")

    search("xylophone")
    expect(page.get_by_role("option").first).to_contain_text("Guards")
    box.press("Enter")
    expect(page).to_have_url(f"{url}topic/editing/#keep")
