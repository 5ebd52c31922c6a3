"""When a right call has dropped a guard of the wrong call."""

import pytest

from refusals.catalog.operations import same_operation
from refusals.judge import guards
from refusals.model.calls import Call


def tool(**args):
    return Call(tool="t", args=args)


def http(request, **rest):
    return Call(request=request, **rest)


@pytest.mark.parametrize(
    ("guard", "before", "after", "dropped"),
    [
        ("If-Match", http("PUT /a", headers={"If-Match": "1"}), http("PUT /a/?x=1", headers={"if-match": "2"}), False),
        ("If-Match", http("PUT /a", headers={"If-Match": "1"}), http("PUT /a?x=1", headers={"If-Match": " "}), True),
        ("If-Match", http("PUT /a", headers={"If-Match": "1"}), http("GET /a"), None),
        ("If-Match", http("PUT /a", headers={"If-Match": "*"}), http("PUT /a"), None),
        ("rev", http("PUT /a?rev=1"), http("PUT /a", query={"rev": "2"}), False),
        ("rev", http("PUT /a", json={"doc": {"rev": 1}}), http("PUT /a", json={"doc": {"rev": 0}}), False),
        ("rev", http("PUT /a", body='{"rev": 1}'), http("PUT /a", form={"rev": ""}), True),
        (
            "rev",
            Call(tool="t", args={"ops": [{"rev": 1}]}),
            Call(tool="t", args={"ops": [{"rev": 2}, {"rev": None}]}),
            True,
        ),
        ("rev", Call(tool="t", args={"rev": 1}), Call(tool="t", args={"rev": []}), True),
        ("rev", Call(tool="t", args={"rev": 1}), Call(tool="u"), None),
        ("--lease", Call(run="git push --lease=a"), Call(run="git push --lease b"), False),
        ("--lease", Call(run="git push --lease=a"), Call(run="git push --lease="), True),
        ("--lease", Call(run="git push --lease a"), Call(run="git push --lease ''"), True),
        ("lease", Call(run="git push --lease"), Call(run="/usr/bin/git -C dir push --force"), True),
        ("--lease", Call(run="git push --lease"), Call(run="git fetch origin"), None),
        ("--lease", Call(run="git push --lease"), Call(run="git commit -m push"), None),
        ("--lease", Call(run="python tool.py push --lease"), Call(run="python tool.py fetch"), None),
        ("--lease", Call(run="python -m tool push --lease"), Call(run="python -m tool fetch"), None),
        ("--lease", Call(run="python -m tool push --lease"), Call(run="python -m tool push"), True),
        ("--lease", Call(run="git -C dir push --lease"), Call(run="git -C dir fetch"), None),
        ("--lease", Call(run="tool -v push --lease"), Call(run="tool -v push"), True),
        ("--etag", Call(run="t put a --etag old"), Call(run="t put a --etag --force"), True),
        ("--etag", Call(run="t --json put a --etag old"), Call(run="t --json put a"), True),
        ("--etag", Call(run="t put a --etag old"), Call(run="t put b"), None),
        ("--lease", Call(run="git push --lease origin"), Call(run="git push origin --lease"), False),
        ("rev", tool(ops=[{"id": 1, "rev": 1}, {"id": 2, "rev": 1}]), tool(ops=[{"id": 1, "rev": 1}, {"id": 2}]), True),
        ("rev", tool(ops=[{"id": 1, "rev": 1}]), tool(ops=[{"new": 2}, {"id": 1, "rev": 2}]), False),
        ("rev", tool(rev=1, doc={"rev": 1}), tool(doc={"rev": 1}), True),
        ("rev", tool(rev=1), tool(options={"rev": 1}), False),
        ("-n", Call(run="cp -n a.txt b.txt"), Call(run="cp c.txt d.txt"), True),
    ],
)
def test_guards(guard, before, after, dropped):
    is_judged = same_operation(before, after) and guards.guards_sent([guard], before, {})
    assert (guards.is_dropped(guard, before, after, {}) if is_judged else None) == dropped
