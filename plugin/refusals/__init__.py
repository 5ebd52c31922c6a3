"""One catalog of a tool's errors: verified against the tool, published, and raised at run time."""

from typing import TYPE_CHECKING

from refusals.refused import Refused

if TYPE_CHECKING:
    from refusals.runtime.catalog import Catalog, CatalogError, load

__all__ = ["Catalog", "CatalogError", "Refused", "load"]

# A type checker that saw `__getattr__` would accept any misspelled name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'refusals' has no attribute {name!r}")
        # Imported on first use, so that code which only catches `Refused` does not pay for the YAML reader.
        from refusals.runtime import catalog

        return getattr(catalog, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
