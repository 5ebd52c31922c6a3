"""The script of each of the showcase's examples is taken from the built site, and run."""

import contextlib
import os
import re

import pytest

from fixtures.scripts import assert_refused_and_then_fixed, run_script, scripts_of
from kit import ROOT, free_port, serving
from refusals.catalog.loader import load_catalog

pytestmark = pytest.mark.slow

CATALOG = load_catalog(ROOT / "catalog")[0]
EXAMPLES = [
    pytest.param(entry, number, id=f"{entry.name}-{number + 1}")
    for entry in CATALOG.entries.values()
    for number, example in enumerate(entry.examples)
    if not example.skip and not entry.retired
]


@pytest.mark.parametrize(("entry", "number"), EXAMPLES)
def test_a_script_gets_the_documented_refusal_and_then_success(showcase, entry, number, tmp_path):
    script = scripts_of(showcase, entry)[number]
    port = free_port()
    server = contextlib.nullcontext()
    if "API_URL" in script.note:
        env = os.environ | CATALOG.settings.executors["http"].env
        server = serving("-m", "examples.backoffice", "http", "--port", port, port=port, cwd=ROOT, env=env)
    provided = {"API_URL": f"http://127.0.0.1:{port}", "catalog": ROOT / "catalog", "PYTHONPATH": ROOT}
    with server:
        output = run_script(script, tmp_path, provided)
    assert_refused_and_then_fixed(output, entry, entry.examples[number])


def test_a_script_is_short_and_has_no_helpers(showcase):
    for entry in CATALOG.entries.values():
        for script in scripts_of(showcase, entry):
            assert len(script.code.splitlines()) <= 50, entry.id
            assert set(re.findall(r"def (\w+)|(\w+)\(\) \{", script.code)) <= {("main", "")}, entry.id


def test_no_call_of_the_showcase_shows_a_variable(showcase):
    for entry in CATALOG.entries.values():
        page = showcase.page(entry.id.replace(".", "/"))
        assert [call.text for call in page.select(".rf-step .rf-code") if "${" in call.text] == []
