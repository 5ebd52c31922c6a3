"""What differs between two runs varies, and anything else is a change, whatever it looks like."""

import json

from refusals.calls import Reply
from refusals.recordings.varying import differences


def reply(body, **parts) -> Reply:
    if isinstance(body, str):
        return Reply("ok", text=body, **parts)
    return Reply("ok", text=json.dumps(body), json=body, **parts)


def test_three_reads_differ_at_the_same_places_unless_something_else_has_changed():
    first = reply({"note": "Read 1 at 2026-12-31 23:59:59: 10 rows", "took": 0})
    second = reply({"note": "Read 2 at 2027-01-01 00:00:01: 10 rows", "took": 1})
    third = reply({"note": "Read 3 at 2027-01-01 00:00:03: 10 rows", "took": 1})
    changed = reply({"note": "Read 0 at 2026-12-31 23:59:57: 9 rows", "took": 1})
    assert differences(first, second) == differences(second, third) != set()
    assert not differences(changed, second) <= differences(second, third)


def test_headers_are_compared_only_when_asked_for():
    first, second = reply("Busy", headers={"etag": "a"}), reply("Busy", headers={"etag": "b"})
    assert not differences(first, second)
    assert differences(first, second, headers=True)
