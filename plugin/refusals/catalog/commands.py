"""Reads a command's words as a program, its subcommands and the rest.

Only the program itself knows which word is a subcommand. `gh pr view` and `git switch main` look alike. So a verdict
compares whole words, and only a warning goes by a list of common verbs.
"""

import re
import shlex
from pathlib import PurePosixPath
from typing import NamedTuple

_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")
_SHORT_OPTION = re.compile(r"-\w+")
_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
_WINDOWS_SUFFIX = re.compile(r"\.(exe|cmd|bat)$", re.IGNORECASE)
_SHELL = re.compile(r"(ba|da|z|k)?sh")
# These run the script, module or program that is named after them.
_LAUNCHER = re.compile(r"\$\{python\}|python[\d.]*|node|ruby|perl|php|java|(ba|da|z|k)?sh|env|sudo|exec|npx|uvx")
_TWO_WORD_LAUNCHERS = {("uv", "run"), ("poetry", "run"), ("pipx", "run"), ("go", "run"), ("npm", "exec")}
_SHELL_OPERATOR = re.compile(r"[;&|()\n]+")
_VERBS_TEXT = """
    add apply approve archive cancel check checkout clear close comment config copy cp create delete deploy describe
    destroy diff disable download drop edit enable exec export fetch find get history import info init inspect install
    list lock log login logout logs ls merge move mv new open pop prune publish pull push put query read remove rename
    reopen reset restart restore revert review rm run save search send set show start stat status stop submit sync
    uninstall unlock unset update upgrade upload verify view watch write
"""
_VERBS = frozenset(_VERBS_TEXT.split())


class Command(NamedTuple):
    """One program and its arguments. `program` has no folder, and is the script where an interpreter runs one."""

    program: str
    arguments: tuple[str, ...]
    # The interpreters and wrappers ahead of the program.
    launchers: tuple[str, ...] = ()

    @property
    def plain_words(self) -> list[str]:
        """The arguments that may be subcommands."""
        return [word for word in self.arguments if _PLAIN_WORD.fullmatch(word)]

    def subcommand_readings(self) -> list[tuple[str, ...]]:
        """Return each run of plain words that may be the subcommand, with the most likely one last.

        There are several, because a word after a short option may be that option's value, as in `git -C docs status`.
        """
        readings = []
        for index, word in enumerate(self.arguments):
            if not _PLAIN_WORD.fullmatch(word):
                continue
            readings.append(_plain_words_from(self.arguments[index:]))
            if index == 0 or not _SHORT_OPTION.fullmatch(self.arguments[index - 1]):
                break
        return readings


def _plain_words_from(words: tuple[str, ...]) -> tuple[str, ...]:
    for index, word in enumerate(words):
        if not _PLAIN_WORD.fullmatch(word):
            return words[:index]
    return words


def program_name(word: str) -> str:
    """Return a program's name without its folder or the suffix that Windows adds."""
    return _WINDOWS_SUFFIX.sub("", PurePosixPath(word.replace("\\", "/")).name)


def commands_in(argv: tuple[str, ...]) -> list[Command]:
    """Return the command that these words run. For `sh -c '…'`, return each command of the script."""
    launchers: list[str] = []
    rest = list(argv)
    while len(rest) > 1:
        name = program_name(rest[0])
        if _SHELL.fullmatch(name) and re.fullmatch(r"-\w*c", rest[1]) and len(rest) > 2:
            return _commands_in_script(rest[2]) or [Command(name, tuple(rest[1:]))]
        launcher_length = _launcher_length(name, rest)
        launched = _without_leading_options(rest[launcher_length:])
        if not launcher_length or not launched:
            break
        launchers.append(name)
        rest = launched
    return [Command(program_name(rest[0]), tuple(rest[1:]), tuple(launchers))]


def _launcher_length(name: str, words: list[str]) -> int:
    if (name, words[1]) in _TWO_WORD_LAUNCHERS:
        return 2
    # With code on its command line, the interpreter is the only program there is.
    if _LAUNCHER.fullmatch(name) and words[1] not in ("-c", "-e", "-r"):
        return 1
    return 0


def _without_leading_options(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if not word.startswith("-") and not _ASSIGNMENT.fullmatch(word):
            return words[index:]
    return []


def _commands_in_script(script: str) -> list[Command]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = script.split()
    commands = []
    words: list[str] = []
    for token in [*tokens, ";"]:
        if not _SHELL_OPERATOR.fullmatch(token):
            words.append(token)
            continue
        words = _without_leading_options(words)
        while words and words[0] in ("if", "then", "else", "do", "while", "until", "!", "{"):
            words.pop(0)
        if words:
            commands += commands_in(tuple(words))
        words = []
    return commands


def same_words(first: Command, second: Command) -> bool:
    """Tell whether two commands of one program have the same subcommand, and one has all plain words of the other."""
    shorter, longer = sorted((first.plain_words, second.plain_words), key=len)
    if not shorter:
        return True
    remaining = iter(longer)
    subcommands = [{reading[0] for reading in command.subcommand_readings()} for command in (first, second)]
    return not subcommands[0].isdisjoint(subcommands[1]) and all(word in remaining for word in shorter)


def seems_same_subcommand(first: Command, second: Command) -> bool:
    """Tell whether two commands of one program may have the same subcommand. One that has none fits any."""
    first_readings = first.subcommand_readings()
    second_readings = second.subcommand_readings()
    if not first_readings or not second_readings:
        return True
    if any(_same_words(first_readings[-1], reading) for reading in second_readings):
        return True
    return any(_same_words(reading, second_readings[-1]) for reading in first_readings)


def _same_words(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """The first words must be equal. Where later ones differ, they are operands unless one of them is a verb."""
    if first[0] != second[0]:
        return False
    for index in range(1, max(len(first), len(second))):
        if first[index - 1] in _VERBS:
            # What follows a verb is its operand, even if that is called `list`.
            return True
        differing = set(first[index : index + 1]) ^ set(second[index : index + 1])
        if differing:
            return _VERBS.isdisjoint(differing)
    return True
