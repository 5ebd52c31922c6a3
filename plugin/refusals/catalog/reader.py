"""Reads YAML nodes as a typed model, and reports every key and value that does not fit.

The reader follows the model's type annotations, so a new key needs no change here.
"""

from collections.abc import Collection
from functools import cache
from typing import Any

from msgspec import inspect as mi

from refusals.catalog import shapes, yaml_repair
from refusals.catalog.executor_config import OWN_KEYS, ExecutorConfig
from refusals.catalog.shapes import NumberType, RecordType
from refusals.catalog.values import CHECKS
from refusals.catalog.yaml_nodes import Node, Pairs, to_data
from refusals.model.diagnostics import Finding, Location, error, nearest, suggest_choice
from refusals.model.keys import DERIVED
from refusals.util.json_values import is_number
from refusals.util.yaml_io import read_scalar

# What the reader returns in place of a value, after it has reported why.
INVALID: Any = object()

# Keys with this prefix are the user's own, and are ignored.
_EXTENSION_PREFIX = "x-"
_SequenceType = mi.VarTupleType | mi.ListType
_keys_by_class: dict[type, dict[str, mi.Field]] = {}

type_info = cache(mi.type_info)


def keys_of(record: RecordType) -> dict[str, mi.Field]:
    """Return the keys that a file may hold for this class, each with its field."""
    if record.cls not in _keys_by_class:
        fields = list(record.fields)
        if isinstance(record, mi.StructType):
            fields = [field for field in fields if field.name not in DERIVED]
        _keys_by_class[record.cls] = {field.encode_name: field for field in fields}
    return _keys_by_class[record.cls]


class Reader:
    """Reads the nodes of one file, and collects what is wrong with them in `findings`.

    A struct comes back as itself. A dataclass comes back as plain data, whose variables are filled in later. With
    `deferred`, a scalar that holds a variable is accepted as any type, and is left for when the executor runs.
    """

    def __init__(self, file: str, text: str, *, deferred: bool = False) -> None:
        self.file = file
        self.text = text
        self.deferred = deferred
        self.findings: list[Finding] = []

    def where(self, node: Node, width: int = 0) -> Location:
        """Return the place of a node in this file."""
        return Location(self.file, self.text, node.line, node.column, width)

    def read(self, node: Node, info: mi.Type, key: str, omit: Collection[str] = ()) -> Any:
        """Return the node as the type `info`, or `INVALID`.

        `key` is what diagnostics call the value. `omit` names keys of a nested class that are not legal here.
        """
        if isinstance(info, mi.Metadata):
            return self._read_annotated(node, info, key, omit)
        if isinstance(info, mi.StrType) and isinstance(node.value, str):
            return node.value
        if isinstance(info, mi.AnyType):
            return to_data(node)
        if isinstance(info, mi.UnionType):
            if node.is_null and info.includes_none:
                return None
            return self.read(node, shapes.best_option(node, info), key)
        if isinstance(node.value, str) and shapes.is_step(info):
            # Text in place of a step is short for {run: text}.
            node = Node({"run": (node, node)}, node.line, node.column)
        if not shapes.same_shape(node, info):
            return self._wrong_type(node, info, key)
        if isinstance(info, RecordType):
            return self.record(node, info, omit=omit, noun=shapes.noun_for(info, key))
        if isinstance(node.value, str):
            return self._read_scalar(node, info, key)
        if isinstance(node.value, list) and isinstance(info, _SequenceType):
            return self._read_list(node.value, info, key, omit)
        if isinstance(node.value, dict) and isinstance(info, mi.DictType):
            return self._read_dict(node.value, info)
        return to_data(node)

    def record(
        self, node: Node, info: RecordType, *, omit: Collection[str] = (), also: Collection[str] = (), noun: str = ""
    ) -> Any:
        """Read a mapping as a class.

        `also` names keys that are legal here, but that other code reads. `noun` is what diagnostics call the mapping.
        """
        assert isinstance(node.value, dict)
        noun = noun or shapes.noun_for(info, "")
        fields = keys_of(info)
        pairs = node.value
        # An executor's other keys belong to its kind, and are checked when that kind is known.
        keeps_other_keys = info.cls is ExecutorConfig
        if not keeps_other_keys and (pairs.keys() - fields.keys() or pairs.keys() & omit):
            legal = [name for name in fields if name not in omit]
            pairs = self.correct_keys(pairs, [*legal, *also], noun)
        values, positions = self._read_fields(pairs, fields, also)
        where = Location(self.file, self.text, node.line, node.column, 0, positions)
        missing = self._check_required(fields, values, where, noun)
        if isinstance(info, mi.DataclassType):
            return values
        if keeps_other_keys:
            others = {key: pairs[key] for key in positions if key not in fields}
            values["own_nodes"] = Node(self._own_pairs(others), node.line, node.column)
            values["own"] = to_data(values["own_nodes"])
        if "where" in info.cls.__struct_fields__:
            values["where"] = where
        # With empty text for what is missing, the other checks can still run.
        return info.cls(**values, **dict.fromkeys(missing, ""))

    def _own_pairs(self, others: Pairs) -> Pairs:
        """Return an executor's own keys: those beside the common keys, and those under `with`."""
        if OWN_KEYS not in others:
            return others
        _, nested = others.pop(OWN_KEYS)
        if not isinstance(nested.value, dict) or not others.keys().isdisjoint(nested.value):
            message = f"`{OWN_KEYS}` must be a mapping of keys that are not also written beside it"
            self.invalid(nested, message, f"write each key once, as in `{OWN_KEYS}: {{version: 3}}`.")
            return others
        return others | nested.value

    def correct_keys(self, pairs: Pairs, legal: list[str], noun: str) -> Pairs:
        """Report the unknown keys, and return the legal ones.

        A likely typo is returned as the key that was meant, so that one typo gives one error.
        """
        corrected: Pairs = {}
        for key, pair in pairs.items():
            if key in legal:
                corrected[key] = pair
                continue
            if key.startswith(_EXTENSION_PREFIX):
                continue
            place = shapes.proper_place(key, noun)
            fix = shapes.unknown_key_fix(key, legal, place)
            self.findings.append(error("unknown_key", self.where(pair[0], len(key)), f'{noun} has no key "{key}"', fix))
            similar = nearest(key, legal)
            if place is None and similar and similar[0] not in pairs:
                corrected[similar[0]] = pair
        return corrected

    def invalid(self, node: Node, message: str, fix: str) -> Any:
        """Report a value that cannot be used, and return `INVALID`."""
        self.findings.append(error("invalid_value", self.where(node), message, fix))
        return INVALID

    def _read_fields(
        self, pairs: Pairs, fields: dict[str, mi.Field], ignored: Collection[str]
    ) -> tuple[dict[str, Any], dict[str, tuple[int, int]]]:
        """Return the valid values by attribute, and the line and column of each key that counts as written."""
        values: dict[str, Any] = {}
        positions = {}
        for key, (key_node, node) in pairs.items():
            if key.startswith(_EXTENSION_PREFIX) or key in ignored:
                continue
            positions[key] = (key_node.line, key_node.column)
            field = fields.get(key)
            if field is None:
                continue
            if node.is_null and not isinstance(shapes.without_metadata(field.type), mi.AnyType):
                # `code: null` means something, so it counts as written. `code:` with nothing after it does not.
                if node.value == "" or field.required:
                    del positions[key]
                elif _keeps_null(field):
                    values[field.name] = None
                continue
            value = self.read(node, field.type, key)
            if value is not INVALID:
                values[field.name] = value
        return values, positions

    def _check_required(
        self, fields: dict[str, mi.Field], values: dict[str, Any], where: Location, noun: str
    ) -> list[str]:
        """Return the required attributes that have no value, and report those that are not written at all."""
        missing = []
        for key, field in fields.items():
            if field.name in values or not field.required:
                continue
            missing.append(field.name)
            if key not in where.keys:
                fix = f"add `{key}:` with its value."
                self.findings.append(error("missing_key", where, f'{noun} needs the key "{key}"', fix))
        return missing

    def _read_annotated(self, node: Node, info: mi.Metadata, key: str, omit: Collection[str]) -> Any:
        """Read a value, and apply the options that `keys.key()` gave it."""
        options = info.extra or {}
        if options.get("deferred") and _has_variable(node):
            return node.value
        if options.get("many") and not isinstance(node.value, list):
            node = Node([node], node.line, node.column)
        value = self.read(node, info.type, key, options.get("omit", omit))
        if value is INVALID or value is None:
            return value
        if "prose" in options and "#" in self.text:
            self.findings += yaml_repair.check_sentences(node, self.where(node))
        if "limit" in options and value > options["limit"]:
            message = f"`{key}` is {value:,}, and the limit is {options['limit']:,}"
            fix = "configure the tool with a lower threshold for its examples."
            self.findings.append(error("limit_exceeded", self.where(node), message, fix))
        if "check" in options:
            check = CHECKS[options["check"]]
            self.findings += check(value, self.where(node))
        return value

    def _read_list(self, nodes: list[Node], info: _SequenceType, key: str, omit: Collection[str]) -> Any:
        items = []
        for node in nodes:
            if node.plain and node.value == "" and not isinstance(info.item_type, mi.AnyType):
                self.invalid(node, f"an item of `{key}` is empty", "write its value, or remove the dash.")
                continue
            item = self.read(node, info.item_type, key, omit)
            if item is not INVALID:
                items.append(item)
        if isinstance(info, mi.ListType):
            return items
        return tuple(items)

    def _read_dict(self, pairs: Pairs, info: mi.DictType) -> dict[str, Any]:
        values = {}
        for name, (_, node) in pairs.items():
            value = self.read(node, info.value_type, name)
            if value is not INVALID:
                values[name] = value
        return values

    def _read_scalar(self, node: Node, info: mi.Type, key: str) -> Any:
        if self.deferred and _has_variable(node):
            return node.value
        if isinstance(info, mi.LiteralType):
            return self._read_literal(node, info, key)
        if isinstance(info, NumberType):
            return self._read_number(node, info, key)
        value = to_data(node)
        if isinstance(info, mi.BoolType) and not isinstance(value, bool):
            return self._wrong_type(node, info, key)
        return value

    def _read_literal(self, node: Node, info: mi.LiteralType, key: str) -> Any:
        for value in (node.value, to_data(node)):
            if value in info.values:
                return value
        fix = suggest_choice(str(node.value), map(str, info.values), "legal values")
        return self.invalid(node, f'`{key}` cannot be "{node.value}"', fix)

    def _read_number(self, node: Node, info: NumberType, key: str) -> Any:
        # A number in quotes is accepted too.
        number = read_scalar(str(node.value))
        if not is_number(number):
            return self._wrong_type(node, info, key)
        if isinstance(info, mi.IntType):
            if number != int(number):
                return self._wrong_type(node, info, key)
            number = int(number)
        bound = shapes.broken_bound(number, info)
        if bound:
            return self.invalid(node, f"`{key}` is {node.value}, and must be {bound}", f"use a number that is {bound}.")
        return number

    def _wrong_type(self, node: Node, info: mi.Type, key: str) -> Any:
        keys = keys_of(info) if isinstance(info, RecordType) else {}
        wanted = shapes.describe_type(info, keys)
        fix = shapes.wrong_type_fix(node, info, key, self.text) or f"write {wanted} here."
        return self.invalid(node, f"`{key}` takes {wanted}, not {shapes.describe_node(node)}", fix)


def _keeps_null(field: mi.Field) -> bool:
    return isinstance(field.type, mi.Metadata) and "keeps_null" in (field.type.extra or {})


def _has_variable(node: Node) -> bool:
    return isinstance(node.value, str) and "${" in node.value
