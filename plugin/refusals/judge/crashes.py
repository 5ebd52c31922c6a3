"""Recognises a crash that looks like a refusal. `verify`, `probe` and lint all read this one table.

A Python program that dies of an exception exits with 1, as one that refuses does. Its traceback even prints the source
line that was about to give the refusal's words.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from refusals.catalog import messages
from refusals.catalog.model import Refusal
from refusals.model.calls import Cause, Reply
from refusals.util.json_values import strings_in
from refusals.util.terminal_text import plain_text


class Crash(NamedTuple):
    """A crash in a reply. An entry that quotes one of `names` documents this crash on purpose."""

    reason: str
    cause: Cause
    names: tuple[str, ...]


class _Sign(NamedTuple):
    """The named groups of `pattern` are what an entry may quote, as are `headings`."""

    description: str
    pattern: str
    headings: tuple[str, ...] = ()
    # One line of such a trace, which is a leak wherever it stands, also inside JSON.
    trace_line: str | None = None
    cause: Cause = Cause.CRASH_DUMP


# A dump starts its own lines. One that a tool quotes inside a report of its own is indented or prefixed.
_DUMPS = (
    _Sign(
        "a Python traceback",
        r"^(?:(?:  \+ Exception Group )?Traceback|[╭┌+][─-]+ Traceback) \(most recent call last\).*\n"
        r"(?:[ │|╰└+].*\n)+(?:(?:[\w<>]+\.)*(?P<exception>\w+))?",
        ("Traceback",),
        r'Traceback \(most recent call last\)|File \\?"[^"\n]{1,300}\\?", line \d+, in ',
    ),
    _Sign(
        "a Python syntax error",
        r'^  File ".*", line \d+\n(?:    .*\n){0,3}(?P<exception>(?:Syntax|Indentation|Tab)Error):',
    ),
    _Sign("a fatal Python error", r"^(?P<words>Fatal Python error): "),
    _Sign(
        "a Java stack trace",
        r'^(?:Exception in thread ".*" )?(?:[\w$]+\.)+(?P<exception>[\w$]+)(?::.*)?\n(?:.*\n){0,20}?\tat \S+\(.*\)$',
        ("Exception in thread",),
        r"\bat [\w$./<>\[\] ]{1,200} ?\([^()\n]{1,300}\.(?:java|kt|scala):\d+\)",
    ),
    _Sign(
        "a Node.js stack trace",
        r"^(?:Uncaught )?(?P<exception>\w*(?:Error|Exception))(?: \[(?P<code>\w+)\])?(?::.*)?\n"
        r"(?:.*\n){0,20}? {4}at .*:\d+:\d+\)?(?: \{)?$",
        trace_line=r"\bat [\w$./<>\[\] ]{1,200} ?\([^()\n]{1,300}\.[cm]?[jt]sx?:\d+:\d+\)"
        r"|\bat (?:node:[^\s()]{1,300}|(?:file://|/)[^\s()]{1,300}\.\w{1,4}):\d+:\d+",
    ),
    _Sign("an uncaught exception in Node.js", r"^ *\^+\n(?:.*\n){1,200}?\n(?P<words>Node\.js v)\d+\.\d+\.\d+$"),
    _Sign(
        "a Go panic",
        r"^(?P<kind>panic|fatal error): .*\n(?:.*\n){0,100}?(?P<words>goroutine) \d+ .*\[.*\]:$",
        trace_line=r"\bgoroutine \d+ \[[\w ,]{1,60}\]:",
    ),
    _Sign(
        "a Rust panic",
        r"^thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed its stack)",
        ("panicked", "overflowed"),
        r"\bthread '[^'\n]{1,100}'(?: \(\d+\))? panicked at ",
    ),
    _Sign("a Ruby exception", r"^\S+:\d+:in [`'].* \((?:\w+::)*(?P<exception>[A-Z]\w*)\)$", (), r"\.rb:\d+:in [`']"),
    _Sign("a Ruby syntax error", r"^\S+\.rb:\d+: (?P<words>syntax error)"),
    _Sign("a PHP syntax error", r"^(?:PHP )?(?P<kind>Parse error): +(?P<words>syntax error)"),
    _Sign(
        "a PHP exception",
        r"^(?:PHP )?Fatal error: +Uncaught (?:\w+\\)*(?P<exception>\w+)",
        ("Fatal error",),
        r"#\d+ /[^\s(]{1,300}\.php\(\d+\)",
    ),
    _Sign(
        "a .NET exception",
        r"^Unhandled exception\. (?:\w+\.)+(?P<exception>\w+)",
        ("Unhandled exception",),
        r"\) in [^\n]{1,300}\.cs:line \d+",
    ),
)

# A tool that catches every exception sends only its message, perhaps after a few words of its own. We can know the
# messages that the language itself writes. A line that names a place in a file is a diagnostic about someone's code.
_OWN_WORDS = r"\A(?!.*(?:\.[a-z]+[:(]\d|\bline \d))(?:[^\n{]{1,200}?(?:[:.,-]\s| \())?"
_CAUGHT = (
    _Sign(
        "a JavaScript error",
        rf"{_OWN_WORDS}(?:"
        r"(?P<access>Cannot (?:read|set) propert(?:y|ies))(?: '.*')? of (?:undefined|null)"
        r"|(?P<words>Cannot destructure property|Cannot convert undefined or null|Maximum call stack size exceeded)"
        r"|Cannot access '\w+' (?P<early>before initialization)"
        # "total is not a function" could be a tool's own sentence, unless Node's name for the error comes first.
        r"|(?:(?:Type|Reference)Error: "
        r"|(?=[^\s.]{1,99}\.\S{1,99} is not a function|\S{1,99} is not (?:a constructor|iterable)))"
        r"[\w$.()\[\]?]{1,200} (?P<misuse>is not (?:a function|a constructor|iterable|defined))\)?$)",
        ("TypeError", "ReferenceError", "RangeError"),
    ),
    _Sign(
        "a Python error",
        rf"{_OWN_WORDS}(?:'\w+' object (?P<misuse>has no attribute|is not (?:subscriptable|callable|iterable))"
        r"|(?P<words>cannot access local variable|maximum recursion depth exceeded))",
        ("TypeError", "AttributeError"),
    ),
)

# What an MCP SDK puts before a tool's own message, ahead of a colon. It says only which tool has just been called.
SDK_PREFIX = r"(?:Error executing tool \S+|Error calling tool '[^']*'|MCP error -?\d+)"
# An MCP framework catches every exception itself. So here, words that could be a tool's own count if they come first.
_WRAPPED = (
    # Every refusal of the Python SDK starts with these words, so quoting them does not document a crash.
    _Sign(
        "an exception that the server withheld", r"\A(?:Error executing tool [^\s:]+(?:: |\Z))+\Z", cause=Cause.CRASH
    ),
    _Sign("an unexpected exception", r"\A(?P<words>Error calling tool|Error reading(?= resource))(?: resource)? '"),
    _Sign(
        "a JavaScript error",
        r"\A(?:MCP error -?\d+: |\w*Error: )*[\w$]+ (?P<misuse>is not (?:a function|defined))\Z",
        ("TypeError", "ReferenceError"),
    ),
    _Sign(
        "a Python error",
        rf"\A(?:{SDK_PREFIX}: )?(?:name '\w+' (?P<name>is not defined)|(?P<operand>unsupported operand type)"
        r"|(?:list|tuple|string) (?P<index>index out of range))",
    ),
)


def _not_run(launcher: str, pattern: str) -> _Sign:
    """Its words must be the whole output. A tool that adds its own has run, and reports another program's failure."""
    return _Sign(launcher, rf"\A(?:{pattern}).*\n*\Z", cause=Cause.NOT_RUN)


# The path before a program's name.
_FOLDER = r"(?:(?!: ).){0,300}"
_NOT_RUN = (
    _not_run(
        "Python",
        rf"{_FOLDER}[Pp]ython[\w.}}]*: "
        r"(?P<words>can't open file|can't find '__main__'|No module named|Error while finding)",
    ),
    _not_run("Node.js", r"node:internal.*\n(?:.*\n){3}Error: (?P<words>Cannot find module) '.*\n(?:[ }].*\n|\n)*Node"),
    _not_run(
        "npm",
        r"(?:npm warn .*\n)*npm (?:error|ERR!) (?:code (?P<code>E404|ENOTCACHED)"
        r"|(?P<words>could not determine executable|npx canceled|Missing script))(?:.*\n+npm )*",
    ),
    _not_run(
        "the shell",
        rf"{_FOLDER}(?:(?P<dash>sh: 0): (?:cannot|Can't) open |(?P<bash>\bbash:|\benv:) [^:]+: No such file"
        r"|(?P<line>sh: (?:line )?\d+): \S+: (?:(?P<words>command not found)|not found))",
    ),
    _not_run(
        "Java",
        r"(?:Picked up .*\n)?Error:? (?P<words>Could not find or load main class|Unable to access jarfile"
        r"|occurred during initialization of boot layer)(?:.*\n(?:Caused by: )?java\.)?",
    ),
    _not_run("Ruby", rf"{_FOLDER}ruby[\w.]*: .* \((?P<exception>LoadError)\)"),
    _not_run("Perl", r"(?P<script>Can't open perl script) |(?P<module>Can't locate) \S+ in @INC.*\nBEGIN failed"),
    _not_run("PHP", r"(?P<words>Could not open input file): .*\.ph(?:p|ar)$"),
    _not_run("Go", r"(?P<words>stat) \S+\.go: no such file"),
    _not_run("uv", r"error: (?P<words>Failed to spawn): .*\n +(?:Caused by|cause): No such file"),
)
# Dumps come at the end of the output, and a pattern must not take long over megabytes.
_SEARCHED_CHARACTERS = 200_000


def find_crash(reply: Reply) -> Crash | None:
    """Return the crash that a reply shows, if any."""
    if reply.channel in ("tool", "protocol"):
        return _search(reply.text.strip(), (*_WRAPPED, *_DUMPS)) or _find_caught(reply)
    if reply.stdout is not None:
        stderr = reply.stderr or ""
        # Standard output is the program's answer, which may quote a dump in its middle, as a test runner's does.
        return (
            _search(reply.text, _NOT_RUN)
            or _search(stderr, _DUMPS)
            or _search(reply.stdout, _DUMPS, _at_start_or_end)
            or _find_caught_in(_complaints(stderr, reply.stdout))
        )
    if reply.channel == "http" and (reply.status or 0) >= 500:
        return _search(reply.text, _DUMPS) or _find_caught(reply)
    # The tool chose to refuse. A trace after its own message is a leak, which lint reports.
    return _search(reply.text, _DUMPS, _at_start) or (_find_caught(reply) if reply.channel else None)


def shows_a_trace(text: str) -> bool:
    """Tell whether a line of a stack trace stands anywhere in the text."""
    return any(re.search(sign.trace_line, text) for sign in _DUMPS if sign.trace_line)


def _find_caught(reply: Reply) -> Crash | None:
    """Search a server's text, and the texts in its JSON."""
    return _find_caught_in([reply.text, *strings_in(reply.json)])


def _complaints(stderr: str, stdout: str) -> list[str]:
    """Return where a command may say why it failed: at either end of its errors, or else at the start of its output."""
    if not stderr.strip():
        return [stdout]
    return [stderr, stderr.strip().rpartition("\n")[2]]


def _find_caught_in(texts: Iterable[str]) -> Crash | None:
    for text in texts:
        if crash := _search(text.strip(), _CAUGHT):
            return crash
    return None


def _at_start(dump: re.Match[str]) -> bool:
    return not dump.string[: dump.start()].strip()


def _at_start_or_end(dump: re.Match[str]) -> bool:
    later_lines = dump.string[dump.end() :].rstrip().split("\n")[1:]
    return _at_start(dump) or all(line.startswith((" ", "\t")) for line in later_lines)


def _search(text: str, signs: Iterable[_Sign], is_placed: Callable[[re.Match[str]], bool] = bool) -> Crash | None:
    text = plain_text(text[-_SEARCHED_CHARACTERS:])
    for sign in signs:
        found = list(re.finditer(sign.pattern, text, re.MULTILINE))
        if found and (is_placed(found[0]) or is_placed(found[-1])):
            reason = f"it crashed with {sign.description}"
            if sign.cause is Cause.NOT_RUN:
                reason = f"the tool did not run, because {sign.description} could not find it"
            # Python prints a chain of exceptions, of which the last one ended the program.
            quoted = [name for name in found[-1].groupdict().values() if name]
            return Crash(reason, sign.cause, (*quoted, *sign.headings))
    return None


def documents(entry: Refusal, crash: Crash) -> bool:
    """Tell whether the entry's own code or words name the crash, so that the crash is what it is about."""
    words = [entry.code or "", *messages.split(entry.message or "")[0], *entry.contains]
    for name in crash.names:
        whole_word = re.compile(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])")
        if any(whole_word.search(text) for text in words):
            return True
    return False
