"""The addresses of the manual's former pages lead to the sections that replaced them."""

import runpy

import pytest

from kit import ROOT

pytestmark = pytest.mark.slow

MOVED = runpy.run_path(str(ROOT / "site_src/redirects.py"))["MOVED"]


def test_each_former_page_leads_to_a_section_that_exists(showcase):
    for former, (page, section) in MOVED.items():
        assert showcase.page(f"manual/{former}").a["href"] == f"../{page}/#{section}"
        assert showcase.page(f"manual/{page}").find(id=section), former
        assert f"({showcase.url}manual/{page}.md#{section})" in showcase.text(f"manual/{former}.md")
    assert [name for name in showcase.files() if name.startswith(("redirects", "__pycache__"))] == []


@pytest.mark.parametrize(("fragment", "section"), [("", "#jobs"), ("#poll", "#poll"), ("#write-the-entry", "#jobs")])
def test_a_browser_keeps_a_fragment_that_the_new_page_has(showcase, visit, fragment, section):
    page = visit(f"{showcase.url}manual/jobs/{fragment}")
    page.wait_for_url(f"{showcase.url}manual/services/{section}")
