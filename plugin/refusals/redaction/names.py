"""The one table that recognises a secret: by the name that it stands under, and by what it looks like.

A name that ends in a credential's word is a credential's, and any text under it is hidden. A name that only has such a
word in it is suspect, and a value under it is hidden if it looks random.
"""

import re
from functools import lru_cache

# A shorter value, such as `dev` or `3`, would also be found in ordinary text.
SHORTEST_SECRET = 8
SHORTEST_MIXED_SECRET = 4
_SHORTEST_OF_LETTERS_ONLY = 20
_SHORTEST_GENERATED = 16
_LONGEST_WORD = 14

# Every credential's name and every suspect one has one of these in it. A text that has none needs no closer look.
NAME_PARTS = (
    *("pass", "pw", "pin", "otp", "secret", "token", "key", "auth", "cookie", "credential", "jwt", "salt", "priv"),
    *("recovery", "backup", "sig", "session", "sid", "refresh", "srf", "hmac", "assertion", "verifier", "hook", "pat"),
)

# The patterns for names match a name in lower case, with one space between its words.
_CREDENTIAL_WORD = (
    r"(?:password|passwd|passphrase|passcode|secret|token|credential|cookie|(?:recovery|backup) code)s?"
    r"|(?:\w |api|app|access|auth|secret|private|master|license|signing|encryption)keys?"
    r"|\b(?:(?:smtp|db|user)?pass|pwd?|pin|t?otp|salt|priv|jwt|auth|authorization)(?: code)?"
)
_WHICH_ONE = r"again|confirm|confirmation|repeat|new|old|hash|value|string|base|prod|production|live|test|dev|staging"
_CREDENTIAL = re.compile(rf"(?:{_CREDENTIAL_WORD})(?: (?:{_WHICH_ONE}))*$")
_SUSPECT = re.compile(
    rf"(?:{_CREDENTIAL_WORD})\b|session|\b(?:sid|sig|pat|refresh)$|signature|[cx]srf|hmac|assertion|verifier|webhook"
)
# As the last word, these say something about a credential, as in `token_type` and `password_file`.
_ABOUT_A_CREDENTIAL = re.compile(
    r"\b(?:type|kind|name|label|title|description|hint|prefix|scope|action|index|model|version|(?:key|token) id"
    r"|(?<!webhook )ur[li]|endpoint|file|path|dir|sock|method|format|policy|status|state|error|message"
    r"|at|in|date|time|expiry|expire|expiration|created|updated)(?:e?s)?$"
)
_OTHER_KIND_OF_KEY = re.compile(
    r"\b(?:primary|foreign|unique|sort|order|group|partition|range|row|lookup|cache|object|routing|idempotency"
    r"|public|publishable|websocket|issue|project|parent|start|end|next|source|target|destination|evaluated"
    r"|translation|message|error|field|config|setting|flag|feature|unknown|missing|duplicate|allowed) keys?$"
)
_OTHER_KIND_OF_TOKEN = re.compile(
    r"\b(?:page|paging|pagination|next|prev|previous|continuation|cursor|sync|idempotency) ?token$"
)
# As in `--no-password`. What follows it is not its value.
_SWITCH = re.compile(r"(?:no|with|without|ask|prompt|show|use|has|is|skip|require|requires) ")
# Under a bare `key` there is usually an id or a file's name, and seldom so many letters and digits in a row.
_SHORTEST_BARE_KEY = 32
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# A value that is made of these words is written to be refused, or to show where a secret would go.
_STAND_IN_WORD = re.compile(
    r"wrong|bad|invalid|incorrect|expired|revoked|unknown|missing|required|malformed|forbidden|anything|whatever"
    r"|something|placeholder|example|redacted|hidden|your|not|no|such|an?|too|short|weak|api|access|key|token|secret"
    r"|pass|password|postgres|x+|true|false|yes|on|off|none|null|str|string|bearer|basic"
)
_PLACEHOLDER = re.compile(r"<[\w .-]+>|\{\{? ?[\w.]* ?\}\}?|%[sr]|%\(\w+\)[sr]|\$[A-Z_][A-Z0-9_]*")
# In `--secret ./key.txt`, the secret is in the file.
_FILE = re.compile(
    r"(?:\.{1,2}|~)/\S*|(?:/[a-z_.-]+){2,}|[\w/.-]+\.(?:pem|key|json|txt|env|p12|pfx|jks|ya?ml)"
    r"|[a-z\d]+[/_][a-z\d/_.-]+\.[a-z]{1,4}"
)
_SMALL_NUMBER_OR_VERSION = re.compile(r"\d{1,3}|[~^>=v]{0,2}\d{1,3}(?:\.\d{1,3}){1,2}")
_NAME_OF_A_THING = re.compile(r"[a-z]+\d*(?:[_./-][a-z]*\d*)+")
_MIXED_CASE_AND_DIGITS = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)\S{8,}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_HARD_TO_SAY = re.compile(r"(?i)[^aeiouy]{5}|q[^u]")
# A space, or a script that is written without spaces.
_SIGN_OF_A_SENTENCE = re.compile(r"[\s\u0e00-\uffff]")
_CAMEL_CASE = re.compile(r"(?:[A-Z]?[a-z]{2,}+)++")
_SHORT_NUMBER_OR_CODE = re.compile(r"\d{0,3}|[A-Z]{1,3}\d{1,4}")
_GENERATED = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w.~+/=%|:-]+", re.ASCII)


def is_credential(name: str) -> bool:
    """Tell whether a header, member, element, parameter, flag or variable of this name holds a credential."""
    # PWD is a shell's working folder.
    return name != "PWD" and _matches(_CREDENTIAL, name)


def is_suspect(name: str, value: str, *, in_request: bool = False) -> bool:
    """Tell whether a value is a credential by its looks, under a name that alone does not say so.

    In a URL's query and in recorded traffic, which is `in_request`, `code` and `key` are such names too.
    """
    if name.lower() in ("code", "key") and in_request:
        return looks_generated(value)
    if name.lower() == "key":
        return len(value) >= _SHORTEST_BARE_KEY and value.isalnum() and looks_generated(value)
    return _matches(_SUSPECT, name) and looks_random(value)


@lru_cache(maxsize=4096)
def _matches(pattern: re.Pattern[str], name: str) -> bool:
    words = _words_of(name)
    if not pattern.search(words) or _SWITCH.match(words):
        return False
    return not any(other.search(words) for other in (_ABOUT_A_CREDENTIAL, _OTHER_KIND_OF_KEY, _OTHER_KIND_OF_TOKEN))


def describes_a_credential(name: str) -> bool:
    """Tell whether a member of an object such as `credentials` only says something about it, as `expires_at` does."""
    return _ABOUT_A_CREDENTIAL.search(_words_of(name)) is not None


def is_no_secret(name: str, value: str) -> bool:
    """Tell whether a value under a credential's name is a count, a version, a file's name or a stand-in."""
    is_count = name.lower().endswith("s") and not name.lower().endswith("ss") and value.isdigit()
    return is_count or bool(_FILE.fullmatch(value) or _SMALL_NUMBER_OR_VERSION.fullmatch(value)) or is_stand_in(value)


def is_stand_in(value: str) -> bool:
    """Tell whether the value only stands for a secret, as `wrong-password`, `<token>` and `***` do."""
    if _PLACEHOLDER.fullmatch(value):
        return True
    if any(map(str.isalnum, _WORD_IN_NAME.sub("", value))):
        return False
    return all(_STAND_IN_WORD.fullmatch(word.lower()) for word in _WORD_IN_NAME.findall(value))


def can_be_sought(value: str) -> bool:
    """Tell whether a secret can be replaced everywhere without also hitting ordinary words and numbers."""
    shortest = _SHORTEST_OF_LETTERS_ONLY if value.isalpha() else SHORTEST_SECRET
    return len(value) >= shortest and not any(map(str.isspace, value))


def is_plain_word(value: str) -> bool:
    """Tell whether the value reads as one word of a language, and not as random letters."""
    return len(value) <= _LONGEST_WORD and bool(_WORD.fullmatch(value)) and not _HARD_TO_SAY.search(value)


def reads_as_words(value: str) -> bool:
    """Tell whether the value may be a sentence, or a code such as `min_length_8`, `tooShort` or `E101`."""
    if _SIGN_OF_A_SENTENCE.search(value):
        return True
    # No code is written as `Summer-Sale`.
    return not re.search(r"-[A-Z][a-z]", value) and all(map(_is_part_of_a_code, re.split(r"[_./:!=-]", value)))


def may_be_a_name(value: str) -> bool:
    """Tell whether an author may well write the value in a sentence, as with `dark-mode` or `id_ed25519`."""
    return reads_as_words(value) or (len(value) < _SHORTEST_GENERATED and bool(_NAME_OF_A_THING.fullmatch(value)))


def looks_random(value: str) -> bool:
    """Tell whether the value looks like a made-up password or a generated key."""
    return looks_generated(value) or (bool(_MIXED_CASE_AND_DIGITS.fullmatch(value)) and not reads_as_words(value))


def looks_generated(value: str) -> bool:
    """Tell whether the value is a long run of letters and digits, as a machine makes them."""
    return len(value) >= _SHORTEST_GENERATED and _GENERATED.fullmatch(value) is not None


def _is_part_of_a_code(part: str) -> bool:
    if _CAMEL_CASE.fullmatch(part):
        return all(map(is_plain_word, _WORD_IN_NAME.findall(part)))
    if not part.isascii():
        return part.isalpha() and len(part) <= _LONGEST_WORD
    return is_plain_word(part) or _SHORT_NUMBER_OR_CODE.fullmatch(part) is not None


def _words_of(name: str) -> str:
    return " ".join(_WORD_IN_NAME.findall(name)).lower()
