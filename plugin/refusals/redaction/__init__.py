"""Keeps secrets out of everything that is published, stored or printed.

`names` says what a secret is called and looks like, `search` and `places` where it stands, and `known_secrets` in which
forms a tool may repeat it. Start with `catalogs.for_catalog`. It makes a `Redactor` that knows what can be found
without running anything, and a run adds what it meets.

Data has one way out. A result becomes a `RedactedResult`, and a catalog a `RedactedCatalog`, which the recordings and
the renderers require. `Redactor.gate` then checks what they are given, and each draft. Diagnostics are redacted where
they are printed.
"""

from refusals.redaction.catalogs import (
    RedactedCatalog,
    exposed_secrets,
    for_catalog,
    for_comparison,
    for_display,
    learn_from_recording,
)
from refusals.redaction.known_secrets import HIDDEN, NUMBERED_HIDDEN
from refusals.redaction.redactor import Redactor

__all__ = [
    "HIDDEN",
    "NUMBERED_HIDDEN",
    "RedactedCatalog",
    "Redactor",
    "exposed_secrets",
    "for_catalog",
    "for_comparison",
    "for_display",
    "learn_from_recording",
]
