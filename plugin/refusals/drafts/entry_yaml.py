"""Lays out the keys of a draft as YAML, with each step in its shortest form."""

from typing import Any

from refusals.yaml_io import FlowMapping, to_yaml

_STEP_KEYS = ("setup", "before", "readback", "after")
_WIDEST_FLOW = 100


def entry_yaml(keys: dict[str, Any]) -> str:
    """An entry's keys, with each step in its shortest form."""
    return to_yaml({key: _steps(value) if key in _STEP_KEYS else value for key, value in keys.items()})


def _steps(steps: dict[str, Any] | list[dict[str, Any]]) -> Any:
    if isinstance(steps, list):
        return _steps(steps[0]) if len(steps) == 1 else list(map(_steps, steps))
    if steps.keys() == {"run"} and isinstance(steps["run"], str):
        return steps["run"]
    return _fitted(steps)


def _fitted(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_fitted, value))
    if not isinstance(value, dict):
        return value
    line = to_yaml(FlowMapping(value))
    if len(line) <= _WIDEST_FLOW and "\\n" not in line:
        return FlowMapping(value)
    return {key: _fitted(item) for key, item in value.items()}
