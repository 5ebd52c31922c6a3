"""HAR files that Chromium and mitmproxy wrote, imported into the catalogs of Meilisearch and of the Django site."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

from har_files import entries, requests
from kit import CASES, need, refusals, write
from refusals.run.pool import SessionPool
from refusals.run.preflight import load_checked

pytestmark = pytest.mark.slow

RECORDED_BY_MITMPROXY = Path(__file__).parent / "meilisearch.har"


def empty_copy(case, folder):
    """Copy a case's catalog without its entries."""
    shutil.copytree(CASES / case, folder, ignore=shutil.ignore_patterns("refusals", "topics", "__pycache__"))
    return folder


@contextlib.contextmanager
def recording_page(browser, folder, har):
    """Start the catalog's server, and lend a page of Chromium whose traffic goes into `har`."""
    catalog, _ = load_checked(folder)
    (executor,) = catalog.settings.executors
    with SessionPool(catalog) as pool, pool.session(executor, {}) as session:
        context = browser.new_context(base_url=session.own_keys["url"], record_har_path=har)
        yield context.new_page()
        context.close()


def test_a_visit_to_the_django_site_becomes_a_verified_entry(browser, tmp_path):
    folder = empty_copy("django", tmp_path / "catalog")
    har = tmp_path / "visit.har"
    with recording_page(browser, folder, har) as page:
        page.goto("/login/")
        for password in ("my-other-real-password", "a-password-for-the-docs"):
            page.fill("[name=username]", "ada")
            page.fill("[name=password]", password)
            with page.expect_navigation():
                page.evaluate("document.forms[0].submit()")
        assert page.url.endswith("/files/")
        cookies = [cookie["value"] for cookie in page.context.cookies()]

    ran = refusals("import", har, "--catalog", folder)

    assert "Wrote 1 verified entry and 0 drafts." in ran.out, ran.err
    wrong_password = entries(folder)["please_enter_correct_username_and_password"]
    assert requests(wrong_password["setup"]) == ["GET /login/"]
    assert wrong_password["message"].startswith("Please enter a correct username and password.")
    assert wrong_password["before"]["multipart"] == {
        "csrfmiddlewaretoken": "${csrfmiddlewaretoken}",
        "username": "ada",
        "password": "wrong-secret",
    }
    assert wrong_password["after"]["expect"] == {"status": 302, "that": "headers.location == '/files/'"}
    written = json.dumps(entries(folder))
    assert len(cookies) == 2
    for unwanted in (*cookies, "my-other-real-password", "Mozilla", "Sec-Fetch", "Referer", "127.0.0.1"):
        assert unwanted not in written


def test_jobs_keys_and_state_from_mitmproxy_become_verified_entries(tmp_path):
    need("meilisearch")
    folder = empty_copy("meilisearch", tmp_path / "catalog")
    stub = "title: No such index  # Ours.\nwhy: It was never created.\nskip: Imported. It has no example yet.\n"
    write(folder, {"refusals/index_not_found.yml": stub})

    ran = refusals("import", RECORDED_BY_MITMPROXY, "--catalog", folder)

    assert "Wrote 5 verified entries and 1 draft." in ran.out, ran.err
    found = entries(folder)
    assert (folder / "refusals/index_not_found.yml").read_text().startswith(stub.partition("skip")[0])
    assert "skip" not in found["index_not_found"]
    failed_job = found["missing_document_id"]
    assert (failed_job["status"], failed_job["before"]["json"]) == (202, [{"title": "Heat"}])
    assert found["invalid_api_key"]["before"]["as"] == "reader"
    assert found["missing_authorization_header"]["before"]["headers"] == {"Authorization": None}
    assert "PUT /indexes/movies/settings/filterable-attributes" in requests(found["invalid_search_filter"]["after"])
    assert "skip" in found["index_already_exists"]
    written = json.dumps(found)
    for unwanted in ("/tasks/", "Bearer", "python-httpx"):
        assert unwanted not in written
    assert refusals("verify", "--catalog", folder, "--format", "json").json["summary"]["passed"] == 5

    again = refusals("import", RECORDED_BY_MITMPROXY, "--catalog", folder)
    assert "Wrote 0 verified entries and 0 drafts. The catalog already has 6." in again.out
    assert entries(folder) == found
