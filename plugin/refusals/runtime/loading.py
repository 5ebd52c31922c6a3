"""Loads a catalog for a running tool, from a folder or from package data."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from refusals.catalog.loader import NoCatalog, load_catalog
from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Finding, as_text, has_errors
from refusals.runtime.catalog import Catalog, CatalogError

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable


def load(source: "str | os.PathLike[str] | Traversable" = "catalog") -> Catalog:
    """Read the catalog in a folder, or in package data. It runs no example. Raises `CatalogError`."""
    if isinstance(source, str | os.PathLike):
        return _load_folder(source)
    return _load_package_data(source)


def _load_folder(folder: str | os.PathLike[str]) -> Catalog:
    try:
        model, findings = load_catalog(Path(folder))
    except NoCatalog:
        raise _no_catalog_error(os.path.abspath(folder)) from None
    if has_errors(findings):
        raise _invalid_catalog_error(os.fspath(folder), model, findings)
    return Catalog(model)


def _load_package_data(source: "Traversable") -> Catalog:
    """Load a temporary copy, since package data may be inside a zip file. Errors name the original."""
    from tempfile import TemporaryDirectory

    original = str(source).rstrip("/")
    with TemporaryDirectory(prefix="refusals-") as temporary:
        copy = Path(temporary, "catalog")
        if source.is_dir():
            _copy_folder(source, copy)
        try:
            model, findings = load_catalog(copy)
        except NoCatalog:
            raise _no_catalog_error(original) from None
        if has_errors(findings):
            findings = [_in_original(finding, copy, original) for finding in findings]
            raise _invalid_catalog_error(original, model, findings)
        catalog = Catalog(model)
        catalog._source.read_recordings()
    return catalog


def _copy_folder(source: "Traversable", folder: Path) -> None:
    """`importlib.resources.as_file` cannot do this for a folder before Python 3.12."""
    folder.mkdir()
    for item in source.iterdir():
        if item.is_dir():
            _copy_folder(item, folder / item.name)
        else:
            (folder / item.name).write_bytes(item.read_bytes())


def _in_original(finding: Finding, copy: Path, original: str) -> Finding:
    if not finding.file:
        return finding
    return structs.replace(finding, file=finding.file.replace(shown_path(copy), original, 1))


def _no_catalog_error(place: str) -> CatalogError:
    return CatalogError(
        f"there is no catalog.yml in {place}. Name the catalog's folder; a relative path starts at the working "
        'directory, so a tool should use Path(__file__).parent / "catalog" or importlib.resources.files(…).'
    )


def _invalid_catalog_error(place: str, model: CatalogModel, findings: list[Finding]) -> CatalogError:
    from refusals.redaction import for_catalog  # A valid catalog needs none of it.

    shown = map(for_catalog(model).finding, findings)
    return CatalogError("\n\n".join([f"the catalog in {place} has errors", *map(as_text, shown)]))
