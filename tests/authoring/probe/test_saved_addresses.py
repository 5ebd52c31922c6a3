"""A saved variable cannot lead a probe to a server that it did not start."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kit import refusals

pytestmark = pytest.mark.slow

# /link answers with its query, in which OWN stands for this server.
APP = """
    def app(environ, start_response):
        start_response("200 OK", [])
        own = "http://" + environ["HTTP_HOST"]
        link = environ["QUERY_STRING"].replace("OWN", own).replace("+", " ")
        return [link.encode() if environ["PATH_INFO"] == "/link" else b"Done."]
"""


@pytest.fixture
def other_server():
    """A server that the probe does not start. `paths` lists what it was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def probe(make_catalog):
    """Probes an example that saves `link` as ${next}, and then sends `request` on the way to its call."""

    def run(link, request="GET ${next}", **more_topics):
        setup = f"[{{request: 'GET /link?{link}', save: {{next: text}}}}, {{request: '{request}'}}]"
        files = {
            "catalog.yml": "executors: {api: {uses: http, disposable: true, app: 'links:app'}}",
            "links.py": APP,
            "topics/t.yml": f"title: T\nsetup: {setup}\ncalls: {{request: GET /a}}",
            **{f"topics/{name}.yml": text for name, text in more_topics.items()},
        }
        report = refusals("probe", "--catalog", make_catalog(files), "--format", "json").json
        return {found["code"]: found["severity"] for found in report["diagnostics"]}

    return run


@pytest.mark.parametrize(
    ("link", "request_line"),
    [
        ("http://127.0.0.1:PORT/a", "GET ${next}"),
        ("GET+http://127.0.0.1:PORT/a", "${next} /b"),
        ("OWN@127.0.0.1:PORT/a", "GET ${next}"),
    ],
)
def test_nothing_is_sent_to_another_server(probe, other_server, link, request_line):
    found = probe(link.replace("PORT", str(other_server.server_port)), request_line)
    assert (found, other_server.paths) == ({"external_server": "error"}, [])


def test_other_examples_are_still_probed(probe, other_server):
    found = probe(f"http://127.0.0.1:{other_server.server_port}/a", plain="title: T\ncalls: {request: GET /a}")
    assert found == {"external_server": "warning", "ignored_argument": "warning"}


@pytest.mark.parametrize("link", ["/a/1", "OWN/a/1"])
def test_a_saved_address_on_our_own_server_is_probed(probe, link):
    assert probe(link) == {"ignored_argument": "warning"}
