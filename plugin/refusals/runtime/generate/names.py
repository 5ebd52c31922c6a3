"""Turns the names of entries and values into identifiers. They are public, so these rules must not change."""

import keyword
import re
import unicodedata

_WORD_BOUNDARY = re.compile(r"[_.-]+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")

# The global names in lower case that the generated Python uses. A function of that name would hide one.
_PYTHON_GLOBALS = """
    any bool bytearray bytes dataclasses datetime dict enum enumerate float frozenset getattr guide hasattr id int
    isinstance json len list math object re set sorted str super tuple type unicodedata
""".split()  # noqa: SIM905
# What the body of a generated function uses, and the one name that is no keyword but cannot be assigned.
_PYTHON_FUNCTION_NAMES = ("Refused", "_Entry", "_NOT_GIVEN", "__debug__")
# Reserved words, `guide`, and the names that CommonJS defines. `import()` would call an export named `then`.
_TYPESCRIPT_RESERVED = """
    arguments await break case catch class const continue debugger default delete do else enum eval export exports
    extends false finally for function globalThis guide if implements import in instanceof interface let module new null
    package private protected public require return static super switch then this throw true try typeof undefined var
    void while with yield
""".split()  # noqa: SIM905


def python_function(entry_name: str) -> str:
    """Return the name in snake case, such as `stale_etag`."""
    name = "_".join(_words(entry_name))
    if keyword.iskeyword(name) or name in _PYTHON_GLOBALS:
        return name + "_"
    return name


def typescript_function(entry_name: str) -> str:
    """Return the name in camel case, such as `staleEtag`."""
    first, *others = _words(entry_name)
    name = first + "".join(word.capitalize() for word in others)
    if name in _TYPESCRIPT_RESERVED:
        return name + "_"
    return name


def _words(entry_name: str) -> list[str]:
    """An entry's name is ASCII, and starts with a letter or a digit."""
    words = [word.lower() for word in _WORD_BOUNDARY.split(entry_name) if word]
    if entry_name[0].isdigit():
        words.insert(0, "refusal")
    return words


def python_parameter(value_name: str) -> str:
    """Return the keyword argument for a value. The name of a field may be any text."""
    name = ""
    # Python reads an identifier in this normal form.
    for character in unicodedata.normalize("NFKC", value_name):
        is_allowed = f"_{character}".isidentifier()
        name += character if is_allowed else "_"
    if not name.isidentifier():
        name = "_" + name
    if keyword.iskeyword(name) or name in _PYTHON_FUNCTION_NAMES:
        return name + "_"
    return name
