"""Finds the calls in Python source that make a refusal."""

import ast
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import structs

from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Location
from refusals.review.coverage.source_calls import GeneratedModules, SourceCall


def find(file: Path, text: str, generated: GeneratedModules, known_functions: Collection[str]) -> list[SourceCall]:
    """Return the calls in one file. Raises `SyntaxError`, `ValueError` or `RecursionError` if it cannot be parsed."""
    if "refuse" not in text and "invalid" not in text and not generated.may_be_used_in(text):
        return []
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    source = _Source(file, text, generated, known_functions)
    nodes = list(ast.walk(tree))
    for node in nodes:
        source.note_import(node)
    calls: list[SourceCall] = []
    for node in nodes:
        if isinstance(node, ast.Call):
            calls += source.calls_at(node)
    return sorted(calls, key=lambda call: (call.where.line, call.where.column))


class _Source:
    """One file, with the names that it imports from generated modules."""

    def __init__(self, file: Path, text: str, generated: GeneratedModules, known_functions: Collection[str]) -> None:
        self._file = file
        self._shown = shown_path(file)
        self._text = text
        self._lines = text.split("\n")
        self._generated = generated
        self._known_functions = known_functions
        # What the file calls a generated module, such as `errors` or `acme.errors`.
        self._modules: set[str] = set()
        # What the file calls a generated function, with the function's own name.
        self._functions: dict[str, str] = {}

    def note_import(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                if self._is_generated(alias.name.split("."), level=0):
                    self._modules.add(alias.asname or alias.name)
        elif isinstance(node, ast.ImportFrom):
            self._note_import_from(node)

    def _note_import_from(self, node: ast.ImportFrom) -> None:
        parts = node.module.split(".") if node.module else []
        is_from_generated = self._is_generated(parts, node.level)
        for alias in node.names:
            if is_from_generated and alias.name == "*":
                self._functions.update({name: name for name in self._known_functions})
            elif is_from_generated:
                self._functions[alias.asname or alias.name] = alias.name
            elif self._is_generated([*parts, alias.name], node.level):
                self._modules.add(alias.asname or alias.name)

    def _is_generated(self, parts: list[str], level: int) -> bool:
        """`level` is the number of dots that a relative import starts with."""
        if level == 0:
            return self._generated.has_ending(parts)
        parent_steps = [".."] * (level - 1)
        return self._generated.has(self._file.parent.joinpath(*parent_steps, *parts))

    def calls_at(self, node: ast.Call) -> Iterator[SourceCall]:
        called = _dotted_name(node.func)
        owner, _, last_name = called.rpartition(".")
        may_have_more = any(keyword.arg is None for keyword in node.keywords)
        function = last_name if owner in self._modules else self._functions.get(called)
        if function:
            yield SourceCall("python", function, self._place(node.func), self._values(node), may_have_more)
        elif last_name == "refuse" and node.args:
            # A function of the user's own may take the values in a second argument.
            may_have_more = may_have_more or len(node.args) > 1
            for name, where in self._names_in(node.args[0]):
                yield SourceCall("refuse", name, where, self._values(node), may_have_more)
        elif last_name == "install":
            yield from self._invalid_arguments_entry(node)

    def _values(self, node: ast.Call) -> dict[str, Location]:
        values = {}
        for keyword in node.keywords:
            if keyword.arg:
                values[keyword.arg] = structs.replace(self._place(keyword), width=len(keyword.arg))
        return values

    def _invalid_arguments_entry(self, node: ast.Call) -> Iterator[SourceCall]:
        """With `catalog.install(app, invalid="name")`, the runtime raises that entry and gives it its values."""
        for keyword in node.keywords:
            if keyword.arg == "invalid":
                for name, where in self._names_in(keyword.value):
                    yield SourceCall("refuse", name, where, {}, may_have_more=True)

    def _names_in(self, node: ast.expr) -> Iterator[tuple[str, Location]]:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value, self._place(node)
        elif isinstance(node, ast.IfExp):
            yield from self._names_in(node.body)
            yield from self._names_in(node.orelse)

    def _place(self, node: ast.expr | ast.keyword) -> Location:
        # The parser counts bytes, and a diagnostic counts characters.
        line = self._lines[node.lineno - 1].encode()
        before = line[: node.col_offset].decode()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        written = line[node.col_offset : end].decode()
        return Location(self._shown, self._text, node.lineno, len(before) + 1, len(written))


def _dotted_name(node: ast.expr) -> str:
    """Return a name such as `errors.stale_etag`. A part that is no name, as in `load().refuse`, becomes a `?`."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return f"{_dotted_name(node.value)}.{node.attr}"
    return "?"
