"""A broken call's hint comes from its cause, and never from the tool's words."""

import pytest

from kit import refusals

TOOL = """
import time

def fail(words):
    raise RuntimeError(words)

def hang():
    time.sleep(60)
"""


@pytest.mark.parametrize(
    ("step", "hint"),
    [
        ("{tool: fail, args: [it was not found]}", "`refuses_with`"),
        ("{tool: fail, args: [it timed out]}", "`refuses_with`"),
        ("{tool: fail, args: [it has no tool]}", "`refuses_with`"),
        ("{tool: absent}", "name an attribute"),
        ("{tool: hang}", "`timeout`"),
        ("./absent", "install it"),
        ("sh -c 'kill -9 $$'", "is not a refusal"),
    ],
)
def test_the_hint_for_a_broken_call(make_catalog, step, hint):
    settings = "executors: {tool: {uses: python, target: tool, timeout: 2}}"
    folder = make_catalog({"catalog.yml": settings, "tool.py": TOOL, "topics/a.yml": f"title: A\ncalls: {step}"})
    (diagnostic,) = refusals("verify", "--catalog", folder, "--format", "json").json["diagnostics"]
    assert (diagnostic["code"], hint in diagnostic["fix"]) == ("call_broken", True)
