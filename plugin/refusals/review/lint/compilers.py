"""Finds the refusals of compilers and linters, to which the rules about state and about empty replies do not apply.

No key says what kind of program a command is. We take it for a compiler if one of its examples is fixed by editing a
source file, and nothing in the catalog shows that it keeps state. In doubt it is not one, so the rules apply.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from refusals.catalog import variables
from refusals.catalog.commands import commands_in
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Example, Refusal
from refusals.catalog.operations import seems_same_operation
from refusals.model.calls import Reply, Step
from refusals.model.results import Result
from refusals.util.json_values import strings_in
from refusals.util.terminal_text import plain_text

# With one of these arguments, a program acts on the file, as in `kubectl apply` and `ruff check --fix`.
_ACTING_WORDS = frozenset(
    {"add", "apply", "commit", "create", "delete", "deploy", "exec", "import", "install", "load", "migrate", "publish"}
    | {"push", "restore", "run", "sync", "up", "update", "upgrade", "upload", "--fix", "--in-place", "--write"}
)
# What follows a file's name in `a.c:3`, in `a.ts(3,7)`, and where the next line starts with `3:7`.
_POSITION = r"(?:[:(]\d|\s+\d+:\d)"


def compiler_refusals(catalog: CatalogModel, recorded: Mapping[str, Sequence[Result]]) -> frozenset[str]:
    """Return the ids of the refusals whose every example only asks a compiler or a linter to check something."""
    source_checks: dict[object, Step] = {}
    with_state: set[str] = set()
    for entry in catalog.refusals:
        for index, example in enumerate(entry.examples):
            programs = _programs(example.before)
            if example.before is None or not programs:
                continue
            configs = [catalog.settings.executors[name] for name in example.executor]
            if _shows_state(entry, example, configs):
                with_state |= programs
            elif _rejects_a_source_file(example, _refusals_in(recorded.get(entry.id, ()), index)):
                source_checks[example.before.run] = example.before
    compilers = [step for step in source_checks.values() if not _acts(step) and with_state.isdisjoint(_programs(step))]

    ids = set()
    for entry in catalog.refusals:
        if entry.examples and all(_only_checks(example.before, compilers) for example in entry.examples):
            ids.add(entry.id)
    return frozenset(ids)


def _programs(step: Step | None) -> set[str]:
    """Return the names of the programs that a step runs. A script may have several."""
    if step is None or not step.run:
        return set()
    return {command.program for command in commands_in(variables.split_command(step.run))}


def _only_checks(step: Step | None, compilers: Iterable[Step]) -> bool:
    """Tell whether a step has the program and the subcommand of one of the `compilers`, and does no more."""
    if step is None or not step.run or _acts(step):
        return False
    return any(seems_same_operation(step, other) and _programs(step) <= _programs(other) for other in compilers)


def _acts(step: Step) -> bool:
    commands = commands_in(variables.split_command(step.run or ()))
    return any(not _ACTING_WORDS.isdisjoint(command.arguments) for command in commands)


def _shows_state(entry: Refusal, example: Example, configs: Iterable[ExecutorConfig]) -> bool:
    """Tell whether the example has a state that is read back, reset, served, or prepared by the same program."""
    if example.readback or (entry.landed and not entry.nothing_landed):
        return True
    setup = list(example.all_setup)
    for config in configs:
        if config.readback or config.reset or config.start or config.services:
            return True
        setup += config.setup
    programs = _programs(example.before)
    return any(programs & _programs(step) and not _makes_a_project(step) for step in setup)


def _makes_a_project(step: Step) -> bool:
    """`cargo init` and `tsc --init` only write the files that the compiler reads."""
    return not {"init", "--init"}.isdisjoint(variables.split_command(step.run or ()))


def _refusals_in(results: Iterable[Result], index: int) -> list[Reply]:
    """Return the recorded replies to the `before` of one example."""
    replies = []
    for result in results:
        if result.index == index:
            replies += [exchange.reply for exchange in result.exchanges if exchange.phase == "before"]
    return replies


def _rejects_a_source_file(example: Example, replies: Sequence[Reply]) -> bool:
    """Tell whether another source is the whole fix, and each recorded refusal points into a file of the example."""
    assert example.before
    names = example.file_names
    if not example.after or not all(_only_source_differs(example.before, step, names) for step in example.after):
        return False
    return all(_points_into(reply, names) for reply in replies)


def _only_source_differs(before: Step, after: Step, names: set[str]) -> bool:
    """Tell whether `after` is the same command, with a file rewritten or with another of the example's files."""
    if not before.run or not after.run:
        return False
    old_words = variables.split_command(before.run)
    new_words = variables.split_command(after.run)
    if old_words == new_words:
        return bool(after.files)
    return len(old_words) == len(new_words) and set(old_words) ^ set(new_words) <= names


def _points_into(reply: Reply, names: set[str]) -> bool:
    text = plain_text(reply.text)
    for name in names:
        if re.search(re.escape(name) + _POSITION, text):
            return True
        # In JSON, the file and the line are separate members.
        if any(value.endswith(name) for value in strings_in(reply.json)):
            return True
    return False
