"""Translates a JMESPath expression into a jq filter that gives the same value, for jq 1.6 and later."""

import re
from functools import lru_cache
from typing import Any

import jmespath

from refusals.render import shell
from refusals.render.scripts.plan import NoScript
from refusals.util.json_values import to_json

# To jq alone, "", [] and {} are true.
_TRUTHY = '(IN(null, false, "", [], {}) | not)'
_HOLDS = 'IN(null, false, 0, "", [], {}) | not'
# As in the executor, a header that is repeated has all its values.
_HEADERS = (
    r'([$headers | splits("\r\n") | capture("^(?<key>[^: ]+): *(?<value>.*)") | .key |= ascii_downcase]'
    r' | group_by(.key) | map(.[0].key as $key | {($key): map(.value) | join(if $key == "set-cookie" then "\n"'
    r' else ", " end)}) | add)'
)
# Each member of a reply, with the jq code that makes it from the script's variables.
_OF_A_RESPONSE = {"json": "[$body | fromjson?][0]", "status": "($code | tonumber)", "text": "$body", "xml": "$xml"}
_OF_A_COMMAND = _OF_A_RESPONSE | {"text": "($body + $errors)", "stdout": "$body", "stderr": "$errors"}
# A shell function that does what `xml_values.parse_xml` does, because jq reads no XML.
XML_FUNCTION = """\
xml_as_json() {
  python3 -c '
import json, sys, xml.etree.ElementTree as ET
def name(tag): return tag.rpartition("}")[2]
def value(node):
    found = {}
    for key, item in [*(("@" + name(k), v) for k, v in node.items()), *((name(c.tag), value(c)) for c in node)]:
        found.setdefault(key, []).append(item)
    text = "".join([node.text or "", *(child.tail or "" for child in node)]).strip()
    members = {key: items[0] if len(items) == 1 else items for key, items in found.items()}
    return {**members, "#text": text} if members and text else members or text
body = sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()
root = None if "<!ENTITY" in body else ET.fromstring(body)
print(json.dumps({name(root.tag): value(root)}))' 2>/dev/null || echo null
}"""
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
# A filter that starts so reads nothing but the reply's JSON.
_PATH_INTO_JSON = re.compile(r"\.json(?P<path>(?:\.\w+|\[-?\d+\])*)(?P<rest>$| .*)", re.DOTALL)

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_EQUALITY = {"eq": "==", "ne": "!="}
_ORDER = {"lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
# Only two numbers or two texts have an order. One of each is an error.
_ORDERING = (
    'if map(type) - ["number", "string"] != [] then null '
    'elif (.[0] | type) != (.[1] | type) then error("type") else .[0] {operator} .[1] end'
)
# Each gets the list of its arguments. As in JMESPath, an argument of another type is an error.
_FUNCTIONS = {
    ("length", 1): '.[0] | if type | . == "string" or . == "array" or . == "object" then length else error("type") end',
    ("starts_with", 2): ".[1] as $start | .[0] | startswith($start)",
    ("ends_with", 2): ".[1] as $last | .[0] | endswith($last)",
    ("contains", 2): (
        '.[1] as $part | .[0] | if type == "array" then map(. == $part) | any '
        'elif type == "string" then contains($part) else error("type") end'
    ),
    ("to_string", 1): ".[0] | tostring",
}
# Python's regular expressions have these, and jq's read them differently or not at all.
_ONLY_IN_PYTHON = re.compile(r"\(\?[P(aiLmsux-]|\\[ZNuU]|\{,")

# A node of jmespath's syntax tree, with a `type`, `children`, and perhaps a `value`.
_Node = dict[str, Any]


class _Untranslatable(Exception):
    """The expression has a part that no filter here stands for."""


@lru_cache(maxsize=1024)
def jq_filter(expression: str) -> str:
    """Return the filter for an expression. Where that has no value, it gives null or fails. Raises `NoScript`."""
    tree: Any = jmespath.compile(expression).parsed
    try:
        return _path(tree) or _filter(tree)
    except _Untranslatable:
        raise NoScript(f"jq has no filter for `{expression}`") from None


@lru_cache(maxsize=1024)
def jq_condition(expression: str) -> str:
    """Return the filter that gives true if a condition holds. Otherwise it gives another value, or fails."""
    tree: Any = jmespath.compile(expression).parsed
    match tree:
        # The commonest condition needs no guard against failing, and reads far better without one.
        case {"type": "comparator", "value": "eq", "children": [left, {"type": "literal", "value": value}]}:
            if _path(left) and value is not None:
                return f"{_path(left)} == {to_json(value)}"
        case {"type": "comparator" | "not_expression"}:
            return jq_filter(expression)
    return f"{jq_filter(expression)} | {_HOLDS}"


def members_read(program: str) -> set[str]:
    """Return the members of the reply that a filter may read. After another name, one belongs to something else."""
    return set(re.findall(r"(?<![\w\]])\.(\w+)", _STRING.sub('""', program)))


def command(program: str, options: str, *, is_command: bool) -> str:
    """Write the command that applies a filter to the last reply. The script has its parts in files and in `$code`."""
    words = ["jq", *options.split()]
    if found := _PATH_INTO_JSON.fullmatch(program):
        path = "." + found["path"].removeprefix(".")
        return " ".join([*words, shell.word(path + found["rest"]), '"$body"'])
    known = _OF_A_COMMAND if is_command else _OF_A_RESPONSE | {"headers": _HEADERS}
    members = ", ".join(f"{name}: {code}" for name, code in known.items() if name in members_read(program))
    words.append("-n")
    words += [f'--rawfile {name} "${name}"' for name in ("body", "errors", "headers") if f"${name}" in members]
    if "$xml" in members:
        words.append('--argjson xml "$(xml_as_json <"$body")"')
    if "$code" in members:
        words.append('--arg code "$code"')
    return " ".join([*words, shell.word(f"{{{members}}} | {program}")])


def _path(node: _Node) -> str | None:
    """Write a chain of names and indexes, such as `.json.items[0]`. Any other node gives None."""
    parts = _path_parts(node)
    if parts is None:
        return None
    return "." + "".join(parts).removeprefix(".")


def _path_parts(node: _Node) -> list[str] | None:
    match node["type"]:
        case "identity" | "current":
            return []
        case "field" if _PLAIN_NAME.fullmatch(node["value"]):
            return [f".{node['value']}"]
        case "field" | "index":
            return [f"[{to_json(node['value'])}]"]
        case "subexpression" | "index_expression":
            parts = []
            for child in node["children"]:
                child_parts = _path_parts(child)
                if child_parts is None:
                    return None
                parts += child_parts
            return parts
    return None


def _filter(node: _Node) -> str:
    """Write a node so that it can stand beside any operator."""
    path = _path(node)
    if path == ".":
        return path
    if path is not None:
        # jq fails on a member of a list or a text, where JMESPath gives null.
        return f"[({path})?][0]"
    if node["type"] == "literal":
        return to_json(node["value"])
    if node["type"] == "slice":
        raise _Untranslatable
    if node["type"] == "function_expression":
        return f"({_function(node)})"
    return f"({_operation(node, [_filter(child) for child in node['children']])})"


def _operation(node: _Node, operands: list[str]) -> str:
    match node["type"], operands:
        case "subexpression" | "index_expression" | "pipe", _:
            return " | ".join(operands)
        case "comparator", [left, right] if node["value"] in _EQUALITY:
            return f"{left} {_EQUALITY[node['value']]} {right}"
        case "comparator", [left, right]:
            return f"[{left}, {right}] | " + _ORDERING.format(operator=_ORDER[node["value"]])
        case "or_expression", [left, right]:
            return f"if {left} | {_TRUTHY} then {left} else {right} end"
        case "and_expression", [left, right]:
            return f"if {left} | {_TRUTHY} then {right} else {left} end"
        case "not_expression", [operand]:
            return f"{operand} | {_TRUTHY} | not"
        case "projection", [items, each]:
            return _for_a_list(items, f"map({each} | values)")
        case "filter_projection", [items, each, condition]:
            return _for_a_list(items, f"map(select({condition} | {_TRUTHY}) | {each} | values)")
        case "flatten", [items]:
            return _for_a_list(items, "flatten(1)")
    raise _Untranslatable


def _for_a_list(items: str, action: str) -> str:
    return f'{items} | if type == "array" then {action} else null end'


def _function(node: _Node) -> str:
    name = node["value"]
    arguments = node["children"]
    if name == "regex":
        return _regex(*arguments)
    if (name, len(arguments)) not in _FUNCTIONS:
        raise _Untranslatable
    return f"[{', '.join(map(_filter, arguments))}] | {_FUNCTIONS[name, len(arguments)]}"


def _regex(text: _Node, pattern: _Node) -> str:
    if pattern["type"] != "literal" or _ONLY_IN_PYTHON.search(str(pattern["value"])):
        raise _Untranslatable
    # With this flag, ^ and $ match at each line.
    literal = to_json(f"(?m){pattern['value']}")
    return f"[{_filter(text)} | strings | match({literal}).captures[0].string][0]"
