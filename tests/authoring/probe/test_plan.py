"""Which servers are probed, and with which mutations. These tests run no example and send no request."""

import json

import pytest

from refusals.authoring.probe.mutations import mutations_of, operation_name
from refusals.authoring.probe.plan import cases_to_probe
from refusals.catalog.loader import load_catalog
from refusals.model.calls import Step, Upload
from refusals.run.cases import select

OUR_PORT = ["http://127.0.0.1:${port}", "https://localhost:${port2}/api", "http://[::1]:${port}/"]
# These are ours only for an executor that has `start`.
OTHER_LOCAL = ["http://127.0.0.1:8000", "http://localhost", "http://[::1]:8000/a", "http://0.0.0.0:${port}"]
NEVER_OURS = [
    "https://api.example",
    "http://192.0.2.1:${port}",
    "http://127.0.0.2:${port}",
    "http://[::]:${port}",
    "http://localhost.api.example:${port}",
    "http://localhost:${port}@api.example",
    "http://localhost:80@api.example",
    "http://api.example@localhost:${port}",
    "http://localhost:${port}.api.example",
    "http://localhost:http",
    "http://localhost:${env.PORT}",
    "http://localhost${env.REST}",
    "http://localhost:${port}${env.REST}",
    "http://${env.HOST:-localhost}:${port}",
    "${env.URL:-http://localhost:8000}",
]


@pytest.fixture
def is_probed(make_catalog):
    """Tells whether an example with this request would be probed on an HTTP executor with these keys."""

    def plan(request="GET /a", **executor):
        settings = {"executors": {"api": {"uses": "http", **executor}}}
        topic = {"title": "T", "calls": {"request": request}}
        folder = make_catalog({"catalog.yml": json.dumps(settings), "topics/t.yml": json.dumps(topic)})
        catalog, load_findings = load_catalog(folder)
        assert load_findings == []
        cases, findings = cases_to_probe(catalog, select(catalog))
        if cases:
            assert findings == []
        else:
            assert [(finding.code, finding.severity) for finding in findings] == [("external_server", "error")]
        return bool(cases)

    return plan


@pytest.mark.parametrize("url", OUR_PORT)
def test_a_local_address_with_our_port_is_probed(is_probed, url):
    assert is_probed(url=url, start="serve")
    assert is_probed(url=url)
    assert is_probed(f"GET {url}", app="shop:app")


@pytest.mark.parametrize("url", OTHER_LOCAL)
def test_another_local_address_is_probed_only_if_we_start_its_server(is_probed, url):
    assert is_probed(url=url, start="serve")
    assert not is_probed(url=url)
    assert not is_probed(f"GET {url}", url=url, start="serve")


@pytest.mark.parametrize("url", NEVER_OURS)
def test_an_address_that_is_or_could_become_another_server_is_not_probed(is_probed, url):
    assert not is_probed(url=url, start="serve")
    assert not is_probed(url=url)
    assert not is_probed(f"GET {url}", app="shop:app")


def test_the_executors_own_steps_count_too(is_probed):
    assert not is_probed(app="shop:app", setup={"request": "POST https://api.example/login"})


def mutated_requests(request):
    """The request lines of a step's mutations."""
    return {mutation.step.request for mutation in mutations_of(Step(request=request), {}, seed=0)}


def test_a_request_is_mutated_only_if_its_target_is_a_path():
    assert "GET /files/no-such-7cd.txt?full=1" in mutated_requests("GET /files/my report.txt?full=1")
    assert mutated_requests("GET ${next} /7") == set()
    assert mutated_requests("GET http://127.0.0.1:${port}/files/7") == set()


def test_the_name_of_an_operation_leaves_out_ids_and_the_query():
    assert operation_name(Step(request="GET /v2/docs/7/parts/${part}?full=1")) == "GET /v2/docs/{id}/parts/{id}"


def test_multipart_text_is_changed_like_a_form_and_a_file_is_only_left_out():
    def changes(**body):
        mutations = list(mutations_of(Step(request="POST /upload", role="editor", **body), {}, seed=0))
        assert {mutation.step.role for mutation in mutations} == {"editor"}
        return {mutation.describe() for mutation in mutations}

    multipart = changes(multipart={"title": "Notes", "document": Upload(file="a.txt")})
    assert multipart == changes(form={"title": "Notes"}) | {"without document"}
