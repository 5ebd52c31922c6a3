"""What changes on every run is no change of a reply, and a change of wording always is."""

import json
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals
from refusals.recordings.volatile import same_data

ZONES = st.sampled_from([UTC, timezone(timedelta(hours=-7))])
TIMES = st.datetimes(datetime(2021, 1, 1), datetime(2037, 1, 1), timezones=ZONES)
FORMATS = [
    datetime.isoformat,
    datetime.ctime,
    str,
    format_datetime,
    lambda time: time.strftime("%Y%m%dT%H%M%SZ"),
    lambda time: time.strftime("%Y/%m/%d %H:%M:%S"),
    lambda time: time.strftime("%d/%b/%Y:%H:%M:%S %z"),
    lambda time: time.strftime("%a %b %e %H:%M:%S UTC %Y"),
    lambda time: time.strftime("[%H:%M:%S]"),
    lambda time: str(int(time.timestamp())),
    lambda time: str(int(time.timestamp() * 1000)),
    lambda time: str(time.timestamp()),
]


@given(st.sampled_from(FORMATS), TIMES, TIMES, st.uuids(version=4), st.uuids(version=4))
def test_times_and_uuids_are_no_change_and_the_words_beside_them_are(written, then, now, old_id, new_id):
    def reply(time, id, words="is busy"):
        return f"{written(time)} request req_{id} ({id.hex}) {words}."

    assert same_data(reply(then, old_id), reply(now, new_id))
    assert not same_data(reply(then, old_id), reply(now, new_id, "is full"))


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("1 failed in 0.03s", "1 failed in 0.12s", True),
        ("took 980µs", "took 1.2ms", True),
        ("Done in 150ms", "Done in 147ms", True),
        ({"duration": "PT0.0021S"}, {"duration": "PT0.013S"}, True),
        ({"processingTimeMs": 0, "hits": []}, {"processingTimeMs": 3, "hits": []}, True),
        ({"query_ms": 0.4312}, {"query_ms": 1.2077}, True),
        ({"timeout_ms": 120}, {"timeout_ms": 125}, False),
        ('{"took": 4}', '{"took": 17}', True),
        ({"created": 1798191000}, {"created": 1798191007}, True),
        ("Wait 30 seconds.", "Wait 60 seconds.", False),
        ("At most 500 ms.", "At most 750 ms.", False),
        ("At most 1.5 seconds.", "At most 2.0 seconds.", False),
        ("Removed on 2027-01-01.", "Removed on 2027-06-01.", False),
        ("Use version 1.2.3s", "Use version 1.3.3s", False),
        ({"max_duration": 30}, {"max_duration": 45}, False),
        ({"limit": 10}, {"limit": 11}, False),
        ({"ok": True}, {"ok": 1}, False),
        ({"at": "2026-12-25T10:00:00Z"}, {"at": None}, False),
        ({"a": 1}, {"b": 1}, False),
    ],
)
def test_measured_and_chosen_numbers(old, new, same):
    assert same_data(old, new) == same


def test_a_tool_that_prints_its_clock_is_recorded_once(make_catalog):
    code = "import time, uuid; exit(f'Busy at {time.time()}, request {uuid.uuid4()}')"
    entry = {"title": "T", "contains": "Busy", "retry": "later", "before": {"run": ["${python}", "-c", code]}}
    folder = make_catalog({"refusals/a.yml": json.dumps(entry)})
    assert "1 file changed" in refusals("verify", "--record", "--catalog", folder).out
    assert refusals("verify", "--strict", "--catalog", folder).status == 0
    assert "0 files changed" in refusals("verify", "--record", "--catalog", folder).out
