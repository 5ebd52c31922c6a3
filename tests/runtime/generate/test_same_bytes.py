"""The runtime, the generated Python and the generated TypeScript send the same."""

import dataclasses
import datetime
import decimal
import enum
import json
import math
import re
import uuid
from pathlib import PurePosixPath

import pydantic
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import refusals
from refusals.catalog.loader import load_catalog
from refusals.catalog.wire import wire_form
from refusals.refused import ADVICE_MEMBERS
from refusals.runtime.generate import names

SAFE_INTEGER = 2**53 - 1
SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
AWKWARD_PIECES = [
    *("", " ", "\n", "\r\n", "\t", "\x00", "\x1c", "\x7f", "\x85", "\xa0", "\xad", "\u2003", "\u2028", "\ufeff"),
    *("\u200b", "\u200d", "\u202e", "\U000e0041", "\U0001f600", "\ud800", "\udfff", "é", "%", "\\", '"'),
    *("`", "````", "{id}", "{{id}}", "$&", "$1", "nothing", "__proto__", "toJSON", "7", "10", "'", "”", "»", ">"),
]
# Unassigned characters are left out, because Node may know a later version of Unicode.
pieces = st.sampled_from(AWKWARD_PIECES) | st.text(st.characters(exclude_categories=["Cn"]), max_size=3)
# In JavaScript, two halves of a pair are one character.
short_texts = st.lists(pieces, max_size=4).map("".join).filter(lambda text: not SURROGATE_PAIR.search(text))
paddings = st.sampled_from([0] * 12 + [298, 299, 300, 1995, 1999, 3998, 3999, 4000, 5200])
texts = st.builds(lambda length, filler, end: filler * length + end, paddings, st.sampled_from("x😀"), short_texts)
# JavaScript cannot tell 1.0 from 1.
floats = st.floats().filter(lambda number: not number.is_integer() or abs(number) >= 1e16)
scalars = st.none() | st.booleans() | st.integers() | floats | texts
values = scalars | st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(short_texts, inner, max_size=3), max_leaves=5
)


def nested(depth):
    return [nested(depth - 1)] if depth else "end"


def as_javascript(value):
    """Write a value as the manual says to pass it."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_javascript, value))}]"
    if isinstance(value, dict):
        pairs = as_javascript([list(pair) for pair in value.items()])
        has_integer_key = any(map(is_integer_key, value))
        return f"new Map({pairs})" if has_integer_key else f"Object.fromEntries({pairs})"
    if isinstance(value, int) and abs(value) > SAFE_INTEGER:
        return f"{value}n"
    return json.dumps(value)


def is_integer_key(name):
    return re.fullmatch("0|[1-9][0-9]{0,8}", name) is not None


def as_javascript_holds(data):
    """Apply the two differences that the manual lists for data: the order of integer keys, and big integers."""
    if isinstance(data, list | tuple):
        return [as_javascript_holds(item) for item in data]
    if isinstance(data, dict):
        order = sorted(data, key=lambda name: int(name) if is_integer_key(name) else math.inf)
        return {name: as_javascript_holds(data[name]) for name in order}
    if isinstance(data, int) and abs(data) > SAFE_INTEGER:
        return str(data)
    return data


def normalized(json_text):
    """JSON.stringify has its own spaces, and writes 1e20 with all its digits."""
    return json.dumps(json.loads(json_text, parse_int=float))


def everything_sent(refused):
    forms = [refused.text(), refused.problem(), refused.tool_result(), refused.tool_result(structured=True)]
    advice = [getattr(refused, name) for name in ADVICE_MEMBERS]
    return [*forms, str(refused), refused.code, refused.message, refused.headers, *advice]


EVERYTHING_SENT = (
    "(r => [r.text(), r.problem(), r.toolResult(), r.toolResult({structured: true}), r.message, r.code, r.detail, "
    "r.headers, r.doesNotMean, r.landed, r.fix, r.procedure, r.unlocks, r.locks, r.retry])"
)


@pytest.fixture(scope="module")
def runtime(generated):
    return refusals.load(generated.folder / "catalog")


@pytest.fixture(scope="module")
def forms(generated):
    catalog = load_catalog(generated.folder / "catalog")[0]
    names_with_values = ("stale_etag", "batch.stopped-2", "404", "import", "quoted", "stopped")
    return {name: wire_form(catalog, catalog.get(f"refusal.{name}")) for name in names_with_values}


@pytest.mark.slow
@settings(max_examples=60)
@given(first=values, second=values, with_optional=st.booleans())
@example(first="x" * 299 + "😀😀", second="x" * 3999 + "😀\ud800", with_optional=True)
@example(first=[1e-5, 1e-4, 1.5e-7, 1e16, 1e21, 0.1, 10**30], second=[math.nan, -math.inf], with_optional=True)
@example(first={"b": 1, "2": 2, "1": 3}, second={"__proto__": {"a": []}, "toJSON": ""}, with_optional=False)
@example(first=nested(66), second=nested(64), with_optional=False)
@example(first="\u2003a\ufeff\xa0", second=["", " ", "\x85", None, "`````"], with_optional=True)
@example(first="\"'`”»<>\n\\", second=["\"'`”»<>\\", "x" * 289 + '"""'], with_optional=True)
@example(first=1e-7, second=0, with_optional=False)
@example(first="-0.5", second=0, with_optional=False)
@example(first="http://[::1]/a%20b?c#d", second=0, with_optional=False)
@example(first="10.0.0.1:80", second=0, with_optional=False)
@example(first=[], second="nothing", with_optional=True)
@example(first="nothing", second="é" * 1999, with_optional=True)
def test_all_three_send_the_same(runtime, forms, generated, javascript, first, second, with_optional):
    for entry, form in forms.items():
        value_names = form.required_values + (form.optional_values if with_optional else ())
        passed = {name: (first, second)[index % 2] for index, name in enumerate(value_names)}
        expected = everything_sent(runtime.refuse(entry, **passed))

        function = getattr(generated.python, names.python_function(entry))
        from_python = function(**{names.python_parameter(name): value for name, value in passed.items()})
        assert json.dumps(everything_sent(from_python)) == json.dumps(expected)

        argument = f"Object.fromEntries({as_javascript([list(pair) for pair in passed.items()])})"
        from_node = javascript(f"{EVERYTHING_SENT}(errors.{names.typescript_function(entry)}({argument}))")
        assert normalized(from_node) == normalized(json.dumps(as_javascript_holds(expected)))


class Colour(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


@dataclasses.dataclass
class Point:
    x: int
    day: datetime.date


class Model(pydantic.BaseModel):
    price: decimal.Decimal


def test_pythons_own_types_are_sent_as_the_runtime_sends_them(runtime, generated):
    loop = []
    loop.append(loop)
    moment = datetime.datetime(2026, 1, 2, 3, 4, 5, 6000)
    zones = (None, datetime.UTC, datetime.timezone(datetime.timedelta(hours=-5)))
    objects = [
        *(moment.replace(tzinfo=zone) for zone in zones),
        *(datetime.timedelta(seconds=seconds) for seconds in (0, 90, -90, 86400, 86430.25, 0.5)),
        *(moment.date(), moment.time(), decimal.Decimal("1.50"), uuid.UUID(int=1), PurePosixPath("a/b")),
        *(Colour.RED, Level.HIGH, Point(1, moment.date()), Point, Model(price="2.50"), ValueError("no")),
        *({10, 9, "a"}, (1, 2), {1: 2, None: 3}.keys(), {1: 2, None: 3}, b"a\xff", loop, 1.0, -0.0, range(3)),
    ]
    for value in objects:
        expected = everything_sent(runtime.refuse("stale_etag", id=value, current=value))
        assert everything_sent(generated.python.stale_etag(id=value, current=value)) == expected
        assert generated.python.stopped(instance=value).headers == runtime.refuse("stopped", instance=value).headers


@pytest.mark.slow
def test_a_javascript_date_is_an_http_date_in_retry_after(javascript):
    headers = "[1, NaN].map((time) => errors.stopped({instance: new Date(time)}).headers)"
    assert json.loads(javascript(headers)) == [{"retry-After": "Thu, 01 Jan 1970 00:00:01 GMT"}, {}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("value", "sent"),
    [
        ("undefined", None),
        ("new Set(['b', 'a'])", ["b", "a"]),
        ("new Date(0)", "1970-01-01T00:00:00.000Z"),
        ("new RangeError('no')", "RangeError: no"),
        ("new (class { a = 1; b = undefined; c = () => 1; #d = 2 })()", {"a": 1}),
        ("(loop => (loop.push(loop), loop))([])", ["[…]"]),
        ("[5n, Symbol('s')]", [5, "Symbol(s)"]),
    ],
)
def test_javascripts_own_types(javascript, value, sent):
    assert json.loads(javascript(f"errors.staleEtag({{id: 1, current: {value}}}).problem()"))["current"] == sent
