"""Decides whether two calls are the same operation whatever their arguments are, and whether a name means a call."""

import re
from typing import TypeVar

from msgspec import structs

from refusals.calls import Call, call_target
from refusals.catalog import variables
from refusals.catalog.commands import Command, commands_in, program_name, same_subcommand
from refusals.json_values import strings_in
from refusals.urls import RequestLine

CallOrStep = TypeVar("CallOrStep", bound=Call)

# As OpenAPI, Flask, Express and our own steps write one.
# Only at the start of a segment is a colon one: `{id}:publish` is a verb.
_PATH_PLACEHOLDER = re.compile(r"\$?\{[^{}/]*\}|<[^<>/]*>|(?<=/):\w+")


def as_tool_call(step: CallOrStep) -> CallOrStep:
    """Return `method: tools/call` as the `tool` step that it is another way to write. Other steps stay as they are."""
    if step.method != "tools/call" or not isinstance(step.args, dict):
        return step
    return structs.replace(step, method=None, tool=str(step.args.get("name")), args=step.args.get("arguments") or {})


def same_operation(first: Call, second: Call) -> bool:
    """Tell whether both calls have the same tool, the same method and path, or the same program and subcommand."""
    if first.kind != second.kind:
        return False
    if first.request and second.request:
        return _same_route(RequestLine.parse(first.request), RequestLine.parse(second.request))
    if first.run and second.run:
        return bool(_matching_commands(first, second))
    return bool(call_target(first) == call_target(second))


def repeats_operation(before: Call, after: Call) -> bool:
    """Tell whether `after` does the work that `before` tried to do.

    This is `same_operation`, less the commands that name no subcommand and do no work, such as `git --version`.
    """
    if not (before.run and after.run):
        return same_operation(before, after)
    for refused, retried in _matching_commands(before, after):
        asks_for_help = retried.only_prints_help and not refused.only_prints_help
        lost_its_subcommand = bool(refused.subcommand_readings()) and not retried.has_operands
        if not asks_for_help and not lost_its_subcommand:
            return True
    return False


def _same_route(first: RequestLine, second: RequestLine) -> bool:
    return first.method == second.method and first.route == second.route


def _commands_of(call: Call) -> list[Command]:
    assert call.run
    return commands_in(variables.split_command(call.run))


def _matching_commands(first: Call, second: Call) -> list[tuple[Command, Command]]:
    """A script may have several commands. Those that only prepare or print, such as `cd`, are no operation."""
    pairs = []
    for one in _main_commands(first):
        for other in _main_commands(second):
            if one.program == other.program and same_subcommand(one, other):
                pairs.append((one, other))
    return pairs


def _main_commands(call: Call) -> list[Command]:
    commands = _commands_of(call)
    helpers = ("cd", "echo", "printf", "export", "set", "exit", "true", "sleep", "fi", "done", "}")
    return [command for command in commands if command.program not in helpers] or commands


def names_call(name: str, call: Call) -> bool:
    """Tell whether an item of `locks` or `unlocks` means this call.

    It is a tool's name, a method and a path such as `DELETE /docs/{id}`, or a command's words such as `git push`.
    """
    if call.request:
        return _names_request(name, call)
    if call.run:
        words = _words_of(name)
        if _starts_with(variables.split_command(call.run), words):
            return True
        return any(_names_command(words, command) for command in _commands_of(call))
    return bool(name == call_target(call))


def can_be_named_by(name: str, call: Call) -> bool:
    """Tell whether `names_call` can judge this call. A bare name may be an operation's id, which a request hides."""
    return not call.request or name.split()[-1].startswith("/")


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


def _names_command(words: list[str], command: Command) -> bool:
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
    """The first plain word must be the subcommand. The others must come in order, but anywhere."""
    if words and not words[0].startswith("-") and words[0] in _all_plain_words(command):
        possible_subcommands = {reading[0] for reading in command.subcommand_readings()}
        if words[0] not in possible_subcommands and not _follows_an_option_value(words[0], command):
            return False
    unmatched = list(words)
    for argument in command.arguments:
        if unmatched and unmatched[0] in (argument, argument.partition("=")[0], program_name(argument)):
            unmatched.pop(0)
    return not unmatched


def _all_plain_words(command: Command) -> set[str]:
    return {word for word in command.arguments if re.fullmatch(r"[A-Za-z][\w:-]*", word)}


def _follows_an_option_value(word: str, command: Command) -> bool:
    """In `kubectl --context prod delete`, every word ahead of `delete` is an option or may be the value of one."""
    ahead = command.arguments[: command.arguments.index(word)]
    for index, other in enumerate(ahead):
        may_be_a_value = index > 0 and ahead[index - 1].startswith("-") and "=" not in ahead[index - 1]
        if not other.startswith("-") and not may_be_a_value:
            return False
    return True
