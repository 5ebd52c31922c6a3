import contextlib
import functools
import logging
import re
import sys
import threading
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from bs4 import BeautifulSoup
from mkdocs.commands.build import build as mkdocs_build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from playwright.sync_api import sync_playwright

from kit import ROOT, need, run, write
from manual.pages import blocks

TOOL = """
class No(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code

def say(code=None, message="", **rest):
    if code:
        raise No(code, message)
    return {"said": message, **rest}
"""
SETTINGS = """
title: Echo
summary: Says what it is told to.
base_url: https://example.org/docs/
executors:
  python: {uses: python, target: echo_tool, refuses_with: [echo_tool.No], code_at: json.code}
"""
# A small catalog that has one of most things.
SMALL = {
    "catalog/catalog.yml": SETTINGS,
    "catalog/echo_tool.py": TOOL,
    "catalog/refusals/stale.yml": """
        title: Someone edited it first
        type: https://example.org/docs/problems/v1/out-of-date
        status: 412
        message: Document {id} has moved on.
        why: Your copy is old. See [guards](topic.editing#keep) and the [start](../start.md#first-steps).
        fix: [Read it again., "Resend with <etag>."]
        landed: nothing
        aliases: [old_name]
        tags: [documents]
        before: {tool: say, args: {code: stale, message: Document 7 has moved on.}}
        after: {tool: say, args: {message: Saved.}}
    """,
    "catalog/refusals/quota/over_quota.yml": """
        title: The quota is spent
        kind: finding
        contains: quota
        skip: It takes a month to reach.
    """,
    "catalog/topics/editing.md": """
        ---
        title: Editing
        summary: How edits are applied.
        see: [refusal.stale]
        ---
        ## Order of edits

        First come, first served. See [below](#keep).

        ## Guards {#keep}

        !!! warning "Keep them"
            A guard protects a colleague's xylophone.
    """,
    "docs/index.md": "# Home\n\nWelcome to the documentation of Echo. Begin at the [start](start.md).\n",
    "docs/start.md": "# Start\n\n## First steps\n\nInstall it, call it, and read what it says back to you.\n",
}


@dataclass
class Site:
    folder: Path
    log: str = ""
    failed: bool = False
    url: str = ""

    def text(self, path):
        return (self.folder / path).read_text(encoding="utf-8")

    def page(self, path):
        return BeautifulSoup(self.text(path if path.endswith(".html") else f"{path}/index.html"), "html.parser")

    def files(self):
        return {path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*") if path.is_file()}

    def broken_links(self):
        """Relative links of the pages that lead to no file."""
        broken = []
        for page in self.folder.rglob("index.html"):
            for link in re.findall(r'(?:href|src)="(?!\w+:|/|#)([^"#?]+)', page.read_text(encoding="utf-8")):
                target = page.parent / unquote(link)
                if not (target.is_file() or (target / "index.html").is_file()):
                    broken.append((page.relative_to(self.folder).as_posix(), link))
        return broken


def _project(folder, files=(), **config):
    defaults = {
        "site_name": "Docs",
        "site_url": "https://example.org/docs/",
        "theme": {"name": "material", "font": False},
        "plugins": ["search", "refusals"],
        "markdown_extensions": ["admonition"],
        "validation": {"anchors": "warn", "omitted_files": "warn"},
    }
    settings = {key: value for key, value in (defaults | config).items() if value is not None}
    files = {name: text for name, text in (SMALL | dict(files)).items() if text is not None}
    return write(folder, files | {"mkdocs.yml": yaml.safe_dump(settings)})


def _build(folder, files=(), **config):
    _project(folder, files, **config)
    records, logger = [], logging.getLogger("mkdocs")
    handler = logging.Handler()
    handler.emit = lambda record: records.append(record.getMessage())
    logger.addHandler(handler)
    try:
        with contextlib.chdir(folder):
            mkdocs_build(load_config("mkdocs.yml", strict=True))
    except Abort:
        return Site(folder / "site", "\n".join(records), failed=True)
    finally:
        logger.removeHandler(handler)
    return Site(folder / "site", "\n".join(records))


@pytest.fixture(scope="session")
def project():
    """Writes the small project into a folder. `files` go on top, and None leaves one out."""
    return _project


@pytest.fixture(scope="session")
def build():
    """Writes a project as `project` does, and builds it strictly in this process."""
    return _build


@pytest.fixture(scope="session")
def built():
    """Wraps a folder that something else built."""
    return Site


class _Pages(SimpleHTTPRequestHandler):
    """Behaves as GitHub Pages does, with the site under /docs/."""

    extensions_map = {".md": "text/markdown; charset=utf-8", ".txt": "text/plain; charset=utf-8"}  # noqa: RUF012

    def translate_path(self, path):
        return super().translate_path(path.removeprefix("/docs") if path.startswith("/docs") else "/nowhere")

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def send_error(self, code, *_):
        body = Path(self.directory, "404.html").read_bytes()
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def host():
    """Serves a folder, which need not exist yet, and returns its address."""
    servers = []

    def start(folder):
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Pages, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, args=[0.05], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/docs/"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    site = _build(tmp_path_factory.mktemp("small"))
    assert not site.failed, site.log
    return site


@pytest.fixture(scope="session")
def showcase(tmp_path_factory, host):
    """The repository's own site, built by the real command and served under a sub-path."""
    folder = tmp_path_factory.mktemp("showcase")
    url = host(folder)
    ran = run(sys.executable, "-m", "mkdocs", "build", "--strict", "-d", folder, cwd=ROOT, env={"SITE_URL": url})
    assert ran.status == 0, ran.err
    return Site(folder, ran.err, url=url)


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running on this thread, so it must not outlive the module.
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=need("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens an address. A script error, or a request to any other host, fails the test."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        own = "/".join(url.split("/")[:3])
        contexts[-1].route(
            re.compile(f"^(?!{re.escape(own)}/)"), lambda route: (faults.append(route.request.url), route.abort())
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda failure: faults.append(str(failure)))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def manual():
    """The one block of a manual page that is in this language and holds these words."""

    def block(page, language, words):
        [found] = [text for kind, _, text in blocks(f"site_src/manual/{page}") if kind == language and words in text]
        return found

    return block
