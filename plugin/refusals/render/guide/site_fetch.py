"""Fetches the files of a deployed site, and tells which entry each is, for `check --site` and `guide --from`."""

import functools
import html
import re
import threading
import time
from email.utils import mktime_tz, parsedate_tz

import httpx

from refusals.model import limits
from refusals.model.diagnostics import NOWHERE, Finding, Problem, error
from refusals.util.network_settings import BadNetworkSetting, reading_network_settings
from refusals.util.urls import is_local

_TIMEOUT_SECONDS = 30
_QUERY_OR_FRAGMENT = re.compile("[?#]")
_FILE_AT_ROOT = re.compile(r"/(catalog\.json|llms\.txt|index\.html)$")
_CREDENTIALS = re.compile(r"//[^/]*@")
# git or a host may have changed the line endings.
_ID_LINE = re.compile(r"^- Id: `(?P<id>[^`]+)`\r?$", re.MULTILINE)
# A minifier may drop the quotes.
_ID_ATTRIBUTE = re.compile(r"""<[^<>]*\sdata-refusals-id=["']?(?P<id>[^"'\s>]+)""")
_WRONG_ADDRESS_FIX = "give the address of the folder that holds catalog.json, with https:// and any prefix."


class FetchFailed(Exception):
    """A file could not be fetched. The text completes a sentence that starts with its URL, as in "answered 404"."""

    def __init__(self, what_happened: str, *, timed_out: bool = False) -> None:
        super().__init__(what_happened)
        self.timed_out = timed_out


class RateLimited(FetchFailed):
    """The host answered 429, which says nothing about the file. `seconds` is how long it asks us to wait."""

    def __init__(self, seconds: float) -> None:
        super().__init__("answered 429, because the host limits the rate of requests")
        self.seconds = seconds


def site_root(url: str) -> str:
    """Return the folder that an address stands for, with a final slash. People also paste a file at the root."""
    without_query = _QUERY_OR_FRAGMENT.split(url)[0]
    return _FILE_AT_ROOT.sub("", without_query).rstrip("/") + "/"


def without_credentials(url: str) -> str:
    """Return a URL as a diagnostic may show it: with no user name or password."""
    return _CREDENTIALS.sub("//", url, count=1)


def site_unreachable(url: str, what_happened: str, fix: str = _WRONG_ADDRESS_FIX) -> Finding:
    """Make the diagnostic for a file without which the site cannot be read."""
    return error("site_unreachable", NOWHERE, f"{without_credentials(url)} {what_happened}", fix)


def id_in_markdown(text: str) -> str | None:
    """Return the id that the Markdown version of an entry or a section states. Any other text has none."""
    found = _ID_LINE.search(text)
    if found is None:
        return None
    return found["id"]


def id_in_html(page: str) -> str | None:
    """Return the id that an entry's page, or a redirect to it, states. Any other page has none."""
    found = _ID_ATTRIBUTE.search(page)
    if found is None:
        return None
    return html.unescape(found["id"])


class SiteFetcher:
    """An HTTP client for one site. Threads may share it. Use it as a context manager, or call `close`.

    `patience` is the most seconds that one fetch waits for a rate limit to end.
    """

    def __init__(self, url: str, patience: float = 0) -> None:
        self.root = site_root(url)
        self._patience = patience
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        # The first fetch makes it, and so reports a malformed address or proxy setting like any other failure.
        self._client: httpx.Client | None = None

    def __enter__(self) -> "SiteFetcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        if self._client is not None:
            self._client.close()

    def stop_waiting(self) -> None:
        """Make each fetch that waits for a rate limit fail at once."""
        self._stopped.set()

    def text(self, url: str) -> str:
        """Return the text at a whole URL. Raises `FetchFailed`, or `Problem` for a bad proxy or certificate setting."""
        waited = 0.0
        while True:
            try:
                return self._fetch_once(url)
            except RateLimited as limit:
                # The pauses grow, in case the host names no time or too short a one.
                pause = max(limit.seconds, waited, 1)
                waited += pause
                if waited > self._patience or self._stopped.wait(pause):
                    raise

    def _fetch_once(self, url: str) -> str:
        try:
            with self._shared_client().stream("GET", url) as response:
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    raise RateLimited(_seconds_to_wait(response.headers.get("retry-after", "")))
                if not response.is_success:
                    raise FetchFailed(f"answered {response.status_code}")
                body = _read_within_limit(response)
        except BadNetworkSetting as failure:
            raise Problem(site_unreachable(url, f"could not be fetched: {failure}", failure.fix)) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OverflowError) as failure:
            why = str(failure) or type(failure).__name__
            timed_out = isinstance(failure, httpx.TimeoutException)
            raise FetchFailed(f"could not be fetched ({why})", timed_out=timed_out) from None
        return body.decode("utf-8-sig", "replace")

    def _shared_client(self) -> httpx.Client:
        with self._lock:
            if self._client is None:
                self._client = _new_client(self.root)
            return self._client


def _seconds_to_wait(retry_after: str) -> float:
    """Read a Retry-After header, which is a number of seconds or a date. Any other text gives 0."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else 0
    except (ValueError, OverflowError):
        return 0


def _new_client(root: str) -> httpx.Client:
    make_client = functools.partial(
        httpx.Client,
        follow_redirects=True,
        timeout=_TIMEOUT_SECONDS,
        # A cache on the way may still hold the site from before the last deploy.
        headers={"Cache-Control": "no-cache"},
    )
    if not is_local(root):
        with reading_network_settings():
            return make_client()
    # A proxy cannot reach a preview on this machine, so a bad proxy setting matters only after a redirect.
    preview = f"all://{httpx.URL(root).netloc.decode()}"
    with reading_network_settings():
        direct = httpx.HTTPTransport(trust_env=root.startswith("https"))
    try:
        with reading_network_settings():
            return make_client(mounts={preview: direct})
    except BadNetworkSetting as failure:
        return make_client(mounts={preview: direct}, transport=_FailingTransport(failure))


class _FailingTransport(httpx.BaseTransport):
    """Stands in for a proxy that cannot be used, so that no request goes round it."""

    def __init__(self, failure: BadNetworkSetting) -> None:
        self._failure = failure

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        raise self._failure


def _read_within_limit(response: httpx.Response) -> bytearray:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limits.COLLECTION_BYTES:
            raise FetchFailed(f"is larger than {limits.COLLECTION_BYTES // limits.MIB} MiB")
    return body
