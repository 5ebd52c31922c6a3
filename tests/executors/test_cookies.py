"""The cookie jar keeps and sends what a browser would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refusals.executors.cookies import CookieJar

LOCAL = "http://127.0.0.1:8000"
SITE = "https://www.example.org"


@pytest.mark.parametrize(
    ("source", "headers", "target", "sent"),
    [
        (LOCAL, ["a=1", "b=2", "a=3"], LOCAL, "a=3; b=2"),
        (LOCAL, ['a="x y=z"; HttpOnly'], LOCAL, 'a="x y=z"'),
        (LOCAL, ["a=1", "a=; Max-Age=0"], LOCAL, None),
        (LOCAL, ["a=1", "a=; Max-Age=-1"], LOCAL, None),
        (LOCAL, ["a=1", 'a=""; expires=Thu, 01 Jan 1970 00:00:00 GMT'], LOCAL, None),
        (LOCAL, ["a=1", "a=; Expires=Mon, 01 Jan 0001 00:00:00 GMT"], LOCAL, None),
        (LOCAL, ["a=1", "a=; Expires=Wed, 31-Dec-1969 23:59:59 GMT"], LOCAL, None),
        (LOCAL, ["a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"], LOCAL, "a=1"),
        (LOCAL, ["a=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT", "b=2; Expires=soon"], LOCAL, "a=1; b=2"),
        (LOCAL, ["a=1; Path=/app", "a=; Path=/; Max-Age=0"], f"{LOCAL}/app", "a=1"),
        (LOCAL, ["a=1; Path=/", "a=2; Path=/app"], f"{LOCAL}/app/x", "a=2; a=1"),
        (LOCAL, ["a=1; Path=/app"], f"{LOCAL}/apple", None),
        (f"{LOCAL}/app/login", ["a=1"], f"{LOCAL}/app/x", "a=1"),
        (f"{LOCAL}/app/login", ["a=1"], f"{LOCAL}/x", None),
        (LOCAL, ["a=1; Secure"], LOCAL, "a=1"),
        (SITE, ["a=1; Secure"], "http://www.example.org", None),
        ("http://localhost", ["a=1; Domain=localhost"], "http://localhost", "a=1"),
        (SITE, ["a=1; Domain=.example.org", "b=2"], "https://api.example.org", "a=1"),
        (SITE, ["a=1"], "https://sub.www.example.org", None),
        (SITE, ["a=1; Domain=example.com"], "https://example.com", None),
        (SITE, ["a=1; Domain=org"], SITE, None),
    ],
)
def test_what_is_sent_back(source, headers, target, sent):
    jar = CookieJar()
    jar.store(source, headers)
    assert jar.header_for(target) == sent


def test_a_cookie_expires_while_it_is_in_the_jar(monkeypatch):
    jar = CookieJar()
    jar.store(LOCAL, ["a=1; Max-Age=60"])
    monkeypatch.setattr("time.time", lambda: 1e12)
    assert jar.header_for(LOCAL) is None


PIECES = ["a", "=", ";", " ", "Path=", "/", "Domain=", ".", "org", "Max-Age=", "9" * 400, "-", "Expires=", "1 Foo 99"]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_header_gives_a_cookie_to_another_site(attributes):
    jar = CookieJar()
    jar.store(SITE, [attributes, f"a=1;{attributes}"])
    assert jar.header_for("https://other.org/") is None
