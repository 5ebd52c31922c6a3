"""Fetches the files of a deployed site, for `check --site` and `guide --from`."""

import re

import httpx

from refusals import limits
from refusals.urls import is_local

_TIMEOUT_SECONDS = 30
_FILE_AT_ROOT = re.compile(r"/(catalog\.json|llms\.txt|index\.html)$")


class FetchFailed(Exception):
    """A file could not be fetched. The text completes a sentence that starts with its URL, as in "answered 404"."""

    def __init__(self, what_happened: str, *, timed_out: bool = False) -> None:
        super().__init__(what_happened)
        self.timed_out = timed_out


def site_root(url: str) -> str:
    """Return the folder that an address stands for, with a final slash. People also paste a file at the root."""
    without_query = re.split("[?#]", url)[0]
    return _FILE_AT_ROOT.sub("", without_query).rstrip("/") + "/"


class SiteFetcher:
    """An HTTP client for one site. Threads may share it. Use it as a context manager, or call `close`."""

    def __init__(self, url: str) -> None:
        self.root = site_root(url)
        self._client = httpx.Client(
            follow_redirects=True,
            timeout=_TIMEOUT_SECONDS,
            # A cache on the way may still hold the site from before the last deploy.
            headers={"Cache-Control": "no-cache"},
            # A proxy cannot reach a preview on this machine.
            mounts=_no_proxy_for(self.root),
        )

    def __enter__(self) -> "SiteFetcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def text(self, url: str) -> str:
        """Return the text at a whole URL. Raises `FetchFailed`."""
        try:
            with self._client.stream("GET", url) as response:
                if not response.is_success:
                    raise FetchFailed(f"answered {response.status_code}")
                body = _read_within_limit(response)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as failure:
            why = str(failure) or type(failure).__name__
            timed_out = isinstance(failure, httpx.TimeoutException)
            raise FetchFailed(f"could not be fetched ({why})", timed_out=timed_out) from None
        return body.decode("utf-8-sig", "replace")


def _no_proxy_for(root: str) -> dict[str, None]:
    if not is_local(root):
        return {}
    try:
        return {f"all://{httpx.URL(root).netloc.decode()}": None}
    except httpx.InvalidURL:
        # The first fetch reports it.
        return {}


def _read_within_limit(response: httpx.Response) -> bytearray:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limits.COLLECTION_BYTES:
            raise FetchFailed(f"is larger than {limits.COLLECTION_BYTES // limits.MIB} MiB")
    return body
