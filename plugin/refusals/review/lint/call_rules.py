"""The lint rules about what is run: the examples' steps, and the executors' commands."""

import re
from collections.abc import Collection, Iterable, Iterator

from refusals.catalog import graphql_documents, variables
from refusals.catalog.model import CatalogModel, CatalogSettings, Entry, Example, Refusal
from refusals.catalog.operations import as_tool_call, seems_same_operation, seems_to_name_call
from refusals.catalog.user_files import matching_files
from refusals.judge.reasons import only_echoes, texts_of_call
from refusals.model.calls import Call, Step, call_target
from refusals.model.diagnostics import Finding, Location, nearest, warning
from refusals.review.lint.base import LintContext, for_catalog, for_each_entry, for_each_refusal
from refusals.util.json_values import strings_in
from refusals.util.urls import RequestLine

_METHOD_NOT_ALLOWED = 405
# Quoted text, an escaped character, or a variable.
_LITERAL = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$\{[^}]*\}""", re.DOTALL)
# Inside a word, as in `a|b` or `ruff>=1`, the character is more likely meant for the program.
_OPERATOR = re.compile(r"(?<!\S)(?:\|\|?|&&|[12&]?>>?(?!=)(?:&\d)?|<(?=\s))|;(?!\S)")


@for_catalog("unmatched_source")
def unmatched_source(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of a glob in an executor's `sources` that matches no file."""
    for config in catalog.settings.executors.values():
        for pattern in config.sources:
            if not any(matching_files(pattern, catalog.folder)):
                fix = "write it from the catalog's folder and with no variables, such as ../src/**/*.py."
                where = config.where.at("sources").find(pattern)
                yield warning("unmatched_source", where, f'"{pattern}" matches no file', fix)


@for_catalog("shell_operator")
def shell_operator_in_settings(catalog: CatalogModel) -> Iterator[Finding]:
    """Warn of `|`, `&&` and the like in the commands of an executor or a fixture."""
    for fixture in catalog.settings.fixtures.values():
        yield from _operators_in_steps(fixture.setup)
    for config in catalog.settings.executors.values():
        yield from _operators_in_steps(config.steps)
        yield from _operator_in(config.start, config.where.at("start"))
        yield from _operators_in_steps(config.service_steps)
        for service in config.services:
            yield from _operator_in(service.start, service.where.at("start"))
        yield from _operator_in(config.server_command, config.where.at("command"))


@for_each_entry("shell_operator")
def shell_operator_in_example(entry: Entry, context: LintContext) -> Iterator[Finding]:
    """Warn of `|`, `&&` and the like in the commands of an example."""
    for example in entry.examples:
        yield from _operators_in_steps(example.own_steps)


def _operators_in_steps(steps: Iterable[Step]) -> Iterator[Finding]:
    for step in steps:
        yield from _operator_in(step.run, step.where.at("run"))


def _operator_in(command: object, where: Location) -> Iterator[Finding]:
    """Warn if a command holds a shell operator. A command that is written as a list is taken as meant."""
    if not isinstance(command, str):
        return
    on_one_line = command.replace("\\\n", "")
    operator = _OPERATOR.search(_LITERAL.sub("x", on_one_line))
    if operator:
        message = f"no shell runs this command, so the program gets {operator[0]} as an argument"
        fix = "use several steps, `files` or `stdin`, or `sh -c '…'`. If it is meant as an argument, quote it."
        yield warning("shell_operator", where, message, fix)


@for_each_refusal("contains_echo")
def contains_echo(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn if `contains` quotes only text that the wrong call itself sends."""
    for example in entry.examples:
        variant = entry.for_example(example)
        if not variant.contains or variant.message or variant.headers:
            continue
        if example.before and only_echoes(variant.contains, texts_of_call(example.before)):
            message = "`contains` quotes only what `before` itself sends, which any refusal may echo"
            fix = "quote the tool's own words for this reason."
            yield warning("contains_echo", variant.where.at("contains"), message, fix)


@for_each_refusal("never_repeated")
def never_repeated(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn if `after` seems unrelated to `before`. For a slip, it must repeat the operation that was refused."""
    if entry.retry == "never":
        return
    for example in entry.examples:
        before = example.before
        if before is None or not example.after:
            continue
        files = _top_level_files(example, context.catalog.settings)
        variant = entry.for_example(example)
        if any(_repeats(before, step, variant, files) for step in example.after):
            continue
        if entry.kind == "slip":
            message = "`after` never repeats the operation, so nothing shows that the fix makes it work"
            fix = "end `after` with the corrected call. If that call cannot succeed, set `kind` or `retry: never`."
            yield warning("never_repeated", example.where.at("after"), message, fix)
        elif not any(_is_related(before, as_tool_call(step), variant) for step in example.after):
            message = "`after` never repeats the operation, and nothing links it to this refusal"
            fix = "make the calls that the entry advises, and name them in `unlocks`, `procedure` or `fix`."
            yield warning("never_repeated", example.where.at("after"), message, fix)


def _is_related(before: Step, after: Step, entry: Refusal) -> bool:
    """Tell whether the entry names the call, or the call takes a value from the wrong call or from its refusal."""
    is_unlocked = any(seems_to_name_call(name, after) for name in entry.unlocks)
    if is_unlocked or before.save.keys() & set(variables.in_call(after)):
        return True
    advice = " ".join([*entry.fix, *entry.procedure, entry.message or ""])
    if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", advice) for name in _names_in(after) if name):
        return True
    return not _values_in(before).isdisjoint(_values_in(after))


def _names_in(call: Call) -> list[str]:
    """Return the words by which a sentence would name a call."""
    if call.graphql:
        return [field.name for field in graphql_documents.root_fields(call)]
    if call.request:
        return [RequestLine.parse(call.request).route.rstrip("/").rpartition("/")[2]]
    if call.run:
        words = _without_options(call.run)
        return words[1:2] or words
    return [str(call_target(call))]


def _values_in(call: Call) -> set[str]:
    values = set(strings_in([call.args, call.json, call.query, call.form]))
    if call.graphql:
        values.update(strings_in(graphql_documents.arguments_of(call)))
    elif call.request:
        values.update(RequestLine.parse(call.request).route.split("/"))
    if call.run:
        values.update(_without_options(call.run)[1:])
    return values - {""}


def _top_level_files(example: Example, settings: CatalogSettings) -> set[str]:
    """Return the names of the files and folders that are written into the example's folder."""
    paths = list(example.file_names)
    for name in example.executor:
        paths += settings.executors[name].files
    return {path.partition("/")[0] for path in paths}


def _repeats(before: Call, after: Call, entry: Refusal, files: Collection[str]) -> bool:
    """Tell whether `after` is the same operation. It may have another name, if the name was the mistake."""
    if seems_same_operation(before, after):
        return True
    if before.graphql and after.graphql:
        # A document with a syntax error has no fields.
        wrong_names = _names_in(before)
        return not wrong_names or any(_is_typo(wrong, right) for wrong in wrong_names for right in _names_in(after))
    if before.request and after.request:
        return _corrects_request(RequestLine.parse(before.request), RequestLine.parse(after.request), entry)
    if before.run and after.run:
        return _corrects_command(_without_options(before.run), _without_options(after.run), files)
    if before.resource and after.resource:
        return True
    return _is_typo(before.tool or before.method or "", after.tool or after.method or "")


def _corrects_request(before: RequestLine, after: RequestLine, entry: Refusal) -> bool:
    old_path = before.route.strip("/")
    new_path = after.route.strip("/")
    if before.method != after.method:
        # A read of the same path only looks at the state, unless the method was what the tool refused.
        only_looks = after.method in ("GET", "HEAD") and entry.status != _METHOD_NOT_ALLOWED
        return old_path == new_path and not only_looks
    return _have_same_shape(old_path.split("/"), new_path.split("/")) or _is_typo(old_path, new_path)


def _have_same_shape(old_segments: list[str], new_segments: list[str]) -> bool:
    """Tell whether two paths may differ only in their ids, as /docs/9 and /docs/1 do."""
    if len(old_segments) != len(new_segments):
        return False
    if len(old_segments) == 1:
        return True
    return any(old == new for old, new in zip(old_segments, new_segments, strict=True))


def _without_options(command: str | tuple[str, ...]) -> list[str]:
    return [word for word in variables.split_command(command) if not word.startswith("-")]


def _corrects_command(before: list[str], after: list[str], files: Collection[str]) -> bool:
    """The program must be the same. Its first argument must be a file of the example, or a corrected typo."""
    if len(after) < 2 or before[:1] != after[:1]:
        return False
    return after[1] in files or _is_typo(before[1], after[1])


def _is_typo(wrong: str, right: str) -> bool:
    # `get_task` and `set_task` are as close as a typo is, so the two must also start alike.
    if not wrong or wrong[:2].lower() != right[:2].lower():
        return False
    return bool(nearest(wrong, [right]))
