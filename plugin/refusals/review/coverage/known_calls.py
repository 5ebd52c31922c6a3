"""Searches a tool's source for calls of `refuse("name")` and of generated functions, and checks their values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from refusals.catalog import links
from refusals.catalog.model import CatalogModel, Refusal
from refusals.catalog.user_files import shown_path
from refusals.catalog.wire import wire_form
from refusals.model.diagnostics import NOWHERE, Finding, Location, Problem, error, nearest, suggest_choice
from refusals.review.coverage import source_calls, sources
from refusals.review.coverage.source_calls import GeneratedModules, SourceCall
from refusals.review.coverage.sources import CodeSearch, FoundCode
from refusals.runtime.generate import names
from refusals.runtime.generate.module_file import is_generated

_FUNCTION_NAME = {"python": names.python_function, "typescript": names.typescript_function}
# What a generated module has besides its refusals.
_OTHER_EXPORTS = ("Refused", "guide")


def in_sources(paths: Sequence[str], catalog: CatalogModel) -> CodeSearch:
    """Search the Python, TypeScript and JavaScript files under these paths. Raises `Problem` if there is no call."""
    files = sources.distinct_files(paths, catalog.folder)
    files = [file for file in files if file.suffix in (".py", *source_calls.SCRIPT_SUFFIXES)]
    warnings: list[Finding] = []
    texts = dict(sources.read_each(files, warnings))
    generated = GeneratedModules([file for file, text in texts.items() if is_generated(text)])
    python_functions = _entries_by_function(catalog, "python")
    calls = []
    for file, text in texts.items():
        if is_generated(text):
            continue
        if file.suffix != ".py":
            calls += source_calls.in_script(file, text, generated)
            continue
        try:
            calls += source_calls.in_python(file, text, generated, python_functions)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as failure:
            warnings.append(_not_parsed(file, text, failure))
    codes = _found_codes(catalog, calls)
    if not codes:
        message = 'no Python, TypeScript or JavaScript file here calls refuse("name") or a generated function'
        fix = """include the generated module in the paths, or give a regex, such as 'Error\\("(\\w+)"'."""
        raise Problem(error("no_codes", NOWHERE, message, fix), *warnings)
    return CodeSearch(codes, warnings)


def _not_parsed(file: Path, text: str, failure: Exception) -> Finding:
    if isinstance(failure, SyntaxError):
        return sources.left_out(Location(shown_path(file), text, failure.lineno), failure.msg)
    return sources.left_out(Location(shown_path(file)), "Python cannot parse it")


def _entries_by_function(catalog: CatalogModel, language: str) -> dict[str, Refusal]:
    """A retired entry has no function any more, but a call of it should say which entry that was."""
    function_name = _FUNCTION_NAME[language]
    retired_first = sorted(catalog.refusals, key=lambda entry: not entry.retired)
    return {function_name(entry.name): entry for entry in retired_first}


def _found_codes(catalog: CatalogModel, calls: Sequence[SourceCall]) -> list[FoundCode]:
    by_function = {language: _entries_by_function(catalog, language) for language in _FUNCTION_NAME}
    codes = []
    for call in calls:
        if call.kind == "refuse":
            codes.append(_refuse_call(catalog, call))
        elif call.name not in _OTHER_EXPORTS:
            codes.append(_function_call(catalog, call, by_function[call.kind]))
    return codes


def _refuse_call(catalog: CatalogModel, call: SourceCall) -> FoundCode:
    """`refuse` takes a name, an alias or an id, or else a code that only one current entry has."""
    found = links.find_entries(catalog, f"refusal.{call.name}") or links.find_entries(catalog, call.name)
    refusals = [entry for entry in found if isinstance(entry, Refusal)]
    current = [entry for entry in refusals if not entry.retired] or refusals[:1]
    if len(current) == 1:
        return _call_of(catalog, call, current[0])
    if current:
        fix = f"name one of {', '.join(entry.name for entry in current)}."
        return _call_of_no_entry(call, f'several refusals have the code "{call.name}"', fix)
    fix = _write_or_choose(call.name, [entry.name for entry in catalog.refusals])
    return _call_of_no_entry(call, f'the catalog has no refusal "{call.name}"', fix)


def _function_call(catalog: CatalogModel, call: SourceCall, by_function: Mapping[str, Refusal]) -> FoundCode:
    if call.name in by_function:
        return _call_of(catalog, call, by_function[call.name])
    message = f'no refusal in the catalog has the function "{call.name}"'
    return _call_of_no_entry(call, message, _write_or_choose(call.name, by_function))


def _write_or_choose(name: str, choices: Iterable[str]) -> str:
    fix = "write its entry, or leave it out with --ignore."
    for suggestion in nearest(name, choices):
        fix = f'did you mean "{suggestion}"? If not, {fix}'
    return fix


def _call_of_no_entry(call: SourceCall, message: str, fix: str) -> FoundCode:
    return FoundCode(call.name, call.where, mistakes=(error("undocumented_code", call.where, message, fix),))


def _call_of(catalog: CatalogModel, call: SourceCall, entry: Refusal) -> FoundCode:
    if entry.retired:
        # By its name, because another entry may have taken over its code.
        return FoundCode(entry.name, call.where, in_source=True)
    mistakes = tuple(_check_values(catalog, call, entry))
    return FoundCode(entry.code or entry.id, call.where, in_source=True, mistakes=mistakes)


def _check_values(catalog: CatalogModel, call: SourceCall, entry: Refusal) -> Iterator[Finding]:
    form = wire_form(catalog, entry)
    required = list(form.required_values)
    legal = [*required, *form.optional_values]
    if call.kind == "python":
        required = [names.python_parameter(name) for name in required]
        legal = [names.python_parameter(name) for name in legal]
    unknown = [name for name in call.values if name not in legal]
    for name in unknown:
        message = f'{entry.id} has no placeholder or field "{name}"'
        fix = "remove it, or add it to the entry's `fields`."
        if legal:
            fix = suggest_choice(name, legal, "values")
        yield error("wrong_values", call.values[name], message, fix)
    missing = [f'"{name}"' for name in required if name not in call.values]
    # A misspelled name is one mistake, and not two.
    if missing and not unknown and not call.may_have_more:
        message = f"{entry.id} needs a value for {', '.join(missing)}"
        yield error("wrong_values", call.where, message, f"pass each of these: {', '.join(required)}.")
