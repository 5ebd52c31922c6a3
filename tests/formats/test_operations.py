"""Which operation of an OpenAPI document a request goes to."""

import json
import random
import re
from pathlib import Path

import pytest

from refusals.formats.documents import parse_document
from refusals.formats.openapi.operations import OperationFinder


def name_of(request, paths, url=None, **keys):
    data = {"openapi": "3.1.0", "paths": {path: {"get": {}} for path in paths}, **keys}
    match = OperationFinder(parse_document(Path("api.json"), json.dumps(data))).find(f"GET {request}", url)
    return match and match.name.removeprefix("GET ")


@pytest.mark.parametrize(
    ("request_path", "url", "server", "name"),
    [
        ("/docs/7?full=1", None, "/", "/docs/{id}"),
        ("/docs/search", None, "/", "/docs/search"),
        ("/docs/7:copy", None, "/", "/docs/{id}:copy"),
        ("/docs/${saved}", None, "/", "/docs/{id}"),
        ("/docs/a%2Fb", None, "/", "/docs/{id}"),
        ("/docs/7/", None, "/", "/docs/{key}/"),
        ("/", None, "/", "/"),
        ("/v1/docs/7", None, "https://example.org/v1/", "/v1/docs/{id}"),
        ("/docs/7", "http://127.0.0.1:${port}/v1", "{scheme}://example.org/v1", "/docs/{id}"),
        ("/docs/7", "${env.URL}", "/v1", "/docs/{id}"),
        ("/7", "http://localhost/docs", "/", "/{id}"),
        ("http://localhost/docs/7", "http://localhost", "/", "/docs/{id}"),
        ("/v2/docs/7", None, "/v1", None),
        ("/docs/7", None, "/docs", None),
        ("https://example.net/docs/7", "http://localhost", "/", None),
        ("${location}", None, "/", None),
    ],
)
def test_a_request_gets_the_name_of_its_operation(request_path, url, server, name):
    paths = ["/", "/docs/{key}/", "/docs/{id}", "/docs/{id}:copy", "/docs/search"]
    assert name_of(request_path, paths, url, servers=[{"url": server}]) == name


def test_swagger_has_a_base_path():
    assert name_of("/v1/docs/7", ["/docs/{id}"], basePath="/v1") == "/v1/docs/{id}"


def test_a_segment_fits_a_template_as_it_would_fit_a_regex():
    chance = random.Random(1)
    for _ in range(1000):
        template = "".join(chance.choices(["a", ".", "{x}"], k=chance.randint(1, 5)))
        segment = "".join(chance.choices("ab.", k=chance.randint(1, 6)))
        fits = re.fullmatch(".+".join(map(re.escape, template.split("{x}"))), segment)
        assert bool(name_of(f"/{segment}", [f"/{template}"])) == bool(fits), (template, segment)
