"""Code that runs in users' production reads no private attribute of another object, and no bytecode."""

import ast
import re

import pytest

from kit import ROOT

PRIVATE = re.compile(r"_[a-z]\w*|co_\w+")
# A named tuple's public method.
ALLOWED = {"_replace"}


def private_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            name = node.attr
        elif isinstance(node, ast.alias):
            name = node.name
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # As in `getattr(request, "_body")`.
            name = node.value
        else:
            continue
        if PRIVATE.fullmatch(name) and name not in ALLOWED:
            yield name


@pytest.mark.parametrize("path", sorted(ROOT.glob("plugin/refusals/runtime/*.py")), ids=lambda path: path.name)
def test_the_runtime_reads_nothing_private(path):
    assert list(private_names(path.read_text("utf-8"))) == []


@pytest.mark.parametrize("source", ["request._body", "getattr(a, '_body')", "from a import _b", "f.__code__.co_names"])
def test_each_way_to_read_one_is_found(source):
    assert list(private_names(source))
