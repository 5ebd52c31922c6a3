"""Starts a program on Windows as it would start elsewhere: found from its own folder and PATH, with text for arguments.

Left alone, Windows searches our folder and our PATH, and does not find `npx`, which is `npx.cmd`. It also gives the
arguments of a .cmd or .bat file to cmd.exe, which reads `&` as the start of another command.
"""

import errno
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_BATCH_SUFFIXES = (".bat", ".cmd")
_PROGRAM_SUFFIXES = (".com", ".exe", *_BATCH_SUFFIXES)
# cmd.exe gets its command through this variable. Python's own quoting, which is not for cmd.exe, then cannot touch it.
_COMMAND_VARIABLE = "REFUSALS_BATCH_COMMAND"
_LONGEST_COMMAND = 8000

_NEEDS_NO_QUOTES = re.compile(r"[\w./\\:@+-]+")
# Quotes do not stop cmd.exe from replacing %NAME%.
_NEVER_SAFE = '"%\r\n\0\x1a'
_SAFE_ONLY_IN_QUOTES = "&|<>^"
_USES_ARGUMENTS = re.compile(r"%\*|%(~[a-z]*)?[1-9]")
_READS_LINE_AGAIN = re.compile(r"\b(call|set|for|cmd|start)\s|(?<!\|)\|(?!\|)")


class Launch(NamedTuple):
    """What to give to `subprocess.Popen`."""

    argv: Sequence[str]
    env: dict[str, str]


def prepare(argv: Sequence[str], cwd: str | Path, env: Mapping[str, str]) -> Launch:
    """Return how to start a command. Only Windows needs a change. Raises `OSError` if it cannot be started safely."""
    if sys.platform != "win32":
        return Launch(argv, dict(env))
    env = without_repeated_names(env)
    name, *arguments = map(os.fspath, argv)
    program = os.path.abspath(find_program(name, cwd, env))
    if not program.lower().endswith(_BATCH_SUFFIXES):
        return Launch([program, *arguments], env)
    script = Path(program).read_text("latin-1")
    command = batch_command(program, arguments, script)
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    # /d leaves out the user's AutoRun commands, and /v:off makes `!` an ordinary character.
    return Launch([shell, "/d", "/v:off", "/c", f"%{_COMMAND_VARIABLE}%"], {**env, _COMMAND_VARIABLE: command})


def without_repeated_names(env: Mapping[str, str]) -> dict[str, str]:
    """Of names that differ only in letter case, keep the last. Windows would pick one of them by chance."""
    by_upper_name = {name.upper(): (name, value) for name, value in env.items()}
    return dict(by_upper_name.values())


def find_program(name: str, cwd: str | Path, env: Mapping[str, str]) -> Path:
    """Find a path from `cwd`, or a bare name on the PATH of `env`. Raises `FileNotFoundError`."""
    has_folder = "/" in name or "\\" in name
    folders = [""] if has_folder else _folders_on_path(env)
    file_names = [name]
    if not name.lower().endswith(_PROGRAM_SUFFIXES):
        # The bare name is not among them: beside npx.cmd lies `npx`, a script for Unix.
        file_names = [name + suffix for suffix in _PROGRAM_SUFFIXES]
    if has_folder:
        # Windows can then say that this file is not a program.
        file_names.append(name)
    for folder in folders:
        for file_name in file_names:
            path = Path(cwd, folder, file_name)
            if os.path.isfile(path):
                return path
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def _folders_on_path(env: Mapping[str, str]) -> list[str]:
    for name, value in env.items():
        if name.upper() == "PATH":
            return [folder.strip('"') for folder in value.split(";") if folder]
    return []


def batch_command(program: str, arguments: Sequence[str], script: str) -> str:
    """Write the line with which cmd.exe runs a batch file, whose text is `script`.

    Raises `OSError` if cmd.exe might take a part of an argument for its own syntax.
    """
    unsafe = _unsafe_characters(script)
    # cmd.exe may remove a quote that starts its command, so a space comes first.
    words = [f' "{program}"']
    for number, argument in enumerate(arguments, 1):
        for character in unsafe:
            if character in argument:
                raise _cannot_pass(f"would interpret the {character!r} in argument {number}")
        words.append(_quote(argument))
    command = " ".join(words)
    if len(command) > _LONGEST_COMMAND:
        raise _cannot_pass(f"cannot take more than {_LONGEST_COMMAND:,} characters")
    return command


def _cannot_pass(why: str) -> OSError:
    advice = "Run the program that it starts, or pass the value in a file or on `stdin`"
    return OSError(errno.EINVAL, f"it is a batch file, and cmd.exe {why}. {advice}")


def _unsafe_characters(script: str) -> str:
    """Quotes protect an argument only while the script leaves them on. `echo %~1` and `if "%1"==""` both undo them."""
    script = script.lower()
    unsafe = _NEVER_SAFE
    if "enabledelayedexpansion" in script:
        unsafe += "!^"
    if not all(_leaves_arguments_quoted(line) for line in script.splitlines()):
        unsafe += _SAFE_ONLY_IN_QUOTES
    return unsafe


def _leaves_arguments_quoted(line: str) -> bool:
    """Tell whether a line uses no argument, or only hands them all to a program, as npm's launchers do."""
    command = line.rstrip().removesuffix(" %*")
    if _USES_ARGUMENTS.search(command):
        return False
    if command == line.rstrip():
        return True
    return command.count('"') % 2 == 0 and not _READS_LINE_AGAIN.search(command)


def _quote(argument: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(argument):
        return argument
    # A program would read a last backslash as an escape for the closing quote.
    last_backslashes = argument[len(argument.rstrip("\\")) :]
    return f'"{argument}{last_backslashes}"'
