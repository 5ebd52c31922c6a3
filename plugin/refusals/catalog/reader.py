"""Reads nodes as a typed model, and reports every key and value that does not fit."""

from collections.abc import Collection
from functools import cache
from typing import Any

from msgspec import inspect as mi

from refusals.calls import Step
from refusals.catalog.model import ExecutorConfig
from refusals.catalog.values import CHECKS
from refusals.catalog.yaml_nodes import Node, to_data
from refusals.diagnostics import Finding, Location, choose, error, nearest
from refusals.keys import DERIVED
from refusals.yaml_io import quoted, read_scalar

INVALID: Any = object()

_NOUNS = {
    "Refusal": "a refusal",
    "Topic": "a topic",
    "Example": "an example",
    "Step": "a step",
    "Expect": "`expect`",
    "Retired": "`retired`",
    "Lint": "`lint`",
    "EntryLint": "an entry's `lint`",
    "CatalogSettings": "catalog.yml",
}
_ELSEWHERE = {
    "a step": ("expect", "save", "args", "repeat", "tool", "request", "run"),
    "a refusal": ("before", "after", "readback"),
    "a topic": ("calls",),
}
_Record = mi.StructType | mi.DataclassType
_Pairs = dict[str, tuple[Node, Node]]
_Sequence = mi.VarTupleType | mi.ListType

type_info = cache(mi.type_info)


def keys_of(record: _Record) -> dict[str, mi.Field]:
    """The keys that a file may hold for this class."""
    if record.cls not in _KEYS:
        derived = DERIVED if isinstance(record, mi.StructType) else ()
        _KEYS[record.cls] = {field.encode_name: field for field in record.fields if field.name not in derived}
    return _KEYS[record.cls]


_KEYS: dict[type, dict[str, mi.Field]] = {}


class Reader:
    """Reads the nodes of one file. A struct comes back as itself; a dataclass as plain data, to be filled in later."""

    def __init__(self, file: str, text: str, *, deferred: bool = False) -> None:
        self.file, self.text = file, text
        # Whether a value with a variable is left for when the executor runs.
        self.deferred = deferred
        self.findings: list[Finding] = []

    def where(self, node: Node) -> Location:
        return Location(self.file, self.text, node.line, node.column)

    def read(self, node: Node, info: mi.Type, key: str, omit: Collection[str] = ()) -> Any:
        """The value, or `INVALID` once a finding says why."""
        if isinstance(info, mi.Metadata):
            return self.annotated(node, info, key, omit)
        if isinstance(info, mi.StrType) and isinstance(node.value, str) and not (info.pattern or info.min_length):
            return node.value
        if isinstance(info, mi.AnyType):
            return to_data(node)
        if isinstance(info, mi.UnionType):
            return self.union(node, info, key)
        if isinstance(info, mi.StructType) and info.cls is Step and isinstance(node.value, str):
            node = Node({"run": (node, node)}, node.line, node.column)
        if not _same_shape(node, info):
            return self.mismatch(node, info, key)
        if isinstance(info, _Record):
            return self.record(node, info, omit=omit)
        if isinstance(node.value, list) and isinstance(info, _Sequence):
            items = [self.item(item, info.item_type, key, omit) for item in node.value]
            kept = [item for item in items if item is not INVALID]
            return kept if isinstance(info, mi.ListType) else tuple(kept)
        if isinstance(node.value, dict) and isinstance(info, mi.DictType):
            pairs = ((name, self.read(item, info.value_type, name)) for name, (_, item) in node.value.items())
            return {name: item for name, item in pairs if item is not INVALID}
        return self.scalar(node, info, key) if isinstance(node.value, str) else to_data(node)

    def item(self, node: Node, info: mi.Type, key: str, omit: Collection[str]) -> Any:
        if node.plain and node.value == "" and not isinstance(info, mi.AnyType):
            return self.invalid(node, f"an item of `{key}` is empty", "write its value, or remove the dash.")
        return self.read(node, info, key, omit)

    def annotated(self, node: Node, info: mi.Metadata, key: str, omit: Collection[str]) -> Any:
        extra = info.extra or {}
        if extra.get("deferred") and _has_variable(node):
            return node.value
        if extra.get("many") and not isinstance(node.value, list):
            node = Node([node], node.line, node.column)
        value = self.read(node, info.type, key, extra.get("omit", omit))
        if value is INVALID or value is None:
            return value
        if "limit" in extra and value > extra["limit"]:
            message = f"`{key}` is {value:,}, and the limit is {extra['limit']:,}"
            fix = "configure the tool with a lower threshold for its examples."
            self.findings.append(error("limit_exceeded", self.where(node), message, fix))
        if "check" in extra:
            self.findings += CHECKS[extra["check"]](value, self.where(node))
        return value

    def union(self, node: Node, info: mi.UnionType, key: str) -> Any:
        if node.is_null and info.includes_none:
            return None
        options = [option for option in info.types if not isinstance(option, mi.NoneType)]
        fitting = [option for option in options if _same_shape(node, option)] or options
        if len(fitting) > 1 and isinstance(node.value, str):
            fitting = [option for option in fitting if _accepts(node, option)] or fitting
        return self.read(node, fitting[0], key)

    def scalar(self, node: Node, info: mi.Type, key: str) -> Any:
        if self.deferred and _has_variable(node):
            return node.value
        value = to_data(node)
        if isinstance(info, mi.LiteralType):
            if node.value in info.values or value in info.values:
                return node.value if node.value in info.values else value
            fix = choose(str(node.value), map(str, info.values), "legal values")
            return self.invalid(node, f'`{key}` cannot be "{node.value}"', fix)
        if isinstance(info, mi.IntType | mi.FloatType):
            value = read_scalar(str(node.value))
            if type(value) not in (int, float) or (isinstance(info, mi.IntType) and value != int(value)):
                return self.mismatch(node, info, key)
            if broken := _broken_bound(value, info):
                return self.invalid(
                    node, f"`{key}` is {node.value}, and must be {broken}", f"use a number that is {broken}."
                )
            return int(value) if isinstance(info, mi.IntType) else value
        if isinstance(info, mi.BoolType) and not isinstance(value, bool):
            return self.mismatch(node, info, key)
        return node.value if isinstance(info, mi.StrType) else value

    def record(
        self, node: Node, info: _Record, *, omit: Collection[str] = (), also: Collection[str] = (), noun: str = ""
    ) -> Any:
        """Reads a mapping as a class. `also` names keys that are legal here and read by someone else."""
        assert isinstance(node.value, dict)
        noun = noun or _NOUNS.get(info.cls.__name__, "an executor")
        fields = keys_of(info)
        values: dict[str, Any] = {}
        places: dict[str, tuple[int, int]] = {}
        rest: _Pairs = {}
        pairs = node.value
        if info.cls is not ExecutorConfig and (pairs.keys() - fields.keys() or (omit and pairs.keys() & omit)):
            pairs = self.respelt(pairs, [*(name for name in fields if name not in omit), *also], noun)
        for key, (key_node, item) in pairs.items():
            if key.startswith("x-") or key in also:
                continue
            places[key] = (key_node.line, key_node.column)
            if key not in fields:
                rest[key] = (key_node, item)
                continue
            field = fields[key]
            if item.is_null and not isinstance(_bare(field.type), mi.AnyType):
                if item.value == "" or field.required:
                    del places[key]
                continue
            if (value := self.read(item, field.type, key)) is not INVALID:
                values[field.name] = value
        where = Location(self.file, self.text, node.line, node.column, 0, places)
        lacking = [key for key, field in fields.items() if field.required and field.name not in values]
        for key in lacking:
            if key not in places:
                self.findings.append(
                    error("missing_key", where, f'{noun} needs the key "{key}"', f"add `{key}:` with its value.")
                )
        if isinstance(info, mi.DataclassType):
            return values
        if info.cls is ExecutorConfig:
            own = Node(rest, node.line, node.column)
            values |= {"own": to_data(own), "own_nodes": own}
        if "where" in info.cls.__struct_fields__:
            values["where"] = where
        return info.cls(**values, **{fields[key].name: "" for key in lacking})

    def respelt(self, pairs: _Pairs, legal: list[str], noun: str) -> _Pairs:
        """Reports unknown keys. A likely slip is read as the key that was meant, so that one slip gives one error."""
        kept: _Pairs = {}
        for key, pair in pairs.items():
            if key in legal:
                kept[key] = pair
            elif not key.startswith("x-"):
                where = Location(self.file, self.text, pair[0].line, pair[0].column, len(key))
                owner = next((owner for owner, keys in _ELSEWHERE.items() if key in keys and owner != noun), None)
                fix = choose("" if owner else key, legal, "legal keys")
                fix = f"`{key}` is a key of {owner}. Move it there, or {fix}" if owner else fix
                self.findings.append(error("unknown_key", where, f'{noun} has no key "{key}"', fix))
                kept |= {meant: pair for meant in nearest(key, legal) if meant not in pairs and not owner}
        return kept

    def mismatch(self, node: Node, info: mi.Type, key: str) -> Any:
        wanted = _wanted(info)
        found = {list: "a list", dict: "a mapping"}.get(type(node.value)) or f'"{node.value}"'
        fix = f"write {wanted} here."
        if wanted == "text":
            line = self.text.split("\n")[node.line - 1]
            lead, value = line[: node.column - 1], line[node.column - 1 :].rstrip()
            if "{" not in lead and "[" not in lead and (value[:1] + value[-1:] in ("{}", "[]") or lead.endswith("- ")):
                fix = f"if it is meant as text, write the line as:\n{lead}{quoted(value)}"
        if key == "executor" and isinstance(node.value, dict):
            fix = "`executor` names one. They are defined under `executors`, in catalog.yml."
        elif key == "retired":
            fix = "write {since: VERSION}, with `use: ID` if another entry takes its place."
        elif wanted == "one step" and isinstance(node.value, list):
            fix = "keep one call here and move the earlier ones to `setup`. For argv, write {run: [program, argument]}."
        return self.invalid(node, f"`{key}` takes {wanted}, not {found}", fix)

    def invalid(self, node: Node, message: str, fix: str) -> Any:
        self.findings.append(error("invalid_value", self.where(node), message, fix))
        return INVALID


def _bare(info: mi.Type) -> mi.Type:
    return _bare(info.type) if isinstance(info, mi.Metadata) else info


def _has_variable(node: Node) -> bool:
    return isinstance(node.value, str) and "${" in node.value


def _same_shape(node: Node, info: mi.Type) -> bool:
    info = _bare(info)
    if isinstance(info, mi.UnionType):
        return any(_same_shape(node, option) for option in info.types)
    if isinstance(info, _Record | mi.DictType | mi.TypedDictType):
        return isinstance(node.value, dict)
    return isinstance(node.value, list if isinstance(info, mi.CollectionType | mi.TupleType) else str)


def _accepts(node: Node, info: mi.Type) -> bool:
    info = _bare(info)
    if isinstance(info, mi.LiteralType):
        return node.value in info.values
    kinds: dict[type, tuple[type, ...]] = {mi.IntType: (int,), mi.FloatType: (int, float), mi.BoolType: (bool,)}
    return type(to_data(node)) in kinds.get(type(info), (str,))


def _broken_bound(value: float, info: mi.IntType | mi.FloatType) -> str | None:
    bounds = (
        (info.ge is not None and value < info.ge, f"at least {info.ge}"),
        (info.gt is not None and value <= info.gt, f"more than {info.gt}"),
        (info.le is not None and value > info.le, f"at most {info.le}"),
        (info.lt is not None and value >= info.lt, f"less than {info.lt}"),
    )
    return next((words for broken, words in bounds if broken), None)


def _wanted(info: mi.Type) -> str:
    if isinstance(info, mi.StructType) and info.cls is Step:
        return "one step"
    if isinstance(info, _Record):
        return f"a mapping with the keys {', '.join(keys_of(info))}"
    names: dict[type, str] = {
        mi.IntType: "a whole number",
        mi.FloatType: "a number",
        mi.BoolType: "true or false",
        mi.DictType: "a mapping",
    }
    return "a list" if isinstance(info, mi.CollectionType) else names.get(type(info), "text")
