"""One catalog of a tool's errors: verified against the tool, published, and raised at run time."""

from typing import TYPE_CHECKING

from refusals.refused import Refused

if TYPE_CHECKING:
    from refusals.runtime.catalog import Catalog, CatalogError
    from refusals.runtime.loading import load

__all__ = ["Catalog", "CatalogError", "Refused", "load"]

# Imported on first use, so that code which only catches `Refused` does not pay for the YAML reader.
_MODULE_OF = {
    "Catalog": "refusals.runtime.catalog",
    "CatalogError": "refusals.runtime.catalog",
    "load": "refusals.runtime.loading",
}

# A type checker that saw `__getattr__` would accept any misspelled name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'refusals' has no attribute {name!r}")
        from importlib import import_module

        module = import_module(_MODULE_OF[name])
        return getattr(module, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
