"""Names a call's operation, and decides whether two calls have the same one and whether a name means a call."""

import re
from collections.abc import Callable
from itertools import pairwise, product
from typing import TypeVar

from msgspec import structs

from refusals.catalog import graphql_documents, variables
from refusals.catalog.commands import Command, commands_in, program_name, same_words, seems_same_subcommand
from refusals.catalog.model import Entry, Refusal
from refusals.model.calls import Call, call_target
from refusals.util.json_values import strings_in
from refusals.util.urls import RequestLine

CallOrStep = TypeVar("CallOrStep", bound=Call)

# As OpenAPI, Flask, Express and our own steps write one.
# Only at the start of a segment is a colon one: `{id}:publish` is a verb.
_PATH_PLACEHOLDER = re.compile(r"\$?\{[^{}/]*\}|<[^<>/]*>|(?<=/):\w+")
_LONGEST_OPERATION = 500


def as_tool_call(step: CallOrStep) -> CallOrStep:
    """Return `method: tools/call` as the `tool` step that it is another way to write. Other steps stay as they are."""
    if step.method != "tools/call" or not isinstance(step.args, dict):
        return step
    return structs.replace(step, method=None, tool=str(step.args.get("name")), args=step.args.get("arguments") or {})


def operation_of(call: Call) -> str | None:
    """Name a call's operation: a method and a path, a root field, a tool's name, or a program and its next word.

    A variable in a path becomes a placeholder. A call whose whole target is a variable has no operation, and nor has
    one with several root fields, of which any may be the one that refuses.
    """
    if call.graphql:
        fields = graphql_documents.root_fields(call)
        name = fields[0].name if len(fields) == 1 else ""
    elif call.request:
        request = RequestLine.parse(call.request)
        if request.target.startswith("${"):
            return None
        path = request.route + ("/" if request.address.endswith("/") else "")
        name = f"{request.method} {(path or '/').replace('${', '{')}"
    elif call.run:
        command = _main_commands(call)[-1]
        subcommand = [word for word in command.arguments[:1] if word in command.plain_words]
        name = " ".join([command.program, *subcommand])
    else:
        name = str(call_target(as_tool_call(call)) or "")
    return name if name and "${" not in name else None


def only_reads(call: Call) -> bool:
    """Tell whether a call declares that it changes nothing: by its HTTP method, or as a GraphQL query."""
    if call.graphql:
        return graphql_documents.is_query(call)
    return RequestLine.parse(call.request or "").is_safe


def entry_operations(entry: Entry) -> tuple[str, ...]:
    """Return the operations that refuse with an entry: those of its key, and those of its examples' wrong calls.

    An example's operation is left out if it fits another one, as `GET /docs/7` fits `GET /docs/{id}`.
    """
    if not isinstance(entry, Refusal):
        return ()
    stated = list(dict.fromkeys(entry.operations))
    found: list[str] = []
    for example in entry.examples:
        name = operation_of(example.before) if example.before else None
        if name and not any(_covers(other, name) for other in (*stated, *found)):
            found = [other for other in found if not _covers(name, other)]
            found.append(name)
    return (*stated, *found)


def asks_for(word: str, operation: str) -> bool:
    """Tell whether someone's word means an operation. Either of them may have placeholders where the other has none."""
    if len(word) > _LONGEST_OPERATION:
        return False
    asked, listed = RequestLine.parse(word), RequestLine.parse(operation)
    if not listed.target.startswith("/"):
        return _covers(operation, word) or _covers(word, operation)
    asked_segments, segments = asked.route.split("/"), listed.route.split("/")
    if not asked.target or asked.method.upper() != listed.method or len(asked_segments) != len(segments):
        return False
    # The word is never used as a pattern, because anyone may send it.
    pairs = zip(asked_segments, segments, strict=True)
    return all(_PATH_PLACEHOLDER.fullmatch(f"/{text}", 1) or _fits(f"/{own}", f"/{text}") for text, own in pairs)


def _covers(general: str, specific: str) -> bool:
    """A template covers the paths that fit it, and a command covers its subcommands."""
    template, request = RequestLine.parse(general), RequestLine.parse(specific)
    if template.target.startswith("/") and request.target.startswith("/"):
        return template.method == request.method and _fits(template.route, request.route)
    words = general.split()
    return bool(words) and not request.target.startswith("/") and specific.split()[: len(words)] == words


def same_operation(first: Call, second: Call) -> bool:
    """Tell whether both calls have the same tool, root field, method and path, or program and words."""
    return _same(first, second, same_words)


def seems_same_operation(first: Call, second: Call) -> bool:
    """Do as `same_operation`, but guess which words of a command are its subcommand. No verdict may rest on this."""
    return _same(first, second, seems_same_subcommand)


def _same(first: Call, second: Call, same_arguments: Callable[[Command, Command], bool]) -> bool:
    if first.kind != second.kind:
        return False
    if first.graphql and second.graphql:
        fields = set(graphql_documents.root_fields(first))
        if not fields:
            return first.graphql == second.graphql
        return not fields.isdisjoint(graphql_documents.root_fields(second))
    if first.request and second.request:
        first_line, second_line = RequestLine.parse(first.request), RequestLine.parse(second.request)
        return first_line.method == second_line.method and first_line.route == second_line.route
    if first.run and second.run:
        pairs = product(_main_commands(first), _main_commands(second))
        return any(one.program == other.program and same_arguments(one, other) for one, other in pairs)
    return bool(call_target(first) == call_target(second))


def _commands_of(call: Call) -> list[Command]:
    assert call.run
    return commands_in(variables.split_command(call.run))


def _main_commands(call: Call) -> list[Command]:
    """A script may have several commands. Those that only prepare or print, such as `cd`, are no operation."""
    commands = _commands_of(call)
    helpers = ("cd", "echo", "printf", "export", "set", "exit", "true", "sleep", "fi", "done", "}")
    return [command for command in commands if command.program not in helpers] or commands


def names_call(name: str, call: Call) -> bool:
    """Tell whether an item of `locks` or `unlocks` means this call.

    It is a tool's name, a root field, a request such as `DELETE /docs/{id}`, or a command's words such as `git push`.
    """
    if call.graphql:
        return any(name == field.name for field in graphql_documents.root_fields(call))
    if call.request:
        return _names_request(name, call)
    if call.run:
        words = _words_of(name)
        named = commands_in(tuple(words))[0]
        is_named = any(_starts_as(named, command) for command in _commands_of(call))
        return is_named or _starts_with(variables.split_command(call.run), words)
    return bool(name == call_target(call))


def seems_to_name_call(name: str, call: Call) -> bool:
    """Do as `names_call`, but guess where a command's program and subcommand are. No verdict may rest on this."""
    if call.run and any(_seems_to_name(_words_of(name), command) for command in _commands_of(call)):
        return True
    return names_call(name, call)


def _names_request(name: str, call: Call) -> bool:
    assert call.request
    request = RequestLine.parse(call.request)
    *method, target = name.split()
    if method and " ".join(method).upper() != request.method:
        return False
    named = RequestLine(request.method, target)
    if not (named.is_absolute or target.startswith("/")):
        # Some APIs serve each tool at a route that ends in its name.
        return request.route.rpartition("/")[2] == named.route
    if not _fits(named.route, request.route):
        return False
    return all(_sends_parameter(call, key, value) for key, value in named.parameters)


def _fits(template: str, text: str) -> bool:
    literal_parts = [re.escape(part) for part in _PATH_PLACEHOLDER.split(template)]
    return re.fullmatch("[^/]+".join(literal_parts), text) is not None


def _sends_parameter(call: Call, key: str, template: str) -> bool:
    assert call.request
    values = [value for name, value in RequestLine.parse(call.request).parameters if name == key]
    values += strings_in(call.query.get(key))
    return any(_fits(template, value) for value in values)


def _words_of(name: str) -> list[str]:
    try:
        return list(variables.split_command(name)) or name.split()
    except ValueError:
        # A name need not be a command, so its quotation marks need not be in pairs.
        return name.split()


def _starts_with(argv: tuple[str, ...], words: list[str]) -> bool:
    """This finds a name that ends before the real program starts, as `sh -c` and `python -m` do."""
    return program_name(argv[0]) == program_name(words[0]) and list(argv[1 : len(words)]) == words[1:]


def _starts_as(named: Command, command: Command) -> bool:
    """After an option, a word may be that option's value, so only the words ahead of all options are certain."""
    words = tuple(word for word in named.arguments if not word.startswith("-"))
    is_same_start = (named.program, words) == (command.program, command.arguments[: len(words)])
    return is_same_start and _has_arguments(list(named.arguments), command)


def _seems_to_name(words: list[str], command: Command) -> bool:
    """The name may start at a launcher, at the program, or at a subcommand alone, as `refund` does."""
    named = commands_in(tuple(words))[0]
    if named.program == command.program:
        return _has_arguments(list(named.arguments), command)
    if program_name(words[0]) in command.launchers:
        return len(words) == 1
    if _has_arguments(words, command):
        return True
    # A wrapper that we do not know, such as `timeout 5 git push`, may be what runs the program.
    for index, word in enumerate(command.arguments):
        if len(words) > 1 and program_name(word) == named.program:
            return _has_arguments(list(named.arguments), Command(named.program, command.arguments[index + 1 :]))
    return False


def _has_arguments(words: list[str], command: Command) -> bool:
    """The options must be there, anywhere. The other words must be the command's first ones, whole and in order."""
    options = {form for word in command.arguments if word.startswith("-") for form in (word, word.partition("=")[0])}
    if not options.issuperset(word for word in words if word.startswith("-")):
        return False
    unmatched = [word for word in words if not word.startswith("-")]
    for previous, argument in pairwise(("", *command.arguments)):
        if not unmatched or argument.startswith("-"):
            continue
        if argument == unmatched[0]:
            unmatched.pop(0)
        # In `kubectl --context prod delete`, the word ahead of `delete` may be the value of an option.
        elif not previous.startswith("-") or "=" in previous:
            return False
    return not unmatched
