"""The site in Chromium."""

import json
import os
import re
from urllib.parse import urljoin

import httpx
import pytest
from playwright.sync_api import expect

from kit import ROOT, free_port, need_npm_packages, serving

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 740}}
PAGES = ["refusal/guard_mismatch/", "refusal/document_locked/", "topic/archival/", "refusal/"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def live_refusal(showcase):
    """What Backoffice really answers, when its catalog is published at the showcase's address."""
    port = free_port()
    env = os.environ | {"SITE_URL": showcase.url, "BACKOFFICE_DB": ":memory:", "BACKOFFICE_ROLE": "manager"}
    with serving("-m", "uvicorn", "examples.backoffice.http_app:app", "--port", port, port=port, cwd=ROOT, env=env):
        url = f"http://127.0.0.1:{port}/documents/launch-plan/blocks/date"
        return httpx.put(url, json={"text": "Soon.", "if_text": "Old."}, trust_env=False, timeout=60)


def found(page):
    return page.locator(".rf-found a")


@pytest.mark.parametrize("device", [{"viewport": {"width": 1280, "height": 720}}, PHONE], ids=["desktop", "phone"])
def test_a_live_type_uri_leads_to_the_fix_on_the_first_screen(live_refusal, visit, device):
    page = visit(live_refusal.json()["type"], **device)
    expect(page.locator("h1")).to_have_text(live_refusal.json()["title"])
    expect(page.locator("#fix + *")).to_be_in_viewport()
    before, reply, after = (page.locator(part).first.bounding_box() for part in (".rf-wrong", ".rf-reply", ".rf-right"))
    if device is PHONE:
        assert before["y"] < reply["y"] < after["y"]
    else:
        assert before["y"] == after["y"]
        assert before["x"] + before["width"] < after["x"]


def test_nothing_is_wider_than_a_phone(each_showcase, visit):
    page = visit(each_showcase.url, **PHONE)
    for path in ["", *PAGES]:
        page.goto(each_showcase.url + path)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        # Material hides a page's overflow, so the boxes themselves are measured.
        boxes = "document.querySelectorAll('article :is(h1, h2, p, pre, li, dd, input, select)')"
        assert (
            page.evaluate(f"Math.max(...[...{boxes}].map(box => box.getBoundingClientRect().left + box.scrollWidth))")
            <= 360
        ), path


def test_the_filter(showcase, live_refusal, visit):
    page = visit(f"{showcase.url}refusal/")
    box = page.get_by_role("searchbox", name="Filter the refusals")
    for typed, title in [
        ("LAST_TAB", "A workbook keeps at least one tab"),
        ("stale_block", "The block changed after you read it"),
        ("purchase ord", "The invoice has no purchase order"),
        (live_refusal.text, "The block changed after you read it"),
        ("12:00:01 ERROR No vendor has the id 99. Ids run from 1 to 7.", "No vendor has this id"),
        (
            "task_not_here: Task t9 is not here. No conversation has ever had a task with that id.",
            "The task never existed",
        ),
        ('Tab "Q3" is the only one in budget', "A workbook keeps at least one tab"),
        ("vendor_unkown", "No vendor has this id"),
    ]:
        box.fill(typed)
        expect(found(page).first).to_have_text(title)
    box.fill("zzzz qqqq")
    expect(page.locator(".rf-count")).to_contain_text("No exact match")
    box.fill("")
    expect(page.locator(".rf-listing")).to_be_visible()
    rows = json.loads(showcase.text("catalog.json"))["refusals"]
    page.get_by_label("Kind").select_option("finding")
    page.get_by_label("Status").select_option("409")
    expect(found(page)).to_have_count(sum((row["kind"], row["status"]) == ("finding", 409) for row in rows))
    box.fill("purchase")
    box.press("Enter")
    expect(page).to_have_url(f"{showcase.url}refusal/purchase_order_missing/")


def test_a_tag_leads_to_the_filtered_index(each_showcase, visit):
    page = visit(f"{each_showcase.url}refusal/guard_mismatch/")
    page.locator(".rf-footer").get_by_role("link", name="documents", exact=True).click()
    rows = json.loads(each_showcase.text("catalog.json"))["refusals"]
    expect(found(page)).to_have_count(sum("documents" in row["tags"] for row in rows))


def test_the_filter_reaches_past_the_first_page_of_a_long_index(build, host, visit, tmp_path):
    url = host(tmp_path / "site")
    files = {
        f"catalog/refusals/e{n:03}.yml": f"title: E{n}\nmessage: Limit {n} of {{x}} hit.\nskip: No tool.\n"
        for n in range(130)
    }
    assert not build(tmp_path, files, site_url=url, theme={"name": "mkdocs", "highlightjs": False}).failed
    page = visit(f"{url}refusal/?filter=limit")
    expect(found(page)).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(found(page)).to_have_count(130)
    page.get_by_role("searchbox", name="Filter the refusals").fill("Limit 129 of pens hit.")
    expect(found(page)).to_have_text(["E129"])
    page = visit(f"{url}refusal/", java_script_enabled=False)
    page.get_by_label("Pages of the index").get_by_role("link", name="2").click()
    page.get_by_role("link", name="E129").click()
    expect(page.locator("h1")).to_have_text("E129")


def test_the_sites_search_finds_a_code(showcase, visit):
    page = visit(showcase.url)
    page.get_by_role("textbox", name="Search").click()
    page.keyboard.type("per_diem_required")
    expect(page.locator(".md-search-result a[href*='refusal/per_diem_required/']").first).to_be_visible()


def test_an_alias_redirects_and_keeps_the_fragment(each_showcase, visit):
    expect(visit(f"{each_showcase.url}refusal/stale_block#why")).to_have_url(
        f"{each_showcase.url}refusal/guard_mismatch/#why"
    )


@pytest.mark.parametrize("wrong", ["refusal/GUARD_MISMATCH", "errors/a/guard-mismach.md"])
def test_the_404_page_suggests_the_nearest_code(each_showcase, visit, wrong):
    page = visit(each_showcase.url + wrong)
    page.locator("refusals-suggest li a").first.click()
    expect(page).to_have_url(f"{each_showcase.url}refusal/guard_mismatch/")


def test_a_copy_button_copies_what_is_shown(each_showcase, visit):
    page = visit(f"{each_showcase.url}refusal/guard_mismatch/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("radio", name="curl").check()
    page.locator(".rf-right [data-rf=curl] button").click()
    expect(page.locator(".rf-copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("curl ")
    assert copied == page.locator(".rf-right [data-rf=curl] pre").text_content()


def test_the_page_is_copied_as_markdown(each_showcase, visit):
    page = visit(f"{each_showcase.url}refusal/guard_mismatch/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == each_showcase.text("refusal/guard_mismatch.md")


@pytest.mark.parametrize("has_script", [True, False])
def test_one_switch_changes_every_call_by_keyboard(each_showcase, visit, has_script):
    page = visit(f"{each_showcase.url}refusal/guard_mismatch/", java_script_enabled=has_script)
    calls = page.locator(".rf-wrong [data-rf]:visible")
    page.get_by_role("radio", name="Python").focus()
    for starts in (["tools.", "PUT "], ["tools/call", "PUT "], ["tools.", "PUT "], ["tools.", "curl "]):
        expect(calls).to_have_text([re.compile(start) for start in starts])
        assert page.get_by_text("isError").locator("visible=true").count() == (starts[0] == "tools/call")
        page.keyboard.press("ArrowRight")
    page.get_by_role("radio", name="MCP").check()
    page.goto(f"{each_showcase.url}refusal/fraud_review/")
    expect(page.get_by_role("radio", name="MCP")).to_be_checked(checked=has_script)


def test_the_fix_is_shown_once_and_an_id_in_a_reply_is_a_link(each_showcase, visit):
    page = visit(f"{each_showcase.url}refusal/guard_mismatch/")
    assert page.locator("article").inner_text().count("Work your change into") == 1
    page.goto(f"{each_showcase.url}refusal/health_data/")
    page.get_by_role("link", name="topic.archival#consent").first.click()
    expect(page).to_have_url(f"{each_showcase.url}topic/archival/#consent")


def test_a_sidebar_has_the_title_and_the_tab_also_the_code(each_showcase):
    page = each_showcase.page("refusal/guard_mismatch")
    assert page.title.text.startswith("guard_mismatch: ")
    assert page.select_one("a.md-nav__link--active").text.strip() == page.h1.text


def test_a_console_block_of_the_manual_is_copied_without_prompts_or_output(showcase, visit):
    page = visit(f"{showcase.url}manual/tutorial-http/", permissions=["clipboard-read", "clipboard-write"])
    block = page.locator(".highlight", has_text="$ refusals init --start")
    expect(block).to_contain_text("created")
    block.get_by_title("Copy to clipboard").click()
    expect(page.locator(".md-dialog--active")).to_be_visible()
    commands = [line.removeprefix("$ ") for line in block.locator("code").inner_text().split("\n") if line[:2] == "$ "]
    assert commands
    assert page.evaluate("navigator.clipboard.readText()") == "\n".join(commands)


def test_without_javascript_nothing_is_lost_and_no_control_is_dead(each_showcase, visit):
    page = visit(f"{each_showcase.url}refusal/", java_script_enabled=False)
    expect(page.locator("refusals-filter")).to_be_hidden()
    page.locator(".rf-listing").get_by_role("link", name="The block changed").click()
    page.locator(".rf-setup summary").first.click()
    expect(page.get_by_text("Setup step 1", exact=True).first).to_be_visible()
    expect(page.locator(".rf-copy:visible")).to_have_count(0)


def test_filter_and_text_version_links_work_under_instant_navigation(build_with_each, host, visit, tmp_path):
    url = host(tmp_path / "site")
    build_with_each(
        tmp_path, site_url=url, theme={"name": "material", "font": False, "features": ["navigation.instant"]}
    )
    page = visit(f"{url}refusal/stale/")
    page.wait_for_load_state("networkidle")
    page.evaluate("window.stayed = true")
    page.get_by_role("article").get_by_role("link", name="All refusals").click()
    page.get_by_role("searchbox", name="Filter the refusals").fill("quota")
    found(page).click()
    expect(page.locator("h1")).to_have_text("The quota is spent")
    assert page.evaluate("window.stayed")
    page.get_by_role("link", name="Text", exact=True).click()
    expect(page.locator("body")).to_contain_text("# The quota is spent")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious_in_what_we_render(each_showcase, visit, scheme):
    page = visit(each_showcase.url, color_scheme=scheme)
    # Only colours differ in the dark, and two pages have them all.
    every = ["", *PAGES, "refusal/health_data/", "refusal/-/examples/", "refusal/?filter=task", "refusal/Last_tab"]
    for path in every if scheme == "light" else ["refusal/guard_mismatch/", "refusal/"]:
        page.goto(each_showcase.url + path)
        if path.endswith(("task", "tab")):
            expect(page.locator(".rf-rows a:visible").first).to_contain_text("ta")
        page.add_script_tag(path=need_npm_packages() / "axe-core/axe.min.js")
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        violations = page.evaluate("axe.run('article, .rf-agents', {resultTypes: ['violations']})")["violations"]
        serious = [v for v in violations if v["impact"] in ("serious", "critical")]
        assert [(v["id"], node["html"], node["failureSummary"]) for v in serious for node in v["nodes"]] == [], path


def test_a_link_in_code_can_be_read_in_materials_own_dark_colours(build, host, visit, tmp_path):
    url = host(tmp_path / "site")
    entry = "{title: Rare, message: Rare., skip: No tool., operations: lend, procedure: [Read topic.editing.]}"
    theme = {"name": "material", "font": False, "palette": {"scheme": "slate", "primary": "indigo"}}
    build(tmp_path, {"catalog/refusals/rare.yml": entry}, site_url=url, theme=theme)
    page = visit(f"{url}refusal/rare/")
    expect(page.locator("article a code")).to_have_count(2)
    page.add_script_tag(path=need_npm_packages() / "axe-core/axe.min.js")
    assert page.evaluate("axe.run('article', {runOnly: ['color-contrast']})")["violations"] == []


def test_on_a_short_phone_screen_the_message_and_what_landed_are_both_visible(each_showcase, visit):
    page = visit(each_showcase.url, viewport={"width": 360, "height": 560})
    rows = [row for row in json.loads(each_showcase.text("catalog.json"))["refusals"] if row["landed"]]
    assert len(rows) > 10
    for row in rows:
        page.goto(f"{each_showcase.url}refusal/{row['name']}/")
        expect(page.locator(".rf-message").first).to_be_in_viewport(ratio=1)
        expect(page.locator(".rf-landed bdi"), row["name"]).to_be_in_viewport(ratio=1)


def test_each_section_of_a_topic_links_to_its_own_markdown(small):
    links = [
        urljoin("topic/editing/", link["href"]) for link in small.page("topic/editing").select(".rf-section-link a")
    ]
    assert links == ["topic/editing/order-of-edits.md", "topic/editing/keep.md"]
    assert "xylophone" in small.text(links[1])


def test_right_to_left_text_starts_on_the_right(build_with_each, host, visit, tmp_path):
    entry = """
        title: مقفل
        message: مقفل {id}.
        why: |
          سبب.

          A reason.
        procedure: [انتظر., أرسل.]
        before: {tool: say, args: {code: locked, message: مقفل 7.}}
        after: {tool: say}
    """
    site = build_with_each(tmp_path, {"catalog/refusals/locked.yml": entry})
    page = visit(f"{host(site.folder)}refusal/locked/")
    is_on_the_right = """element => {
        const text = document.createRange();
        text.selectNodeContents(element);
        const [words, box] = [text.getBoundingClientRect(), element.getBoundingClientRect()];
        return words.left - box.left > box.right - words.right;
    }"""
    for selector in ("h1", "pre.rf-message", "#why + p", "article ol li", ".rf-reply pre"):
        assert page.locator(selector).first.evaluate(is_on_the_right), selector
    assert not page.locator("#why + p + p").evaluate(is_on_the_right)
    expect(page.locator("article ol")).to_have_css("direction", "rtl")


def test_a_page_asks_for_no_file_that_is_missing(each_showcase, visit):
    page = visit(each_showcase.url)
    missing = []
    page.on("response", lambda response: missing.append(response.url) if response.status == 404 else None)
    page.goto(f"{each_showcase.url}refusal/guard_mismatch/", wait_until="networkidle")
    assert missing == []


def test_the_filters_lists_can_be_read_at_every_phone_width(each_showcase, visit):
    page = visit(f"{each_showcase.url}refusal/")
    for width in range(320, 601, 40):
        page.set_viewport_size({"width": width, "height": 700})
        widths = [box.bounding_box()["width"] for box in page.locator("refusals-filter select").all()]
        assert min(widths) > 80, width
