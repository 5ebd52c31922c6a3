"""Tables for the rules that have many forms."""

import pytest

from refusals.catalog.operations import names_call, same_operation
from refusals.judge import guards
from refusals.model.calls import Call
from refusals.util.json_schemas import undeclared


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


@pytest.mark.parametrize(
    ("lock", "call", "hit"),
    [
        ("refund", Call(tool="refund"), True),
        ("refund", Call(tool="refund_status"), False),
        ("refund", http("POST /tools/refund"), True),
        ("DELETE /docs/{id}", http("DELETE /docs/7?force=1"), True),
        ("DELETE /docs/{id}", http("GET /docs/7"), False),
        ("git push", Call(run="git -C a push origin"), True),
        ("t.sh refund", Call(run="sh bin/t.sh refund"), True),
        ("git push", Call(run="sh -c 'git push'"), True),
        ("DELETE /docs/:id", http("DELETE /docs/7"), True),
        ("git push", Call(run="git fetch"), False),
        ("git push", Call(run="git stash push"), False),
        ("git push", Call(run="git commit -m 'git push'"), False),
        ("git push", Call(run="sh -c 'cd a && git stash push'"), False),
        ("git push", Call(run="sh -c 'git fetch; git push -f'"), True),
        ("git push", Call(run="timeout 5 /usr/bin/git push"), True),
        ("git push", Call(run="env A=1 git --git-dir repo push"), True),
        ("git push --force", Call(run="git push origin --force"), True),
        ("git push --force", Call(run="git push origin"), False),
        ("gh pr merge", Call(run="gh pr view 1"), False),
        ("refund", Call(run="${python} ${catalog}/tool.py refund 7"), True),
        ("rm", Call(run="rm -r a"), True),
        ("POST /docs/{id}:publish", http("POST /docs/7:publish"), True),
        ("POST /docs/{id}:publish", http("POST /docs/7:review"), False),
        ("GET /docs/<id>.json", http("GET /docs/7.xml"), False),
    ],
)
def test_locks(lock, call, hit):
    assert names_call(lock, call) == hit


CAT = {"properties": {"kind": {"const": "cat"}, "lives": {}}}
DOG = {"properties": {"kind": {"const": "dog"}, "tricks": {}}}


@pytest.mark.parametrize(
    ("schema", "arguments", "paths"),
    [
        ({"properties": None, "anyOf": 3}, {"a": 1}, ["a"]),
        ({}, {"a": 1}, ["a"]),
        ({"properties": {"a": {}}}, {"a": {"anything": 1}}, []),
        ({"properties": {"a": {"type": "object"}}}, {"a": {"b": 1}}, []),
        ({"properties": {"a": {"type": "object", "properties": {}}}}, {"a": {"b": 1}}, []),
        ({"properties": {"a": {"type": "object", "additionalProperties": False}}}, {"a": {"b": 1}}, ["a.b"]),
        ({"anyOf": [{"properties": {"a": {"enum": None}}}]}, {"a": 1}, []),
        ({"additionalProperties": CAT}, {"a": {"lives": 9, "b": 1}}, ["a.b"]),
        ({"patternProperties": {"^x-": {}}}, {"x-a": 1, "y": 2}, ["y"]),
        ({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}, {"a": 1, "b": 2}, []),
        ({"properties": {"pet": {"oneOf": [CAT, DOG]}}}, {"pet": {"kind": "cat", "tricks": 1}}, ["pet.tricks"]),
        ({"properties": {"pet": {"anyOf": [CAT, {"type": "null"}]}}}, {"pet": {"live": 1}}, ["pet.live"]),
        (
            {"properties": {"a": {"prefixItems": [CAT], "items": DOG}}},
            {"a": [{"lives": 1}, {"lives": 1}]},
            ["a[1].lives"],
        ),
        ({"properties": {"next": {"$ref": "#"}}}, {"next": {"next": {"b": 1}}}, ["next.next.b"]),
    ],
)
def test_undeclared_arguments(schema, arguments, paths):
    assert [path for path, _ in undeclared(arguments, schema)] == paths
