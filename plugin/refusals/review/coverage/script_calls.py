"""Finds the calls in TypeScript or JavaScript source that make a refusal.

There is no parser here. Comments, strings and regexes are blanked out, and patterns then search the code that is left.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Location
from refusals.review.coverage.source_calls import GeneratedModules, SourceCall

SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")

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


def find(file: Path, text: str, generated: GeneratedModules) -> list[SourceCall]:
    """Return the calls in one file."""
    if "refuse" not in text and not generated.may_be_used_in(text):
        return []
    return list(_Source(file, text, generated).calls())


def _blanked(found: re.Match[str]) -> str:
    """Replace all but the quotes with spaces, so that every position in the text stays the same."""
    if found["string"]:
        return found[0][0] + " " * (len(found[0]) - 2) + found[0][-1]
    not_code = found["comment"] or found["regex"]
    return found[0].removesuffix(not_code) + " " * len(not_code)


class _Source:
    """One file, with the names that it imports from generated modules."""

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
        if path.suffix in SUFFIXES:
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
