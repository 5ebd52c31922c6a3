"""Tells a binary HTTP reply from text, and shows it as its type and size.

The checks still read the whole reply, as text with escapes. Only what is shown and stored is shortened.
"""

import re

from msgspec import structs

from refusals.model.calls import Reply
from refusals.model.uploads import UNKNOWN_TYPE

_TEXT_TYPE = re.compile(r"^text/|charset=|\b(?:(?:nd)?json[l5]?|xml|yaml|toml|csv|javascript|graphql|urlencoded)\b")
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,100}/[\w.+-]{1,100}", re.ASCII)
# The control characters that no text has, by the rules with which browsers tell the two apart.
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_BINARY_BYTE_IN_TEXT = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]|\\x[89a-f][0-9a-f]")


def describe(body: bytes, content_type: str) -> str | None:
    """Return the type and size of a binary body, such as `[image/png, 1,024 bytes]`. None for text."""
    content_type = content_type.strip().lower()
    if _TEXT_TYPE.search(content_type):
        return None
    media_type = _MEDIA_TYPE.match(content_type)
    # With no type, a body that is not UTF-8 may well be text in another encoding.
    if not _BINARY_BYTE.search(body) and (media_type is None or _is_utf8(body)):
        return None
    unit = "byte" if len(body) == 1 else "bytes"
    return f"[{media_type[0] if media_type else UNKNOWN_TYPE}, {len(body):,} {unit}]"


def as_shown(reply: Reply) -> Reply:
    """Put the type and size of a binary reply in place of its text. A refusal keeps the words that its entry quotes."""
    if reply.first_reply:
        reply = structs.replace(reply, first_reply=as_shown(reply.first_reply))
    if reply.binary is None or reply.outcome == "refused":
        return reply
    return structs.replace(reply, text=reply.binary)


def is_stored_in_full(text: str) -> bool:
    """Tell whether a recorded text is a whole binary body, and not its type and size."""
    return _BINARY_BYTE_IN_TEXT.search(text) is not None


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
