"""Reads the JSON and YAML that are typed on the command line, as a whole step or as one value in it."""

from typing import Any

from refusals.catalog import yaml_repair
from refusals.catalog.yaml_nodes import Node, to_data
from refusals.model.diagnostics import Location, Problem, error, has_errors
from refusals.util.json_values import parse_json
from refusals.util.yaml_io import read_scalar


def read_value(text: str, where: Location) -> Any:
    """Return the value of an argument or a body, typed as a plain scalar, as JSON or as YAML. Raises `Problem`."""
    if not text:
        return ""
    if not text.startswith(("{", "[", '"', "'")):
        return read_scalar(text)
    value = parse_json(text)
    if value is not None:
        return value
    return to_data(_parse_yaml(text, where))


def read_step_keys(text: str, where: Location) -> dict[str, Any]:
    """Return the keys of a step that is typed as JSON or YAML. Raises `Problem`."""
    as_json = parse_json(text)
    if isinstance(as_json, dict):
        return as_json
    keys = to_data(_parse_yaml(text, where))
    if not isinstance(keys, dict):
        raise Problem(error("invalid_value", where, "this is not a step", "write a step's keys in braces."))
    return keys


def _parse_yaml(text: str, where: Location) -> Node:
    node, findings = yaml_repair.parse(text, where.file or "")
    if node and not has_errors(findings):
        return node
    repaired = _parse_with_missing_quotes(text)
    if repaired is None:
        raise Problem(*findings)
    return repaired


def _parse_with_missing_quotes(text: str) -> Node | None:
    """Parse one line in braces or brackets that lacks only quotes, such as {path: ${tmp}/a}."""
    if text[0] + text[-1] not in ("{}", "[]") or "\n" in text:
        return None
    # The catalog's reader adds the quotes only to a value that stands under a key.
    root, findings = yaml_repair.parse(f"step: {text}", "")
    codes = [finding.code for finding in findings]
    if not root or not isinstance(root.value, dict) or codes != ["yaml_syntax"]:
        return None
    node: Node = root.value["step"][1]
    # It may have put the whole text in quotes.
    if isinstance(node.value, str):
        return None
    return node
