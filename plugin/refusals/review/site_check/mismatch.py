"""Compares the file that a site served with the entry that it must be."""

from functools import lru_cache
from html.parser import HTMLParser
from typing import Any

from refusals.catalog.model import Refusal
from refusals.catalog.paths import type_fragment
from refusals.render.guide import site_format
from refusals.review.site_check.addresses import DeployedSite, FileKind, SiteAddress
from refusals.util.json_values import parse_json, to_text


def find_mismatch(text: str, address: SiteAddress, site: DeployedSite) -> str | None:
    """Say how the text differs from what belongs at the address, in words that follow its URL. None if it does not."""
    if address.kind is FileKind.PAGE:
        return _id_mismatch(site_format.id_in_html(text), address)
    if address.kind is FileKind.TEXT:
        return _id_mismatch(site_format.id_in_markdown(text), address)
    if address.kind is FileKind.LIST_PAGE:
        return _id_mismatch(_ids_by_anchor(text).get(type_fragment(address.url)), address)
    if address.kind is FileKind.LIST_TEXT:
        is_listed = f"`{address.id}`" in text
        return _id_mismatch(address.id if is_listed else None, address)
    document = parse_json(text)
    if not isinstance(document, dict):
        return _id_mismatch(None, address)
    mismatch = _id_mismatch(document.get("id"), address)
    if mismatch is None and isinstance(address.entry, Refusal):
        return _contract_mismatch(document, address.entry, site)
    return mismatch


class _AnchorParser(HTMLParser):
    """Collects the entry that each anchor of a list of types stands for. One entry may have no anchor."""

    def __init__(self) -> None:
        super().__init__()
        self.ids: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        entry_id = attributes.get("data-refusals-id")
        if entry_id:
            self.ids.setdefault(attributes.get("id") or "", entry_id)


# Every entry of a list asks about the same page.
@lru_cache(maxsize=8)
def _ids_by_anchor(page: str) -> dict[str, str]:
    parser = _AnchorParser()
    # Before Python 3.13, the parser asserts on a malformed `<![`.
    parser.feed(page.replace("<![", "&lt;!["))
    return parser.ids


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
