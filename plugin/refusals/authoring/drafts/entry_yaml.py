"""Lays out the keys of a draft as YAML, with each step in its shortest form."""

from typing import Any

from refusals.util.yaml_io import FlowMapping, to_yaml

_STEP_KEYS = ("setup", "before", "readback", "after")
_MAX_ONE_LINE_WIDTH = 100


def entry_yaml(keys: dict[str, Any]) -> str:
    """Write an entry's keys as YAML, in the order given."""
    return to_yaml(_with_short_steps(keys))


def _with_short_steps(keys: dict[str, Any]) -> dict[str, Any]:
    shortened = dict(keys)
    for key in _STEP_KEYS:
        if key in keys:
            shortened[key] = _shortest_form(keys[key])
    if "examples" in keys:
        shortened["examples"] = [_with_short_steps(example) for example in keys["examples"]]
    return shortened


def _shortest_form(steps: dict[str, Any] | list[dict[str, Any]]) -> Any:
    """A list of one step is written as that step, and a step that is only a command as that command."""
    if isinstance(steps, list):
        if len(steps) == 1:
            return _shortest_form(steps[0])
        return [_shortest_form(step) for step in steps]
    if steps.keys() == {"run"} and isinstance(steps["run"], str):
        return steps["run"]
    return _on_one_line_where_it_fits(steps)


def _on_one_line_where_it_fits(value: Any) -> Any:
    if isinstance(value, list):
        return [_on_one_line_where_it_fits(item) for item in value]
    if not isinstance(value, dict):
        return value
    line = to_yaml(FlowMapping(value))
    if len(line) <= _MAX_ONE_LINE_WIDTH and "\\n" not in line:
        return FlowMapping(value)
    return {key: _on_one_line_where_it_fits(item) for key, item in value.items()}
