"""Finds shell operators in commands. They have no effect there, because no shell runs a command."""

import re
from collections.abc import Iterable, Iterator

from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Location, warning

# Quoted text, an escaped character, or a variable.
_LITERAL = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$\{[^}]*\}""", re.DOTALL)
# Inside a word, as in `a|b` or `ruff>=1`, the character is more likely meant for the program.
_OPERATOR = re.compile(r"(?<!\S)(?:\|\|?|&&|[12&]?>>?(?!=)(?:&\d)?|<(?=\s))|;(?!\S)")


def check_steps(steps: Iterable[Step]) -> Iterator[Finding]:
    """Warn of each `run` step that holds a shell operator."""
    for step in steps:
        yield from check_command(step.run, step.where.at("run"))


def check_command(command: object, where: Location) -> Iterator[Finding]:
    """Warn if a command holds a shell operator. A command that is written as a list is taken as meant."""
    if not isinstance(command, str):
        return
    on_one_line = command.replace("\\\n", "")
    operator = _OPERATOR.search(_LITERAL.sub("x", on_one_line))
    if operator:
        message = f"no shell runs this command, so the program gets {operator[0]} as an argument"
        fix = "use several steps, `files` or `stdin`, or `sh -c '…'`. If it is meant as an argument, quote it."
        yield warning("shell_operator", where, message, fix)
