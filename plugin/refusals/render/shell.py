"""Quotes words for a POSIX shell, and writes a `run` step as a command.

A catalog's `${variable}` becomes a shell variable, quoted so that it never splits into several words.
"""

import re
from collections.abc import Callable, Sequence
from textwrap import indent

from msgspec import Struct

from refusals.catalog import variables
from refusals.model.calls import Call

_BUILT_IN_DEFAULTS = {"tmp": "$PWD", "python": "python3"}

_NEEDS_NO_QUOTES = re.compile(r"[\w@%+:,./-][\w@%+=:,./-]*", re.ASCII)
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`\\!]')
_NEEDS_BACKSLASH_IN_DEFAULT = re.compile(r'[\\$`"]')
# The group makes `split` keep these runs, at the odd positions.
_CONTROL_CHARACTERS = re.compile("([\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+)")
# The line that ends one. dash also loses a byte of a letter that follows the start of that word.
_BREAKS_HERE_DOCUMENT = re.compile(r"^(?:EOF$|E(?:OF?)?[^\x00-\x7f])", re.MULTILINE)
# The group has a text in quotes. An escape outside quotes is skipped.
_QUOTED = re.compile(r"""\\.|('[^']*'|"(?:[^"\\]|\\.)*")""", re.DOTALL)
_KEYWORD_OR_ASSIGNMENT = re.compile(
    r"if|then|else|elif|fi|do|done|case|esac|while|until|for|in|time|select|function|\w+=.*"
)


class Expansion(Struct, frozen=True):
    """Shell code that gives a value, such as `${id}`. It goes inside double quotes as it is."""

    code: str


# A part of one word: literal text, or an expansion.
WordPart = str | Expansion


def command(call: Call) -> str:
    """Write a `run` step as a shell command, with its standard input."""
    program, *arguments = variables.split_command(call.run or ())
    words = [program_word(program)]
    for argument in arguments:
        words.append(word(*split_variables(argument)))
    line = " ".join(words)
    if call.stdin is None:
        return line
    return with_input(line, [call.stdin])


def repeated(lines: str, times: int) -> str:
    """Put commands into a loop, unless they are to run once."""
    if times == 1:
        return lines
    return f"for turn in $(seq {times}); do\n{indented(lines)}\ndone"


def indented(lines: str) -> str:
    """Indent code, unless a line break in it may be part of a text."""
    if "<<'EOF'" in lines or any("\n" in quoted for quoted in _QUOTED.findall(lines)):
        return lines
    return indent(lines, "  ")


def with_input(line: str, parts: Sequence[WordPart]) -> str:
    """Give a command its standard input."""
    text, *from_first_expansion = _merge_literals(parts)
    if isinstance(text, str) and not from_first_expansion and _fits_here_document(text):
        return f"{line} <<'EOF'\n{text}EOF"
    return f"printf %s {word(*parts)} | {line}"


def program_word(program: str) -> str:
    """Quote a program's name where needed. A shell would read `time` or `a=b` as its own syntax."""
    if _KEYWORD_OR_ASSIGNMENT.fullmatch(program) and _NEEDS_NO_QUOTES.fullmatch(program):
        return f"'{program}'"
    return word(*split_variables(program))


def _fits_here_document(text: str) -> bool:
    return text.endswith("\n") and not _BREAKS_HERE_DOCUMENT.search(text) and not _CONTROL_CHARACTERS.search(text)


def variable_name(reference: str) -> str:
    """Return the shell's name for a variable: `TOKEN` for `env.TOKEN`, and `e_tag` for `e-tag`."""
    from_environment = variables.ENV.fullmatch(reference)
    if from_environment:
        return from_environment[1]
    return reference.replace("-", "_")


def expansion(reference: str) -> Expansion:
    """Return the shell code for a variable, with its default value if it has one."""
    name = variable_name(reference)
    default = _default_value(reference)
    if default:
        return Expansion("${" + name + ":-" + default + "}")
    return Expansion("${" + name + "}")


def _default_value(reference: str) -> str | None:
    from_environment = variables.ENV.fullmatch(reference)
    if not from_environment:
        return _BUILT_IN_DEFAULTS.get(reference)
    default = _NEEDS_BACKSLASH_IN_DEFAULT.sub(r"\\\g<0>", from_environment[2] or "")
    # Inside "${x:-…}", shells differ on a single quote. It is written outside the double quotes, with a backslash.
    return default.replace("'", '"\\\'"')


def split_variables(text: str, encode: Callable[[str], str] = str) -> list[WordPart]:
    """Split text into literal parts and expansions. `encode` is applied to each literal part."""
    parts: list[WordPart] = []
    position = 0
    for found in variables.VARIABLE.finditer(text):
        parts.append(encode(text[position : found.start()]))
        reference = found["reference"]
        if reference is None:
            # The escape `$${`.
            parts.append(encode("${"))
        else:
            parts.append(expansion(reference))
        position = found.end()
    parts.append(encode(text[position:]))
    return parts


def word(*parts: WordPart) -> str:
    """Quote the parts so that the shell reads them as exactly one word."""
    merged = _merge_literals(parts)
    if _fits_double_quotes(merged):
        return '"' + "".join(map(_unquoted, merged)) + '"'
    return "".join(map(_quoted, merged)) or "''"


def _merge_literals(parts: Sequence[WordPart]) -> list[WordPart]:
    merged: list[WordPart] = []
    literal = ""
    for part in parts:
        if isinstance(part, Expansion):
            merged += [literal, part]
            literal = ""
        else:
            literal += part
    return [*merged, literal]


def _fits_double_quotes(parts: list[WordPart]) -> bool:
    """A word with an expansion is easiest to read in one pair of double quotes, if its text is safe there."""
    has_expansion = False
    for part in parts:
        if isinstance(part, Expansion):
            has_expansion = True
        elif _SPECIAL_IN_DOUBLE_QUOTES.search(part) or _CONTROL_CHARACTERS.search(part):
            return False
    return has_expansion


def _unquoted(part: WordPart) -> str:
    if isinstance(part, Expansion):
        return part.code
    return part


def _quoted(part: WordPart) -> str:
    if isinstance(part, Expansion):
        return f'"{part.code}"'
    quoted = ""
    for position, run in enumerate(_CONTROL_CHARACTERS.split(part)):
        if position % 2:
            quoted += _printf(run)
        else:
            quoted += _quoted_text(run)
    return quoted


def _quoted_text(text: str) -> str:
    if not text or _NEEDS_NO_QUOTES.fullmatch(text):
        return text
    if "'" in text and not _SPECIAL_IN_DOUBLE_QUOTES.search(text):
        return f'"{text}"'
    return "'" + text.replace("'", "'\\''") + "'"


def _printf(control_characters: str) -> str:
    """Return shell code that prints control characters, which a page cannot hold."""
    octal = "".join(f"\\{byte:03o}" for byte in control_characters.encode(errors="surrogatepass"))
    return f"\"$(printf '{octal}')\""
