"""The short forms in which a step is typed on the command line."""

import pytest

from refusals.authoring.new.shorthand import read_step


@pytest.mark.parametrize(
    ("typed", "step"),
    [
        ("GET /a v=1.10", {"request": "GET /a", "query": {"v": 1.10}}),
        (
            "{request: PUT /a, headers: {V: 1.10}, json: 1.10}",
            {"request": "PUT /a", "headers": {"V": 1.10}, "json": 1.1},
        ),
        ('put /a If-Match: "7" Accept:null', {"request": "PUT /a", "headers": {"If-Match": '"7"', "Accept": None}}),
        ("read {path: ${tmp}/a}", {"tool": "read", "args": {"path": "${tmp}/a"}}),
        (
            'add(n="7", tags=[a, b], note=it\'s)',
            {"tool": "add", "args": {"n": "7", "tags": ["a", "b"], "note": "it's"}},
        ),
        ("run: ls", {"run": "ls"}),
    ],
)
def test_a_typed_step_keeps_its_values(typed, step):
    assert read_step(typed, "--before", ["tool", "request"]) == step
