"""The MkDocs plugin under its first released path."""

from refusals.mkdocs_plugin.plugin import RefusalsPlugin

__all__ = ["RefusalsPlugin"]
