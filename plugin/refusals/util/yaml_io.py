"""Our rules for YAML scalars, and the one YAML writer.

We read unquoted scalars by JSON's rules, so that `no` and `1:30` stay text. What we write reads back the same by those
rules and by those of YAML 1.1, which other programs use. Only a number such as 1e3 is text to YAML 1.1.
"""

import json
import re
import sys
from typing import Any

import yaml

from refusals.util.json_values import Number, read_float

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,400})(?P<fraction>\.[0-9]+)?(?P<exponent>[eE][-+]?[0-9]+)?")
_CONSTANTS = {"": None, "null": None, "true": True, "false": False}
_SURROGATE = re.compile("[\ud800-\udfff]")
# JSON may hold these as they are, and YAML may not.
_ONLY_AS_AN_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_TEXT_TAG = "tag:yaml.org,2002:str"


def read_scalar(text: str) -> Any:
    """Return what an unquoted scalar stands for: null, true, false, a JSON number, or else the text itself."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if not number["fraction"] and not number["exponent"]:
        return int(text)
    return read_float(text)


class FlowMapping(dict[str, Any]):
    """A mapping that `to_yaml` writes on one line, in braces. A tuple is likewise written in brackets."""


def to_yaml(data: Any) -> str:
    """Write data as a person would: keys in their order, no aliases, no folded lines, and quotes only where needed."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def as_front_matter(keys: dict[str, object]) -> str:
    """Write the top of a Markdown page, with each key on one line and its value as JSON."""
    text = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
    escaped = _ONLY_AS_AN_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", _SURROGATE.sub("\ufffd", text))
    return f"---\n{escaped}---\n\n"


def inline_yaml(text: str) -> str:
    """Write text on one line, to stand as a key or as a value in YAML that the caller lays out."""
    return to_yaml([_SingleLine(text)]).removeprefix("- ").removesuffix("\n")


def quoted(text: str) -> str:
    """Put one line of text in the quotes that need the fewest escapes."""
    if _needs_escapes_in_double_quotes(text):
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text, ensure_ascii=False)


def _needs_escapes_in_double_quotes(text: str) -> bool:
    return '"' in text or "\\" in text


class _SingleLine(str):
    """Text that must not be written as a `|` block."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        # PyYAML would not indent the items of a list under their key.
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        assert isinstance(self.event, yaml.ScalarEvent)
        if style == "'" and not _needs_escapes_in_double_quotes(self.event.value):
            return '"'
        return style


def _represent_text(dumper: _Dumper, original: str) -> yaml.ScalarNode:
    # No YAML can hold half of a surrogate pair.
    text = _SURROGATE.sub("\ufffd", str(original))
    if _fits_a_block(text) and not isinstance(original, _SingleLine):
        return dumper.represent_scalar(_TEXT_TAG, text, style="|")
    if not text.isprintable() or not isinstance(read_scalar(text), str):
        return dumper.represent_scalar(_TEXT_TAG, text, style='"')
    return dumper.represent_scalar(_TEXT_TAG, text)


def _fits_a_block(text: str) -> bool:
    """A `|` block suits printable lines with no white space at either end, apart from a last line feed."""
    if "\n" not in text or not text.strip():
        return False
    return text.replace("\n", "").isprintable() and text.strip() == text.removesuffix("\n")


def _represent_float(dumper: _Dumper, number: float) -> yaml.ScalarNode:
    digits = repr(number)
    # With any tag but the one that PyYAML itself finds for these digits, it would write the tag too.
    tag = dumper.resolve(yaml.ScalarNode, digits, (True, False))
    return dumper.represent_scalar(tag, digits)


def _represent_flow_mapping(dumper: _Dumper, mapping: FlowMapping) -> yaml.MappingNode:
    return dumper.represent_mapping("tag:yaml.org,2002:map", mapping, flow_style=True)


def _represent_tuple(dumper: _Dumper, items: tuple[Any, ...]) -> yaml.SequenceNode:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(_SingleLine, _represent_text)
_Dumper.add_representer(float, _represent_float)
_Dumper.add_representer(Number, _represent_float)
_Dumper.add_representer(FlowMapping, _represent_flow_mapping)
_Dumper.add_representer(tuple, _represent_tuple)
