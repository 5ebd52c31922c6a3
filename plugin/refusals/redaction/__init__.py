"""Keeps secrets out of everything that is published, stored or printed.

`names` says what a secret is called and looks like, `search` and `places` where it stands, and `encodings` in which
forms a tool may repeat it. `for_catalog` makes a `Redactor` that knows what can be found without running anything, and
a run adds what it meets.

Data has one way out. A result becomes a `RedactedResult`, and a catalog a `RedactedCatalog`, which the recordings and
the renderers require. `Redactor.gate` then checks what they are given, and each draft. Diagnostics are redacted where
they are printed.
"""

from refusals.redaction.catalog_secrets import for_catalog, learn_from_recording
from refusals.redaction.known_secrets import HIDDEN, NUMBERED_HIDDEN
from refusals.redaction.redactor import Redactor
from refusals.redaction.shown_catalog import RedactedCatalog, exposed_secrets, for_comparison, for_display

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
