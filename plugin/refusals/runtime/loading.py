"""Loads a catalog for a running tool, from a folder or from package data."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from refusals.catalog import model
from refusals.catalog.loader import NoCatalog, load_catalog
from refusals.diagnostics import Finding, as_text, has_errors
from refusals.files import shown_path
from refusals.runtime.catalog import Catalog

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable


class CatalogError(Exception):
    """The catalog is missing or has errors. The text lists every one, with its file and line."""


def load(source: "str | os.PathLike[str] | Traversable" = "catalog") -> Catalog:
    """Reads the catalog in a folder, or in package data. It runs no example. Raises `CatalogError`."""
    if isinstance(source, str | os.PathLike):
        return Catalog(_sound(Path(source), os.fspath(source)))
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="refusals-") as scratch:
        folder = Path(scratch, "catalog")
        if source.is_dir():
            _copy(source, folder)
        catalog = Catalog(_sound(folder, str(source).rstrip("/"), copied=True))
        catalog._shelf.read_recordings()
    return catalog


def _copy(source: "Traversable", folder: Path) -> None:
    """`importlib.resources.as_file` cannot do this for a folder before Python 3.12."""
    folder.mkdir()
    for item in source.iterdir():
        if item.is_dir():
            _copy(item, folder / item.name)
        else:
            (folder / item.name).write_bytes(item.read_bytes())


def _sound(folder: Path, name: str, copied: bool = False) -> model.CatalogModel:
    try:
        catalog, findings = load_catalog(folder)
    except NoCatalog:
        place = name if copied else os.path.abspath(folder)
        raise CatalogError(
            f"there is no catalog.yml in {place}. Name the catalog's folder; a relative path starts at the working "
            'directory, so a tool should use Path(__file__).parent / "catalog" or importlib.resources.files(…).'
        ) from None
    if has_errors(findings):
        if copied:
            findings = [_moved(finding, shown_path(folder), name) for finding in findings]
        raise CatalogError("\n\n".join([f"the catalog in {name} has errors", *map(as_text, findings)]))
    return catalog


def _moved(finding: Finding, copy: str, original: str) -> Finding:
    return structs.replace(finding, file=finding.file and finding.file.replace(copy, original, 1))
