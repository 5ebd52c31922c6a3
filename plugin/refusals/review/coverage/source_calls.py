"""Finds the calls in Python, TypeScript or JavaScript source that make a refusal."""

import ast
import os
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from msgspec import structs

from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Location

SCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")

_NOT_CODE = re.compile(
    r"""
    (?P<comment> //[^\n]* | /\*.*?(?:\*/|\Z) )
    | (?P<string> "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' | `(?:\\.|[^`\\])*+` )
    # After these marks, a slash cannot divide.
    | (?: [(,=:\[!&|?;{] | => | \breturn ) \s*+
      (?P<regex> /(?![/*]) (?:\\. | \[(?:\\.|[^\]\\\n])*+\] | [^/\\\n\[])++ / )
    """,
    re.VERBOSE | re.DOTALL,
)
_NAME = r"[\w$]++"
_STRING = r"""(?P<quote>["'`])(?P<string>\ *+)(?P=quote)"""
_IMPORT = re.compile(rf"\bimport\b(?P<names>(?:(?!\b(?:from|import)\b)[\w$\s,{{}}*])*+)from\s*{_STRING}")
_REQUIRE = re.compile(
    rf"\b(?:const|let|var|import)\b\s*(?P<names>{_NAME}|\{{[^{{}}]*\}})\s*=\s*(?:require|await\s+import)\s*\(\s*{_STRING}"
)
_IMPORTED_NAME = re.compile(rf"(?P<name>{_NAME})(?:(?:\s+as\s+|\s*:\s*)(?P<alias>{_NAME}))?")
_CALL = re.compile(rf"(?<![\w$])(?:(?P<owner>{_NAME})\s*\.\s*|(?P<dot>\.\s*))?(?P<name>{_NAME})\s*\(\s*")
_NAME_ARGUMENT = re.compile(rf"{_STRING}\s*(?:,\s*|(?=\)))")
_MEMBER = re.compile(rf"\s*(?:(?P<name>{_NAME})|{_STRING})\s*(?::|$)")
_BRACKET_OR_COMMA = re.compile(r"[()\[\]{},]")


class SourceCall(NamedTuple):
    """A call that makes a refusal."""

    # `refuse` takes an entry's name. The other two call a function of a module generated in that language.
    kind: Literal["refuse", "python", "typescript"]
    name: str
    where: Location
    # The name and the place of each value that is written in the call.
    values: Mapping[str, Location]
    # Whether it may pass others, as with **values.
    may_have_more: bool


class GeneratedModules:
    """The generated modules among the searched files. It tells whether an import names one of them."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._paths = [Path(os.path.abspath(file)).with_suffix("") for file in files]
        # The package that a generated __init__.py makes is imported by its folder's name.
        self._paths += [path.parent for path in self._paths if path.name in ("__init__", "index")]

    def has(self, path_without_suffix: Path) -> bool:
        """Tell whether one is at this path."""
        return Path(os.path.abspath(path_without_suffix)) in self._paths

    def has_ending(self, parts: Sequence[str]) -> bool:
        """Tell whether the path of one ends in these parts. We do not know where an absolute import starts."""
        return any(path.parts[-len(parts) :] == tuple(parts) for path in self._paths)

    def may_be_used_in(self, text: str) -> bool:
        """Tell, without parsing it, whether this source could import one."""
        return any(path.name in text for path in self._paths)


def in_python(file: Path, text: str, generated: GeneratedModules, known_functions: Collection[str]) -> list[SourceCall]:
    """Return the calls in one file. Raises `SyntaxError`, `ValueError` or `RecursionError` if it cannot be parsed."""
    if "refuse" not in text and "invalid" not in text and not generated.may_be_used_in(text):
        return []
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    source = _PythonSource(file, text, generated, known_functions)
    nodes = list(ast.walk(tree))
    for node in nodes:
        source.note_import(node)
    calls: list[SourceCall] = []
    for node in nodes:
        if isinstance(node, ast.Call):
            calls += source.calls_at(node)
    return sorted(calls, key=lambda call: (call.where.line, call.where.column))


class _PythonSource:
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


def in_script(file: Path, text: str, generated: GeneratedModules) -> list[SourceCall]:
    """Return the calls in one TypeScript or JavaScript file."""
    if "refuse" not in text and not generated.may_be_used_in(text):
        return []
    return list(_ScriptSource(file, text, generated).calls())


def _blanked(found: re.Match[str]) -> str:
    """Replace all but the quotes with spaces, so that every position in the text stays the same."""
    if found["string"]:
        return found[0][0] + " " * (len(found[0]) - 2) + found[0][-1]
    not_code = found["comment"] or found["regex"]
    return found[0].removesuffix(not_code) + " " * len(not_code)


class _ScriptSource:
    """One file, with the names that it imports from generated modules.

    There is no parser. Comments, strings and regexes are blanked out, and patterns then search the code that is left.
    """

    def __init__(self, file: Path, text: str, generated: GeneratedModules) -> None:
        self._file = file
        self._text = text
        self._code = _NOT_CODE.sub(_blanked, text)
        self._generated = generated
        # What the file calls a generated module.
        self._modules: set[str] = set()
        # What the file calls a generated function, with the function's own name.
        self._functions: dict[str, str] = {}
        for found in (*_IMPORT.finditer(self._code), *_REQUIRE.finditer(self._code)):
            if self._is_generated(self._string_in(found)):
                self._note_import(found["names"])

    def _string_in(self, found: re.Match[str]) -> str:
        return self._text[found.start("string") : found.end("string")]

    def _is_generated(self, specifier: str) -> bool:
        path = PurePosixPath(specifier)
        if path.suffix in SCRIPT_SUFFIXES:
            path = path.with_suffix("")
        if specifier.startswith("."):
            return self._generated.has(self._file.parent / path)
        # The first part of an alias, such as @/lib/errors, stands for a folder that we do not know.
        if specifier.startswith(("@/", "~/", "#", "$")):
            return self._generated.has_ending(path.parts[1:] or [path.name[1:]])
        return self._generated.has_ending(path.parts)

    def _note_import(self, names: str) -> None:
        """`names` is `* as errors`, `errors` or `{ staleEtag, locked as isLocked }`."""
        outside, _, in_braces = names.partition("{")
        self._modules.update(re.findall(_NAME, outside)[-1:])
        for found in _IMPORTED_NAME.finditer(in_braces):
            self._functions[found["alias"] or found["name"]] = found["name"]

    def calls(self) -> Iterator[SourceCall]:
        for found in _CALL.finditer(self._code):
            function = self._generated_function(found)
            if function:
                values, may_have_more = self._values_at(found.end())
                yield SourceCall("typescript", function, self._place(found, "name"), values, may_have_more)
            elif found["name"] == "refuse":
                yield from self._refuse_call(found.end())

    def _generated_function(self, call: re.Match[str]) -> str | None:
        if call["owner"] in self._modules:
            return call["name"]
        if call["owner"] or call["dot"]:
            return None
        return self._functions.get(call["name"])

    def _refuse_call(self, arguments_start: int) -> Iterator[SourceCall]:
        argument = _NAME_ARGUMENT.match(self._code, arguments_start)
        if argument is None or "${" in self._string_in(argument):
            return
        values, may_have_more = self._values_at(argument.end())
        yield SourceCall("refuse", self._string_in(argument), self._place(argument, "string"), values, may_have_more)

    def _values_at(self, start: int) -> tuple[dict[str, Location], bool]:
        """Return the names in the object that starts here, and whether it may have others."""
        if not self._code.startswith("{", start):
            return {}, not self._code.startswith(")", start)
        names = {}
        may_have_more = False
        for member_start, member_end in self._members(start):
            member = _MEMBER.match(self._code, member_start, member_end)
            if member:
                group = "name" if member["name"] else "string"
                name = self._text[member.start(group) : member.end(group)]
                names[name] = self._place(member, group)
            elif self._code[member_start:member_end].strip():
                may_have_more = True
        return names, may_have_more

    def _members(self, object_start: int) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each member of an object."""
        depth = 0
        start = object_start + 1
        for mark in _BRACKET_OR_COMMA.finditer(self._code, start):
            if mark[0] in "([{":
                depth += 1
            elif depth > 0 and mark[0] != ",":
                depth -= 1
            elif depth == 0:
                yield start, mark.start()
                if mark[0] != ",":
                    return
                start = mark.end()

    def _place(self, found: re.Match[str], group: str) -> Location:
        start, end = found.span(group)
        line = self._text.count("\n", 0, start) + 1
        column = start - self._text.rfind("\n", 0, start)
        return Location(shown_path(self._file), self._text, line, column, end - start)
