"""Tells a credential from an ordinary value, by its name and by what it looks like."""

import re
from functools import lru_cache

# A shorter value, such as `dev` or `3`, would also be found in ordinary text.
SHORTEST_SECRET = 8
SHORTEST_MIXED_SECRET = 4
_SHORTEST_GENERATED = 16
_LONGEST_WORD = 14

# Every name that `is_credential` accepts has one of these in it. A text that has none needs no closer look.
NAME_PARTS = ("pass", "pwd", "secret", "token", "key", "auth", "cookie", "credential", "jwt")
# These match a name in lower case, with one space between its words.
_CREDENTIAL = re.compile(
    r"(?:password|passwd|passphrase|secret|token|authorization|cookie|credentials?"
    r"|\b(?:pass|pwd|auth|jwt)"
    r"|(?:api|\bapp|access|account|auth|secret|private|master|license|signing|encryption|subscription) ?key)"
    r"(?: confirm(?:ation)?)?$"
)
_CURSOR = re.compile(r"\b(?:page|paging|pagination|next|prev|previous|continuation|cursor|sync|idempotency) ?token$")
# A switch, as in `--no-password`. What follows it is not its value.
_SWITCH = re.compile(r"(?:no|with|without|ask|prompt|show|use|has|is|skip|require|requires) ")
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Wider than `is_credential`, because here a mistake would publish the value.
_NO_PLAIN_SETTING = re.compile(
    "|".join((*NAME_PARTS, "pw", "pin", "cred", "salt", "seed", "sign", "session", "private", "login", "user", "code"))
)
_SECRET_WORDS = frozenset((*NAME_PARTS, "password", "pw", "pin", "salt", "pepper", "private", "dsn", "webhook"))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_HARD_TO_SAY = re.compile(r"(?i)[^aeiouy]{5}|q[^u]")
# Values that are made of these words are written to be refused, or to show where a secret would go.
_STAND_IN = re.compile(
    r"(?i)(?:(?:wrong|bad|invalid|incorrect|expired|revoked|unknown|missing|required|malformed|forbidden|anything"
    r"|whatever|something|placeholder|example|redacted|hidden|your|not|no|such|an?|too|short|weak|api|access|key|token"
    r"|secret|pass|password|postgres|x+)(?![a-z])|[\W_])+"
)
_GENERATED = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w.~+/=%|:-]+", re.ASCII)


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    """Tell whether a header, parameter, flag or variable of this name holds a credential."""
    words = " ".join(_WORD_IN_NAME.findall(name)).lower()
    # PWD is a shell's working folder.
    if name == "PWD" or _CURSOR.search(words) or _SWITCH.match(words):
        return False
    return _CREDENTIAL.search(words) is not None


def may_hold_a_secret(name: str) -> bool:
    """Tell whether the value of an environment variable of this name should be kept off a page, however it looks."""
    words = {word.lower() for word in _WORD_IN_NAME.findall(name)}
    return is_credential(name) or not words.isdisjoint(_SECRET_WORDS)


def is_ambiguous(name: str) -> bool:
    """Tell whether a parameter of this name is as often something else: a `token` may be a cursor or a word."""
    return name.lower().lstrip("-") == "token"


def is_plain_setting(name: str, value: str) -> bool:
    """Tell whether an environment variable is an ordinary setting, such as MODE=production."""
    return is_plain_word(value) and not _NO_PLAIN_SETTING.search(name.lower())


def is_plain_word(value: str) -> bool:
    """Tell whether the value reads as one word of a language, and not as random letters."""
    return len(value) <= _LONGEST_WORD and bool(_WORD.fullmatch(value)) and not _HARD_TO_SAY.search(value)


def is_stand_in(value: str) -> bool:
    """Tell whether the value only stands for a secret, as `wrong-password`, `<token>` and `***` do."""
    return _STAND_IN.fullmatch(value) is not None


def looks_generated(value: str) -> bool:
    """Tell whether the value is a long run of letters and digits, as a machine makes them."""
    return len(value) >= _SHORTEST_GENERATED and _GENERATED.fullmatch(value) is not None


def is_distinctive(value: str) -> bool:
    """Tell whether a secret can be replaced everywhere without also hitting ordinary words and numbers."""
    if len(value) >= SHORTEST_SECRET:
        return True
    return len(value) >= SHORTEST_MIXED_SECRET and not value.isalpha() and not value.isdigit()
