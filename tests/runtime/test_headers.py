"""A refusal's `headers`: checked when the catalog loads, filled in by `refuse`, and sent by a web app."""

import datetime
import decimal
import pickle

import h11
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.routing import Route
from starlette.testclient import TestClient

import refusals
from kit import write


def load(folder, headers):
    entry = f"title: Busy\nstatus: 429\nskip: There is no server.\nheaders: {headers}\n"
    return refusals.load(write(folder, {"catalog.yml": "title: T", "refusals/busy.yml": entry}))


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return load(
        tmp_path_factory.mktemp("headers"), '{Retry-After: "{seconds}", X-Wait: "{seconds}", Content-Length: "0"}'
    )


def response_to(catalog, refused):
    def refuse(request):
        raise refused

    app = Starlette(routes=[Route("/", refuse)])
    catalog.install(app)
    return TestClient(app).get("/")


def test_they_are_sent_and_the_body_stays_whole(catalog):
    response = response_to(catalog, catalog.refuse("busy", seconds=30))
    assert response.headers["retry-after"] == "30"
    assert response.headers["content-length"] == str(len(response.content))
    assert 'rel="help"' in response.headers["link"]


NOON = "Wed, 01 Jan 2031 12:00:00 GMT"


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        (datetime.timedelta(days=1, seconds=0.2), "86401"),
        (datetime.timedelta(seconds=-5), "0"),
        (datetime.datetime.fromisoformat("2031-01-01T13:59:59.5+02:00"), NOON),
        (NOON, NOON),
        (30.0, "30"),
        (decimal.Decimal("1.50"), "2"),
        *((value, None) for value in (None, True, "soon", float("inf"), datetime.datetime.max)),
    ],
)
def test_retry_after_is_whole_seconds_or_a_date_or_left_out(catalog, value, sent):
    assert catalog.refuse("busy", seconds=value).headers.get("Retry-After") == sent
    by_hand = refusals.Refused("full", "Full.")
    by_hand.headers["retry-after"] = value
    assert response_to(catalog, by_hand).headers.get("retry-after") == sent


def test_a_placeholder_needs_a_value(catalog):
    with pytest.raises(TypeError, match='needs a value for "seconds"'):
        catalog.refuse("busy")


def test_a_list_is_joined(catalog):
    assert catalog.refuse("busy", seconds=["GET", 2]).headers["X-Wait"] == "GET, 2"


@given(st.text(st.characters()))
@example("1\r\nSet-Cookie: a=b")
@example(" \ud800é" * 3000)
def test_no_value_breaks_the_line(catalog, value):
    text = catalog.refuse("busy", seconds=value).headers["X-Wait"]
    assert text.isascii()
    assert text.isprintable()
    h11.Response(status_code=429, headers=[("X-Wait", text)])


def test_a_header_that_the_tool_adds_is_made_safe_too(catalog):
    refused = refusals.Refused("full", "Full.")
    refused.headers["X-Why"] = "a\nb"
    assert response_to(catalog, refused).headers["x-why"] == "a%0Ab"
    assert refusals.Refused("full", "Full.", headers="a field").headers == {}


def test_they_survive_a_pickle(catalog):
    refused = catalog.refuse("busy", seconds=1)
    assert pickle.loads(pickle.dumps(refused)).headers == refused.headers


@pytest.mark.parametrize(
    ("headers", "words"),
    [('{"Retry After": "1"}', "cannot be the name"), ("{Allow: a, allow: b}", "twice"), (r'{A: "a\nb"}', "line break")],
)
def test_a_mistake_is_found_when_loading(tmp_path, headers, words):
    with pytest.raises(refusals.CatalogError, match=words) as raised:
        load(tmp_path, headers)
    assert "busy.yml:4" in str(raised.value)
