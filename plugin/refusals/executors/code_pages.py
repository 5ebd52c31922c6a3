"""Decodes a program's output on Windows, where it need not be UTF-8.

cmd.exe and .NET programs write in the console's code page, and most C programs in the ANSI one. Nothing says which it
was, so we take the reading that looks most like words.
"""

import codecs
import contextlib
import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import cache

_SAMPLE_BYTES = 4096
_UTF16_LINE_END = "\r\n".encode("utf-16-le")
_USUAL_SIGNS = "\xa0«»„“”\u2018\u2019\u2013—…€£°§©¿¡"
_APOSTROPHE = "\u2019"
_QUOTATION = re.compile("“[^“”\n]*”|„[^„“\n]*“|\u2018[^\u2018\u2019\n]*\u2019")


@cache
def system_code_pages() -> tuple[str, ...]:
    """Return the codecs of the console's, the OEM and the ANSI code page. There are none outside Windows."""
    names: list[str] = []
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.windll.kernel32
        for number in (kernel.GetConsoleOutputCP(), kernel.GetOEMCP(), kernel.GetACP()):
            # Without a console, its number is 0.
            with contextlib.suppress(LookupError):
                names.append(codecs.lookup(f"cp{number}").name)
    return tuple(dict.fromkeys(names))


def decode(data: bytes, code_pages: Sequence[str]) -> str:
    """Decode each line as UTF-8 if it is that, and the others in the most likely code page. The first wins a tie."""
    if data.startswith(codecs.BOM_UTF16_LE) or data.endswith(_UTF16_LINE_END):
        return data.decode("utf-16", "backslashreplace")
    data = data.removeprefix(codecs.BOM_UTF8)
    if _is_utf8(data):
        return data.decode()
    # A script and the programs that it starts may each write in another encoding.
    lines = data.splitlines(keepends=True)
    sample = b"".join(line for line in lines if not _is_utf8(line))[:_SAMPLE_BYTES]
    code_page = min(code_pages, key=lambda name: _oddness(sample.decode(name, "replace")))
    decoded = []
    for line in lines:
        encoding = "utf-8" if _is_utf8(line) else code_page
        decoded.append(line.decode(encoding, "backslashreplace"))
    return "".join(decoded)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _oddness(text: str) -> int:
    """Count the characters that a wrong code page would explain. A pair of quotation marks speaks for a reading."""
    odd = sum(map(_is_odd, " " + text, text, text[1:] + " "))
    return odd - len(_QUOTATION.findall(text))


def _is_odd(before: str, character: str, after: str) -> bool:
    if character.isascii():
        return False
    if character in _USUAL_SIGNS:
        return character != _APOSTROPHE and before.isalpha() and after.isalpha()
    if not character.isalpha():
        return True
    is_alone = not before.isalpha() and not after.isalpha()
    if character.isupper() and (before.islower() or is_alone):
        return True
    return any(other.isalpha() and _alphabet(other) != _alphabet(character) for other in (before, after))


def _alphabet(letter: str) -> str:
    """Return the first word of a letter's name, such as LATIN or GREEK."""
    return unicodedata.name(letter, "").partition(" ")[0]
