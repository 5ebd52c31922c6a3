"""A value is known to be a secret by how it is used, and ordinary values stay readable."""

import random
import time

import pytest

from refusals.catalog.loader import load_catalog
from refusals.model.calls import Call, Reply
from refusals.redaction import HIDDEN, Redactor, for_catalog, places

SECRET = "Zq7x-made-up-4417"


def shown(text, found):
    redactor = Redactor()
    redactor.learn(found)
    return redactor.text(text)


@pytest.mark.parametrize(
    "call",
    [
        Call(headers={"X-API-Key": SECRET}),
        Call(headers={"Private-Token": f"Bearer {SECRET}"}),
        Call(request=f"GET /a?x=1&access_token={SECRET}&y=2"),
        Call(request=f"GET /a?key={SECRET}"),
        Call(query={"apiKey": (SECRET,)}),
        Call(form={"user[password]": SECRET}),
        Call(json={"users": [{"clientSecret": SECRET}]}),
        Call(body=f"grant=x&refresh_token={SECRET}"),
        Call(body=f'{{"password": "{SECRET}"}}'),
        Call(args={"dsn": f"redis://:{SECRET}@cache.invalid"}),
        Call(run=f"tool --db-password {SECRET}"),
        Call(run=f"tool --token={SECRET}"),
        Call(run=f"curl -u clerk:{SECRET} x"),
        Call(run=f"git clone https://{SECRET}@git.invalid/a"),
        Call(run=f"sh -c 'PGPASSWORD={SECRET} tool'"),
        Call(run=f"sh -c 'tool --api-key {SECRET}; true'"),
        Call(run=f"sh -c \"curl -H 'X-Auth-Token: {SECRET}' x\""),
        Call(headers={"Authorization": f"ApiKey {SECRET}"}),
        Call(headers={"X-Admin-Key": SECRET}),
        Call(body=f"<a><SecretAccessKey>{SECRET}</SecretAccessKey></a>"),
        Call(multipart={"passcode": SECRET}),
        Call(args={"tokens": [SECRET]}),
        Call(run="tool", stdin=f"password={SECRET}\n"),
    ],
    ids=str,
)
def test_a_credential_is_known_by_its_use(call):
    assert shown(f"no {SECRET}.", places.sent_by(call)) == "no [redacted]."


@pytest.mark.parametrize(
    ("call", "value"),
    [
        (Call(query={"page_token": SECRET}), SECRET),
        (Call(headers={"Idempotency-Key": SECRET}), SECRET),
        (Call(args={"key": SECRET, "primaryKey": SECRET, "author": SECRET, "bypass": SECRET}), SECRET),
        (Call(args={"token": "function"}), "function"),
        (Call(json={"password": "short"}), "short"),
        (Call(json={"password": "password"}), "password"),
        (Call(json={"token": "invalid_token"}), "invalid_token"),
        (Call(run="psql --no-password inventory"), "inventory"),
        (Call(run="tool --token-file tokens.txt"), "tokens.txt"),
        (Call(run="sh -c 'tool --token $TOKEN'"), "$TOKEN"),
        (Call(run="sh -c 'echo password: authentication failed'"), "authentication"),
        (Call(run="docker run -u 1000:1000 x"), "1000:1000"),
        (Call(request="GET http://host.invalid:8080?mail=somebody@example.org"), "8080?mail=somebody"),
    ],
    ids=str,
)
def test_an_ordinary_value_stays(call, value):
    assert shown(value, places.sent_by(call)) == value


@pytest.mark.parametrize(
    ("key", "variable", "value", "is_hidden"),
    [
        ("A", "STAGE", "production", False),
        ("A", "STAGE", SECRET, True),
        ("A", "STAGE", "qzxkvbwjrtpm", True),
        ("A", "STAGE", "correct-horse-battery", True),
        ("A", "DB_PW", "correct horse", True),
        ("PGPASSWORD", "FISH", "swordfish", False),
    ],
)
def test_a_variable_of_the_catalog_is_sought_unless_it_is_a_plain_word(make_catalog, key, variable, value, is_hidden):
    settings = f"executors: {{a: {{uses: cli, env: {{{key}: '${{env.{variable}}}'}}}}}}"
    redactor = for_catalog(load_catalog(make_catalog({"catalog.yml": settings}))[0], {variable: value})
    assert redactor.text(value) == (f"${{env.{variable}}}" if is_hidden else value)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [({r"Zq\S+": "a key"}, "a key"), ({r"\d+": "0"}, "[redacted]"), ({r"(Zq\S+)": r"<\1>"}, "[redacted]")],
)
def test_a_rule_words_a_secret_only_if_it_removes_all_of_it(rules, expected):
    redactor = Redactor().child(rules)
    redactor.hide(SECRET, HIDDEN)
    assert redactor.text(SECRET) == expected


def test_a_name_does_not_depend_on_the_order_of_the_examples():
    for names in (["[redacted]", "${b}", "${a}"], ["${a}", "${b}", "[redacted]"]):
        run = Redactor()
        for name in names:
            run.child().hide(SECRET, name)
        assert run.text(SECRET) == "${a}"


@pytest.mark.parametrize("form", ["customer-token-{number:05}", "{random:032x}", "eyJhbGciOiJIUzI1NiJ9.{random:x}"])
def test_a_token_for_each_of_many_examples_is_found_quickly(form):
    chance = random.Random(1)
    tokens = [form.format(number=number, random=chance.getrandbits(128)) for number in range(3000)]
    run = Redactor()
    started = time.process_time()
    for token in tokens:
        run.child().hide(token, HIDDEN)
    assert {run.text(f"no {token}.") for token in tokens} == {"no [redacted]."}
    assert run.text(tokens[7].replace("-", "%2D").replace(".", "%2e")) == "[redacted]"
    # Looking for every token in every text would take twenty times as long.
    assert time.process_time() - started < 5


@pytest.mark.parametrize("cookie", ['"Zq7x\\054made\\073up-4417"', "Zq7x%2Cmade%3Bup-4417"])
def test_a_cookie_is_hidden_in_the_form_that_the_server_decodes(cookie):
    found = places.find(places.in_reply, Reply("ok", headers={"set-cookie": f"session={cookie}; Path=/"}))
    assert shown("no Zq7x,made;up-4417.", found) == "no [redacted]."
