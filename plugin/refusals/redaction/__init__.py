"""Keeps secrets out of everything that is published, stored or printed."""

from refusals.redaction.redactor import HIDDEN, Redactor, command_headers, for_catalog, for_display

__all__ = ["HIDDEN", "Redactor", "command_headers", "for_catalog", "for_display"]
