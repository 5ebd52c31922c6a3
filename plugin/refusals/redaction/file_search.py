"""Picks the entry files that may hold a secret by searching their bytes, which is far quicker than parsing them all."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping

from refusals.redaction.credentials import MARKS

# The same words are nearly always the same secret, so there is no need to parse every file that repeats them.
_FILES_FOR_THE_SAME_WORDS = 10
_MARKS = tuple(mark.encode() for mark in MARKS if mark != "@")
_LONGEST_NAME = 100
_NAME_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_VARIABLE = re.compile(rb"\$\{env\.[^}]*")
_LOGIN_IN_URL = re.compile(rb"://[^/\s]+@")
_NAME_AND_VALUE = re.compile(
    rb"""
      [\w-]++ []\\"']* \ *: \s* (?:[|>-][+-]?\s+)? (?: "[^"\n]*" | '[^'\n]*' | [^\n,}]* )   # name: value
    | [\w-]++ \]? \ *= \ * (?: "[^"\n]*" | '[^'\n]*' | [^\s&]* )                           # name=value
    | -[\w-]++ ["',\s]+ (?:-\ )? \S*                                                      # --name value
    """,
    re.VERBOSE,
)


def files_with_secrets(contents: Mapping[str, bytes]) -> Iterator[str]:
    """Yield the paths of enough files to learn every secret that the entries hold or name."""
    seen: Counter[bytes] = Counter()
    for path, data in contents.items():
        places = set(_places_of_secrets(data))
        seen.update(places)
        # A zero byte means UTF-16, which cannot be searched this way. The value of a YAML alias is elsewhere.
        if b"\0" in data or any(seen[place] <= _FILES_FOR_THE_SAME_WORDS or b"*" in place for place in places):
            yield path


def _places_of_secrets(data: bytes) -> Iterator[bytes]:
    """Yield each name that may be a credential's, together with its value."""
    yield from _VARIABLE.findall(data)
    yield from _LOGIN_IN_URL.findall(data)
    lowered = data.lower()
    for mark in filter(lowered.__contains__, _MARKS):
        position = lowered.find(mark)
        while position >= 0:
            earliest_start = max(0, position - _LONGEST_NAME)
            start_of_name = earliest_start + len(data[earliest_start:position].rstrip(_NAME_CHARACTERS))
            found = _NAME_AND_VALUE.match(data, start_of_name)
            if found:
                yield found[0]
            position = lowered.find(mark, position + 1)
