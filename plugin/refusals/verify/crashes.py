"""Recognises a crash that looks like a refusal: a stack dump, or an exception that an MCP framework has wrapped.

A Python program that dies of an exception exits with 1, as one that refuses does. Its traceback even prints the source
line that was about to give the refusal's words.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from refusals.calls import Reply
from refusals.catalog import messages
from refusals.catalog.model import Refusal
from refusals.terminal_text import plain_text


class Crash(NamedTuple):
    """A crash in a reply. An entry that quotes one of `names` documents this crash on purpose."""

    description: str
    names: tuple[str, ...]


class _Sign(NamedTuple):
    """The named groups of `pattern` are what an entry may quote, as are `headings`."""

    description: str
    pattern: str
    headings: tuple[str, ...] = ()


def _sign(description: str, pattern: str, *headings: str) -> _Sign:
    return _Sign(description, pattern, headings)


# A dump starts its own lines. One that a tool quotes inside a report of its own is indented or prefixed.
_PYTHON_HEADING = r"^(?:(?:  \+ Exception Group )?Traceback|[╭┌+][─-]+ Traceback) \(most recent call last\).*\n"
_PYTHON_FRAMES = r"(?:[ │|╰└+].*\n)+"
_DUMPS = (
    _sign("a Python traceback", rf"{_PYTHON_HEADING}{_PYTHON_FRAMES}(?:(?:\w+\.)*(?P<exception>\w+))?", "Traceback"),
    _sign(
        "a Python syntax error",
        r'^  File ".*", line \d+\n(?:    .*\n){0,3}(?P<exception>(?:Syntax|Indentation|Tab)Error):',
    ),
    _sign("a fatal Python error", r"^Fatal Python error: ", "Fatal Python error"),
    _sign(
        "a Java stack trace",
        r'^(?:Exception in thread ".*" )?(?:[\w$]+\.)+(?P<exception>[\w$]+)(?::.*)?\n(?:.*\n){0,20}?\tat \S+\(.*\)$',
        "Exception in thread",
    ),
    _sign(
        "a Node.js stack trace",
        r"^(?:Uncaught )?(?P<exception>\w*(?:Error|Exception))(?: \[(?P<code>\w+)\])?(?::.*)?\n"
        r"(?:.*\n){0,20}? {4}at .*:\d+:\d+\)?(?: \{)?$",
    ),
    _sign("an uncaught exception in Node.js", r"^ *\^+\n(?:.*\n){1,200}?\nNode\.js v\d+\.\d+\.\d+$", "Node.js v"),
    _sign("a Go panic", r"^(?P<kind>panic|fatal error): .*\n(?:.*\n){0,100}?goroutine \d+ .*\[.*\]:$", "goroutine"),
    _sign(
        "a Rust panic", r"^thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed its stack)", "panicked", "overflowed"
    ),
)

# fastmcp marks an unexpected exception. The TypeScript SDK and the Python SDK 1.x send only its message, so there we
# can know only the messages that the language itself writes for a programming error.
_WRAPPED = (
    _sign(
        "an unexpected exception", r"\AError (?:calling tool|reading resource) '", "Error calling tool", "Error reading"
    ),
    _sign(
        "a JavaScript error",
        r"\A(?:MCP error -?\d+: |\w*Error: )*(?:"
        r"(?P<access>Cannot (?:read|set) propert(?:y|ies)|Cannot destructure property|Cannot convert undefined or null)"
        r"|Cannot access '\w+' (?P<early>before initialization)"
        r"|(?P<recursion>Maximum call stack size exceeded)"
        r"|[\w$.()\[\]?]+ (?P<misuse>is not (?:a function|a constructor|iterable|defined))\Z)",
    ),
    _sign(
        "a Python error",
        r"\A(?:Error executing tool \S+: )?(?:"
        r"'\w+' object (?P<misuse>has no attribute|is not (?:subscriptable|callable|iterable))"
        r"|name '\w+' (?P<name>is not defined)"
        r"|(?P<operand>unsupported operand type|cannot access local variable|maximum recursion depth exceeded)"
        r"|(?:list|tuple|string) (?P<index>index out of range))",
    ),
)
# Dumps come at the end of the output, and a pattern must not take long over megabytes.
_SEARCHED_CHARACTERS = 200_000


def find_crash(reply: Reply) -> Crash | None:
    """Return the crash that a reply shows, if any."""
    if reply.channel in ("tool", "protocol"):
        return _search(reply.text.strip(), (*_WRAPPED, *_DUMPS), _anywhere)
    if reply.stdout is not None:
        # Standard output is the program's answer, which may quote a dump in its middle, as a test runner's does.
        return _search(reply.stderr or "", _DUMPS, _anywhere) or _search(reply.stdout, _DUMPS, _at_start_or_end)
    if reply.channel == "http" and (reply.status or 0) >= 500:
        return _search(reply.text, _DUMPS, _anywhere)
    # The tool chose to refuse. A trace after its own message is a leak, which lint reports.
    return _search(reply.text, _DUMPS, _at_start)


def _anywhere(dump: re.Match[str]) -> bool:
    return True


def _at_start(dump: re.Match[str]) -> bool:
    return not dump.string[: dump.start()].strip()


def _at_start_or_end(dump: re.Match[str]) -> bool:
    later_lines = dump.string[dump.end() :].rstrip().split("\n")[1:]
    return _at_start(dump) or all(line.startswith((" ", "\t")) for line in later_lines)


def _search(text: str, signs: tuple[_Sign, ...], is_placed: Callable[[re.Match[str]], bool]) -> Crash | None:
    text = plain_text(text[-_SEARCHED_CHARACTERS:])
    # Every dump has several lines, and most refusals have one.
    if signs is _DUMPS and "\n" not in text.strip():
        return None
    for sign in signs:
        found = list(re.finditer(sign.pattern, text, re.MULTILINE))
        if found and (is_placed(found[0]) or is_placed(found[-1])):
            # Python prints a chain of exceptions, of which the last one ended the program.
            quoted = [name for name in found[-1].groupdict().values() if name]
            return Crash(sign.description, (*quoted, *sign.headings))
    return None


def documents(entry: Refusal, crash: Crash) -> bool:
    """Tell whether the entry's own code or words name the crash, so that the crash is what it is about."""
    words = [entry.code or "", *messages.split(entry.message or "")[0], *entry.contains]
    for name in crash.names:
        whole_word = re.compile(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])")
        if any(whole_word.search(text) for text in words):
            return True
    return False
