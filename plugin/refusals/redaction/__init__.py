"""Keeps secrets out of everything that is published, stored or printed.

`for_catalog` makes a `Redactor` that knows the secrets which can be found without running anything. A run then adds
those that it meets. `credentials` says which values are secrets, and `encodings` in which forms they may appear.
"""

from refusals.redaction.catalog_secrets import for_catalog, for_display
from refusals.redaction.credentials import command_headers
from refusals.redaction.redactor import HIDDEN, Redactor

__all__ = ["HIDDEN", "Redactor", "command_headers", "for_catalog", "for_display"]
