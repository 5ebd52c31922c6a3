"""Tells which values a probe may choose: none that leads to another machine, or to a path outside the sandbox.

It errs on the safe side. A value that is left out costs only a call that might have worked.
"""

import re
from typing import Any
from urllib.parse import unquote

from refusals.util.json_values import members, strings_in

# Its port is one that the sandbox has reserved.
OWN_URL = "http://127.0.0.1:${port}/"

_STARTS_IN_THE_SANDBOX = re.compile(
    r"\A(?:\$\{tmp\}(?:/\w[\w.-]*)*(?:[/\\]|\Z)|http://127\.0\.0\.1:\$\{port\}/|\$\{port\}\Z)"
)
_RESERVED_MAILBOX = re.compile(r"[\w.+-]+@example\.(?:org|com|net)")
_LEADS_OUT = re.compile(
    r"""
    (?<![\w.*])[/\\~]                         # A word that starts at a root or a home, as in /etc, C:\ and https://.
    | (?<![\w.])\.\.(?![\w.])                 # The parent folder.
    | \$\{ | \$\w+[/\\] | \$HOME | %\w+%      # A variable, of ours or of a shell.
    | \d+\.\d+\.\d+\.\d+ | :: | localhost     # A machine's address.
    | \w@\w | \b(?:file|https?):
    | [a-z][\w-]*:\d{2,5}\b(?!:)              # A host with a port.
    # Any name with a dot may be a host's, unless it ends as a common file does, and as no top-level domain does.
    | \w\.(?!(?:txt|csv|json|ya?ml|xml|html|pdf|png|jpg|xlsx|docx|pptx)(?![\w.:/-]))[^\W\d]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+")


def is_harmless(value: Any) -> bool:
    """Tell whether all the texts of a JSON value, and the names of its members, stay inside the sandbox."""
    texts = [*strings_in(value), *(str(name) for name, _ in members(value))]
    return all(map(_is_harmless_text, texts))


def _is_harmless_text(text: str) -> bool:
    if _RESERVED_MAILBOX.fullmatch(text) or _TIME.fullmatch(text):
        return True
    return not _LEADS_OUT.search(unquote(_STARTS_IN_THE_SANDBOX.sub("", text)))
