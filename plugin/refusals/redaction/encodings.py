"""The forms in which a tool may repeat a secret: inside base64, or escaped for a URL, JSON, HTML or a shell."""

import base64
import html
import json
import re
from functools import lru_cache

_NOT_LETTER_OR_DIGIT = re.compile("[^A-Za-z0-9]")
# A shorter piece of base64 would turn up in ordinary text by chance.
_SHORTEST_BASE64 = 6
_SPECIAL_ESCAPES = {" ": ("+",), "'": ("&apos;", "'\"'\"'")}


def base64_forms(secret: str) -> list[str]:
    """Return the base64 of a secret, both alone and as a part of something longer, in both alphabets."""
    raw = secret.encode("utf-8", "backslashreplace")
    forms = [base64.b64encode(raw).decode()]
    # base64 encodes three bytes at a time, so the secret can start at three offsets.
    for offset, first_character in ((0, 0), (1, 2), (2, 3)):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        # Keep only the characters that do not depend on the neighbouring bytes.
        core = encoded[first_character : (offset + len(raw)) * 8 // 6]
        if len(core) >= _SHORTEST_BASE64:
            forms.append(core)
    url_safe_forms = [form.replace("+", "-").replace("/", "_") for form in forms]
    return forms + url_safe_forms


def find_escaped(secret: str, text: str) -> list[str]:
    """Return each part of the text that is the secret with some of its characters escaped."""
    runs = _plain_runs(secret)
    # No encoder changes letters and digits, so these quick tests spare most texts the regex.
    if len(runs) == 1 or runs[0] not in text or not all(run in text for run in runs):
        return []
    if runs[0] and text.count(runs[0]) == text.count(secret) * secret.count(runs[0]):
        return []
    return _escaped_pattern(secret).findall(text)


@lru_cache(maxsize=1024)
def _plain_runs(secret: str) -> list[str]:
    """Return the secret's runs of letters and digits, the longest first."""
    return sorted(_NOT_LETTER_OR_DIGIT.split(secret), key=len, reverse=True)


@lru_cache(maxsize=1024)
def _escaped_pattern(secret: str) -> re.Pattern[str]:
    """Encoders differ in which characters they escape and how, so each character may take any of its forms."""
    return re.compile(_NOT_LETTER_OR_DIGIT.sub(_pattern_for_character, secret))


def _pattern_for_character(found: re.Match[str]) -> str:
    character = found[0]
    number = ord(character)
    backslashed = {json.dumps(character)[1:-1], ascii(character)[1:-1], f"\\u{number:04x}", f"\\{character}"}
    percent = "".join(f"%{byte:02x}" for byte in character.encode("utf-8", "surrogatepass"))
    forms = {character, percent, *backslashed, *_SPECIAL_ESCAPES.get(character, ())}
    forms |= {f"&#{number};", f"&#0{number};", f"&#x{number:x};", html.escape(character)}
    # Text is often encoded twice, as with JSON inside JSON or a URL inside a URL.
    forms |= {f"\\{form}" for form in backslashed}
    forms.add(percent.replace("%", "%25"))
    longest_first = sorted(forms, key=len, reverse=True)
    return f"(?i:{'|'.join(re.escape(form) for form in longest_first)})"
