"""The one table that recognises a secret: by the name that it stands under, and by what it looks like.

It errs on the safe side. A name with a credential's word in it is a credential's, unless a row here says otherwise.
"""

import re
from functools import lru_cache

# A shorter value, such as `dev` or `3`, would also be found in ordinary text.
SHORTEST_SECRET = 8
SHORTEST_MIXED_SECRET = 4
_SHORTEST_OF_LETTERS_ONLY = 20
_SHORTEST_GENERATED = 16
_LONGEST_WORD = 14

# Every name that `is_credential` accepts has one of these in it. A text that has none needs no closer look.
NAME_PARTS = ("pass", "pw", "pin", "otp", "secret", "token", "key", "auth", "cookie", "credential", "jwt", "salt")

# The patterns for names match a name in lower case, with one space between its words.
_ANYWHERE_IN_A_NAME = re.compile(
    r"(?:(?:password|passwd|passphrase|passcode|secret|credential|(?:api|access|secret|private) ?key)s?|token|\bjwt)\b"
)
_AT_THE_END_OF_A_NAME = re.compile(
    r"(?:\b(?:pass|pwd?|pin|t?otp|salt|auth|authorization)(?: code)?"
    r"|tokens|cookies?|(?: |app|auth|license|master)keys?)$"
)
# As the last word, these say something about a credential, as in `token_type` and `password_file`.
_ABOUT_A_CREDENTIAL = re.compile(
    r"\b(?:type|kind|name|label|title|description|hint|prefix|scope|action|index"
    r"|url|uri|endpoint|file|path|dir|stdin|header|field|method|format|policy|rule|strength|status|state|error|message"
    r"|count|length|size|min|max|limit|budget|usage|ttl|second|day|at|in|date|time|expiry|expire|expiration"
    r"|created|updated|required|enabled|supported)(?:e?s)?$"
)
# As in `token_owner`. Inside `passwords`, though, such a member holds that person's password.
_WHOSE_IT_IS = re.compile(r"\b(?:user|username|email|owner|role)$")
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
# In a URL's query and in recorded traffic, a generated value under one of these names is a credential too.
_SUSPECT_NAME = re.compile(r"session|sid$|signature|csrf|xsrf|hmac|assertion|verifier|^(?:code|key|sig)$")
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# A value that is made of these words is written to be refused, or to show where a secret would go.
_STAND_IN_WORD = re.compile(
    r"wrong|bad|invalid|incorrect|expired|revoked|unknown|missing|required|malformed|forbidden|anything|whatever"
    r"|something|placeholder|example|redacted|hidden|your|not|no|such|an?|too|short|weak|api|access|key|token|secret"
    r"|pass|password|postgres|x+|true|false|yes|on|off|none|null|str|string|bearer|basic"
)
_PLACEHOLDER = re.compile(r"<[\w .-]+>|\{\{? ?[\w.]* ?\}\}?|%[sr]|%\(\w+\)[sr]|\$[A-Z_][A-Z0-9_]*")
# In `--secret ./key.txt`, the secret is in the file.
_FILE = re.compile(r"(?:\.{1,2}|~)/\S*|(?:/[a-z_.-]+){2,}|[\w/.-]+\.(?:pem|key|json|txt|env|p12|pfx|jks|ya?ml)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_HARD_TO_SAY = re.compile(r"(?i)[^aeiouy]{5}|q[^u]")
# A space, or a script that is written without spaces.
_SIGN_OF_A_SENTENCE = re.compile(r"[\s\u0e00-\uffff]")
_CAMEL_CASE = re.compile(r"(?:[A-Z]?[a-z]{2,}+)++")
_SHORT_NUMBER_OR_CODE = re.compile(r"\d{0,3}|[A-Z]{1,3}\d{1,4}")
_GENERATED = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w.~+/=%|:-]+", re.ASCII)


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    """Tell whether a header, member, element, parameter, flag or variable of this name holds a credential."""
    words = _words_of(name)
    if not (_ANYWHERE_IN_A_NAME.search(words) or _AT_THE_END_OF_A_NAME.search(words)):
        return False
    # PWD is a shell's working folder, and the id of a key is not the key.
    if name == "PWD" or words.endswith(("key id", "token id")):
        return False
    exceptions = (_ABOUT_A_CREDENTIAL, _WHOSE_IT_IS, _OTHER_KIND_OF_KEY, _OTHER_KIND_OF_TOKEN)
    return not _SWITCH.match(words) and not any(pattern.search(words) for pattern in exceptions)


def is_suspect(name: str) -> bool:
    """Tell whether a generated value that a request sends under this name is a credential, as a session's id is."""
    return _SUSPECT_NAME.search(name.lower()) is not None


def describes_a_credential(name: str) -> bool:
    """Tell whether a member of an object such as `credentials` only says something about it, as `expires_at` does."""
    return _ABOUT_A_CREDENTIAL.search(_words_of(name)) is not None


def is_no_secret(name: str, value: str) -> bool:
    """Tell whether a value under a credential's name is a count, a file's name or a stand-in."""
    is_count = name.lower().endswith("s") and not name.lower().endswith("ss") and value.isdigit()
    return is_count or _FILE.fullmatch(value) is not None or is_stand_in(value)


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
    return all(map(_is_part_of_a_code, re.split(r"[_./:!-]", value)))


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
