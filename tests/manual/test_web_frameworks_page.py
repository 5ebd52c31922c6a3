"""The apps in the manual's section on web frameworks answer as it says."""

import json
import runpy
import sys

import pytest
from starlette.testclient import TestClient

from kit import run, write
from manual.pages import blocks

FILES = {block.title: block.text for block in blocks("site_src/manual/runtime.md") if block.title}
STALE = json.loads(FILES["problem"])
CALL_DJANGO = """
import json, django, django.test, django.test.utils
django.setup()
django.test.utils.setup_test_environment()
client = django.test.Client()
print(json.dumps([client.put("/docs/d1", {name: "Plans"}, "application/json").json() for name in ("title", "titel")]))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES))


def test_fastapi():
    client = TestClient(runpy.run_path("with_fastapi.py")["app"])
    assert client.put("/docs/d1", json={"title": "Plans"}).json() == STALE
    assert client.put("/docs/d1", json={"titel": "Plans"}).json().items() >= json.loads(FILES["Response"]).items()


@pytest.mark.slow
def test_django():
    ran = run(sys.executable, "-c", CALL_DJANGO, env={"DJANGO_SETTINGS_MODULE": "acme.settings"})
    assert ran.status == 0, ran.err
    stale, wrong = ran.json
    assert stale == STALE
    assert (list(wrong["invalid"]), wrong["legal"]) == (["titel", "title"], ["title"])
