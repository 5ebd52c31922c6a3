"""Reads catalog.yml."""

import re
from collections.abc import Mapping

from msgspec import structs

from refusals.catalog import variables, yaml_repair
from refusals.catalog.model import FORMAT_VERSION, CatalogSettings
from refusals.catalog.reader import INVALID, Reader, type_info
from refusals.diagnostics import Finding, Location, Problem, error
from refusals.yaml_io import read_scalar


def read_settings(text: str, file: str, environ: Mapping[str, str]) -> tuple[CatalogSettings | None, list[Finding]]:
    """Raises `Problem` for a newer format, whose other keys we cannot judge."""
    node, findings = yaml_repair.parse(text, file)
    if node is None:
        return None, findings
    if isinstance(node.value, dict) and "format_version" in node.value:
        written = node.value["format_version"][1]
        version = read_scalar(written.value) if isinstance(written.value, str) else None
        if isinstance(version, int | float) and version > FORMAT_VERSION:
            message = f"this catalog has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
            where = Location(file, text, written.line, written.column)
            raise Problem(error("newer_format", where, message, "upgrade mkdocs-refusals."))
    reader = Reader(file, text)
    settings = reader.read(node, type_info(CatalogSettings), "catalog.yml")
    findings += reader.findings
    if settings is INVALID:
        return None, findings
    try:
        base_url = _base_url(settings, environ)
    except Problem as problem:
        base_url = None
        findings += problem.findings
    executors = {name: structs.replace(config, name=name) for name, config in settings.executors.items()}
    return structs.replace(settings, base_url=base_url, executors=executors), findings


def _base_url(settings: CatalogSettings, environ: Mapping[str, str]) -> str | None:
    where = settings.where.at("base_url")
    try:
        url: str = variables.fill(settings.base_url or "", lambda name: variables.from_env(name, environ)).strip()
    except variables.Unset as unset:
        fix = "use an environment variable, and set it or give a default: ${env.SITE_URL:-http://127.0.0.1:8000/}."
        raise Problem(error("unset_variable", where, f"${{{unset}}} has no value", fix)) from None
    if url and not re.fullmatch(
        r'https?://[^\s/?#<>"\\\[\]]+[^\s?#<>"\\\[\]]*|https?://\[[\da-f:]+\][^\s?#<>"\\]*', url
    ):
        fix = "write the site's public root, with no query or fragment: https://example.org/docs/."
        raise Problem(error("invalid_value", where, f'"{url}" is not the address of a site', fix))
    return url.rstrip("/") + "/" if url else None
