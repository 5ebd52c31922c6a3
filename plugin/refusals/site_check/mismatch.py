"""Compares the file that a site served with the entry that it must be."""

from typing import Any

from refusals.catalog.model import Refusal
from refusals.guide import site_format
from refusals.json_values import parse_json, to_text
from refusals.site_check.addresses import DeployedSite, FileKind, SiteAddress


def find_mismatch(text: str, address: SiteAddress, site: DeployedSite) -> str | None:
    """Say how the text differs from what belongs at the address, in words that follow its URL. None if it does not."""
    if address.kind is FileKind.PAGE:
        return _id_mismatch(site_format.id_in_html(text), address)
    if address.kind is FileKind.TEXT:
        return _id_mismatch(site_format.id_in_markdown(text), address)
    document = parse_json(text)
    if not isinstance(document, dict):
        return _id_mismatch(None, address)
    mismatch = _id_mismatch(document.get("id"), address)
    if mismatch is None and isinstance(address.entry, Refusal):
        return _contract_mismatch(document, address.entry, site)
    return mismatch


def _id_mismatch(stated_id: object, address: SiteAddress) -> str | None:
    if stated_id == address.id:
        return None
    if stated_id:
        return f"is {to_text(stated_id)}, not {address.id}"
    return f"is not the {address.kind.value} of {address.id}"


def _contract_mismatch(document: dict[str, Any], refusal: Refusal, site: DeployedSite) -> str | None:
    """Compare the members that a client may depend on."""
    expected = {"code": refusal.code, "status": refusal.status, "type": site.type_uri(refusal)}
    for member, value in expected.items():
        published = document.get(member)
        if published != value:
            return f"has the {member} {to_text(published)}, and the catalog has {to_text(value)}"
    return None
