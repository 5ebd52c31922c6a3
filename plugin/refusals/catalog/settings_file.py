"""Reads catalog.yml."""

import re
from collections.abc import Mapping

from msgspec import structs

from refusals.catalog import messages, variables, yaml_repair
from refusals.catalog.model import FORMAT_VERSION, CatalogSettings
from refusals.catalog.reader import INVALID, Reader, type_info
from refusals.catalog.yaml_nodes import Node
from refusals.model.diagnostics import Finding, Problem, error
from refusals.util.yaml_io import read_scalar

_URL_WITH_HOST = re.compile(r'https?://[^\s/?#<>"\\\[\]]+[^\s?#<>"\\\[\]]*')
_OPTIONAL_ROOT = re.compile(r"\$\{env\.\w+:-\}(?P<prefix>[\w./-]+)")
_URL_WITH_IPV6 = re.compile(r'https?://\[[\da-f:]+\][^\s?#<>"\\]*')


def read_settings(text: str, file: str, environ: Mapping[str, str]) -> tuple[CatalogSettings | None, list[Finding]]:
    """Return the settings, or None if they cannot be read, and the findings.

    Raises `Problem` for a newer format, whose other keys we cannot check.
    """
    node, findings = yaml_repair.parse(text, file)
    if node is None:
        return None, findings
    reader = Reader(file, text)
    _require_known_format(node, reader)
    settings = reader.read(node, type_info(CatalogSettings), "catalog.yml")
    findings += reader.findings
    if settings is INVALID:
        return None, findings
    try:
        base_url = _resolve_base_url(settings, environ)
    except Problem as problem:
        base_url = None
        findings += problem.findings
    if not base_url and "url" in messages.placeholders(settings.guide_pointer or ""):
        message = "`guide_pointer` uses {url}, and there is no `base_url` to make it from"
        fix = "set `base_url` to the site's public address, or use {id}."
        findings.append(error("invalid_value", settings.where.at("guide_pointer"), message, fix))
    executors = {name: structs.replace(config, name=name) for name, config in settings.executors.items()}
    fixtures = {name: structs.replace(fixture, name=name) for name, fixture in settings.fixtures.items()}
    return structs.replace(settings, base_url=base_url, executors=executors, fixtures=fixtures), findings


def _require_known_format(document: Node, reader: Reader) -> None:
    if not isinstance(document.value, dict) or "format_version" not in document.value:
        return
    _, node = document.value["format_version"]
    if not isinstance(node.value, str):
        return
    version = read_scalar(node.value)
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        message = f"this catalog has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
        raise Problem(error("newer_format", reader.where(node), message, "upgrade mkdocs-refusals."))


def _resolve_base_url(settings: CatalogSettings, environ: Mapping[str, str]) -> str | None:
    """Return `base_url` with its environment variables filled in, and with one slash at its end."""
    where = settings.where.at("base_url")
    try:
        url: str = variables.fill(settings.base_url or "", lambda name: variables.from_env(name, environ))
    except variables.Unset as unset:
        fix = "use an environment variable, and set it or give a default: ${env.SITE_URL:-https://docs.example.org/}."
        raise Problem(error("unset_variable", where, f"{variables.as_written(str(unset))} has no value", fix)) from None
    url = url.strip()
    if not url or _is_only_a_prefix(settings.base_url or "", url):
        return None
    if not _URL_WITH_HOST.fullmatch(url) and not _URL_WITH_IPV6.fullmatch(url):
        fix = "write the site's public root, with no query or fragment: https://example.org/docs/."
        raise Problem(error("invalid_value", where, f'"{url}" is not the address of a site', fix))
    return url.rstrip("/") + "/"


def _is_only_a_prefix(written: str, filled: str) -> bool:
    """Tell whether `base_url` is like `${env.SITE_URL:-}errors/`, and the variable is not set."""
    match = _OPTIONAL_ROOT.fullmatch(written)
    return match is not None and match["prefix"] == filled
