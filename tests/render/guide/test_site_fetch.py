"""The fetcher of deployed sites. Every site and proxy here is a server that the test starts on this machine."""

import gzip
import os
import socket

import pytest

from fixtures.sites import QuietFileHandler, http_server
from refusals.model import limits
from refusals.render.guide import site_fetch
from refusals.render.guide.site_fetch import FetchFailed, SiteFetcher, site_root, site_unreachable

pytestmark = pytest.mark.slow


class Site(QuietFileHandler):
    """Gives a fixed answer at each of a few paths."""

    def do_GET(self):
        """Answer by the path. No answer states its length, so the fetcher must count for itself."""
        match self.path:
            case "/text":
                self._answer(200, "\ufeffGröße".encode() + b"\xff")
            case "/moved":
                self._answer(301, headers={"Location": "/text"})
            case "/cache-control":
                self._answer(200, self.headers["Cache-Control"].encode())
            case "/at-limit":
                self._answer(200, b"x" * limits.MIB)
            case "/over-limit":
                self._answer(200, b"x" * (limits.MIB + 1))
            case "/over-limit-once-unpacked":
                self._answer(200, gzip.compress(b"x" * (limits.MIB + 1)), {"Content-Encoding": "gzip"})
            case _:
                self._answer(404)

    def _answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Proxy(Site):
    """Stands in for a proxy, and forwards nothing."""

    def do_GET(self):
        """Give the same answer to every request."""
        self._answer(200, b"from the proxy")


@pytest.fixture(scope="module")
def site():
    """The address of a running `Site`."""
    with http_server(Site) as url:
        yield url


@pytest.fixture(autouse=True)
def _no_proxy_settings(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def fetch(url):
    with SiteFetcher(url) as fetcher:
        return fetcher.text(url)


def failure_of(url):
    with pytest.raises(FetchFailed) as caught:
        fetch(url)
    return caught.value


@pytest.mark.parametrize("ending", ["", "/", "//", "/catalog.json", "/llms.txt", "/index.html?q=1", "/#top"])
def test_the_root_of_an_address_that_someone_pasted(ending):
    assert site_root(f"https://example.org/docs{ending}") == "https://example.org/docs/"


def test_a_diagnostic_shows_no_password():
    finding = site_unreachable("https://me:hunter2@example.org/a@b", "answered 404")
    assert finding.message == "https://example.org/a@b answered 404"


@pytest.mark.parametrize("path", ["/text", "/moved"])
def test_text_is_utf8_without_its_byte_order_mark(site, path):
    assert fetch(site + path) == "Größe\ufffd"


def test_caches_are_asked_for_a_fresh_copy(site):
    assert fetch(f"{site}/cache-control") == "no-cache"


def test_an_error_status_is_a_failure(site):
    failure = failure_of(f"{site}/missing")
    assert (str(failure), failure.timed_out) == ("answered 404", False)


def test_the_size_limit_holds(site, monkeypatch):
    monkeypatch.setattr(limits, "COLLECTION_BYTES", limits.MIB)
    assert len(fetch(f"{site}/at-limit")) == limits.MIB
    assert str(failure_of(f"{site}/over-limit")) == "is larger than 1 MiB"
    assert str(failure_of(f"{site}/over-limit-once-unpacked")) == "is larger than 1 MiB"


def test_a_server_that_never_answers_is_a_timeout(monkeypatch):
    monkeypatch.setattr(site_fetch, "_TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert failure_of(f"http://127.0.0.1:{silent.getsockname()[1]}/").timed_out


@pytest.mark.parametrize("url", ["", "catalog", "http://[", "http://127.0.0.1:port/"])
def test_a_malformed_address_is_a_failure(url):
    assert str(failure_of(url)).startswith("could not be fetched (")


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_proxy_is_bypassed_for_a_local_site_only(site, monkeypatch, variable):
    with http_server(Proxy) as proxy:
        monkeypatch.setenv(variable, proxy)
        assert fetch(f"{site}/moved").startswith("Größe")
        monkeypatch.setattr(site_fetch, "is_local", lambda url: False)
        assert fetch(f"{site}/moved") == "from the proxy"


def test_a_malformed_proxy_setting_does_not_affect_a_local_site(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:port")
    with SiteFetcher(site) as fetcher:
        assert fetcher.text(f"{site}/text")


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
    assert site_fetch.id_in_markdown(text) == id
    assert site_fetch.id_in_markdown(text.replace("\n", "\r\n")) == id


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
    assert site_fetch.id_in_html(page) == id
    assert site_fetch.id_in_html(page.replace('"', "")) == id
