"""Keeps secrets out of everything that is published, stored or printed.

`for_catalog` makes a `Redactor` that knows the secrets which can be found without running anything. A run then adds
those that it meets, and the command gives that one redactor to each of its outputs. `credentials` says where secrets
stand, `names` what they are called and look like, and `encodings` in which forms they may appear.
"""

from refusals.redaction.catalog_secrets import for_catalog, for_comparison, for_display, learn_from_recording
from refusals.redaction.known_secrets import HIDDEN, NUMBERED_HIDDEN
from refusals.redaction.redactor import Redactor

__all__ = [
    "HIDDEN",
    "NUMBERED_HIDDEN",
    "Redactor",
    "for_catalog",
    "for_comparison",
    "for_display",
    "learn_from_recording",
]
