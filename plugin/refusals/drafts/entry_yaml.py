"""Writes data as YAML that a person would write, and that reads back the same by JSON's rules and by YAML 1.1's."""

import re
import sys
from typing import Any

import yaml

from refusals.catalog.yaml_nodes import scalar

_STEP_KEYS = ("setup", "before", "readback", "after")
_WIDEST_FLOW = 100


class _Flow(dict[str, Any]):
    """A mapping to write on one line."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        assert isinstance(self.event, yaml.ScalarEvent)
        return '"' if style == "'" and not re.search(r'["\\]', self.event.value) else style


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # No YAML can hold half of a surrogate pair.
    text, style = re.sub("[\ud800-\udfff]", "\ufffd", text), None
    if "\n" in text and text.replace("\n", "").isprintable() and text.strip() == text.removesuffix("\n") != "":
        style = "|"
    elif not text.isprintable() or not isinstance(scalar(text), str):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(_Flow, lambda dumper, data: dumper.represent_mapping("tag:yaml.org,2002:map", data, True))
_Dumper.add_representer(tuple, lambda dumper, data: dumper.represent_sequence("tag:yaml.org,2002:seq", data, True))


def as_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def entry_yaml(keys: dict[str, Any]) -> str:
    """An entry's keys, with each step in its shortest form."""
    return as_yaml({key: _steps(value) if key in _STEP_KEYS else value for key, value in keys.items()})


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
    line = as_yaml(_Flow(value))
    if len(line) <= _WIDEST_FLOW and "\\n" not in line:
        return _Flow(value)
    return {key: _fitted(item) for key, item in value.items()}
