"""Checks a JMESPath expression over a reply, before it is ever run.

Besides bad syntax, it finds valid expressions that always give null or false. With `!=` or `!`, those would pass
whatever the reply is.
"""

import re
import warnings
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

from refusals.model.diagnostics import suggest_choice

# What an expression can read of a reply.
REPLY_MEMBERS = ("status", "text", "json", "xml", "headers", "stdout", "stderr")
# A chain of plain names under `json` is always valid, and spares most catalogs the import of jmespath.
_PLAIN_JSON_PATH = re.compile(r"json(\.[A-Za-z_]\w*|\[\d{1,9}\])+", re.ASCII)
# These nodes, and the projections, give the result of their first child to their other children.
_CHAINING_NODES = ("subexpression", "index_expression", "pipe")

# A node of jmespath's syntax tree, with a `type`, `children`, and perhaps a `value`.
_SyntaxNode = dict[str, Any]


class Mistake(NamedTuple):
    """What is wrong with an expression. `description` completes a sentence that starts with the expression."""

    description: str
    fix: str


@lru_cache(maxsize=1024)
def find_mistake(text: str, members: tuple[str, ...]) -> Mistake | None:
    """Return the first mistake in an expression over a reply that has these members. None if there is none."""
    if _PLAIN_JSON_PATH.fullmatch(text):
        return None
    import jmespath

    try:
        tree: Any = jmespath.compile(text).parsed
    except (jmespath.exceptions.JMESPathError, RecursionError, ValueError) as failure:
        reason = str(failure).splitlines()[0].rstrip(":")
        fix = "write 'text' in single quotes, `3` and `true` in backticks, and a dash as headers.\"x-id\"."
        return Mistake(f"is not JMESPath: {reason}", fix)
    return _check_tree(tree, members, reads_reply=True)


@lru_cache(maxsize=1024)
def reads_xml(text: str) -> bool:
    """Tell whether a valid expression reads the reply's `xml`."""
    if "xml" not in text:
        return False
    return find_mistake(text, tuple(name for name in REPLY_MEMBERS if name != "xml")) is not None


def _check_tree(node: _SyntaxNode, members: Collection[str], *, reads_reply: bool) -> Mistake | None:
    """`reads_reply` says that the node is applied to the reply itself, and not to a part of it."""
    kind = node["type"]
    children = [child for child in node["children"] if isinstance(child, dict)]
    mistake = None
    if kind == "field":
        mistake = _check_field(node["value"], members, reads_reply)
    elif kind == "subexpression":
        mistake = _check_dot(children[0], children[1], reads_reply)
    elif kind == "function_expression":
        mistake = _check_function(node["value"], children)
    elif kind == "expref":
        reads_reply = False
    for child in children:
        mistake = mistake or _check_tree(child, members, reads_reply=reads_reply)
        if kind in _CHAINING_NODES or kind.endswith("projection"):
            reads_reply = False
    return mistake


def _check_field(name: str, members: Collection[str], reads_reply: bool) -> Mistake | None:
    if name in ("true", "false", "null"):
        return Mistake(f"reads {name} as the name of a member", f"put it in backticks: `{name}`.")
    if reads_reply and name not in members:
        fix = f"start from one of {', '.join(members)}, as in json.{name}. Text goes in 'single quotes'."
        return Mistake(f'reads "{name}", which a reply does not have', fix)
    return None


def _check_dot(left: _SyntaxNode, right: _SyntaxNode, reads_reply: bool) -> Mistake | None:
    if left["type"] == "not_expression":
        return Mistake("negates only the part before the dot", "write !(json.ok), with the parentheses.")
    if reads_reply and left.get("value") == "headers" and right["type"] == "field":
        lower_case = right["value"].lower()
        if right["value"] != lower_case:
            return Mistake("names a header with capitals", f'header names are lower case: headers."{lower_case}".')
    return None


def _check_function(name: str, arguments: list[_SyntaxNode]) -> Mistake | None:
    from refusals.catalog.expression_functions import Functions

    known = sorted(vars(Functions)["FUNCTION_TABLE"])
    if name not in known:
        return Mistake(f'calls "{name}", which JMESPath does not have', suggest_choice(name, known, "functions"))
    if name == "regex":
        return _check_regex_call(arguments)
    return None


def _check_regex_call(arguments: list[_SyntaxNode]) -> Mistake | None:
    fix = "write regex(text, 'id=(\\d+)'), with the Python regex in single quotes and the wanted part in group 1."
    if len(arguments) != 2:
        return Mistake("does not give regex() a text and a pattern", fix)
    if arguments[1]["type"] != "literal":
        return None
    problem = regex_problem(str(arguments[1]["value"]), needs_group=True)
    if problem is None:
        return None
    return Mistake(f"has a pattern that cannot be used: {problem}", fix)


def regex_problem(pattern: str, replacement: str = "", *, needs_group: bool = False) -> str | None:
    """Say why a regex that a user wrote cannot be used, or return None if it can."""
    try:
        # Python only warns of [[:digit:]], which it does not read as a class.
        with warnings.catch_warnings(action="error"):
            compiled = re.compile(pattern)
            compiled.sub(replacement, "")
    except (re.error, Warning, IndexError, OverflowError, RecursionError) as failure:
        return str(failure)
    if needs_group and not compiled.groups:
        return "it has no group"
    return None
