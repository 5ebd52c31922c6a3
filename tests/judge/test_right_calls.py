"""Which calls a lock names, and which arguments a tool's schema leaves undeclared."""

import pytest

from refusals.catalog.operations import names_call
from refusals.model.calls import Call
from refusals.util.json_schemas import undeclared


def http(request, **rest):
    return Call(request=request, **rest)


@pytest.mark.parametrize(
    ("lock", "call", "hit"),
    [
        ("refund", Call(tool="refund"), True),
        ("refund", Call(tool="refund_status"), False),
        ("refund", http("POST /tools/refund"), True),
        ("DELETE /docs/{id}", http("DELETE /docs/7?force=1"), True),
        ("DELETE /docs/{id}", http("GET /docs/7"), False),
        ("t.sh refund", Call(run="sh bin/t.sh refund"), True),
        ("git push", Call(run="sh -c 'git push'"), True),
        ("DELETE /docs/:id", http("DELETE /docs/7"), True),
        ("git push", Call(run="git fetch"), False),
        ("git push", Call(run="git stash push"), False),
        ("git push", Call(run="git commit -m 'git push'"), False),
        ("git push", Call(run="sh -c 'cd a && git stash push'"), False),
        ("git push", Call(run="sh -c 'git fetch; git push -f'"), True),
        ("git push --force", Call(run="git push origin --force"), True),
        ("git push --force", Call(run="git push origin"), False),
        ("gh pr merge", Call(run="gh pr view 1"), False),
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
