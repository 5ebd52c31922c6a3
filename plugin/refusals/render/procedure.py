"""Writes the steps of a procedure, in which the id of an entry or a section is a link."""

import re
from collections.abc import Callable

from refusals.catalog import markdown_scanner as scanner
from refusals.catalog.markdown_scanner import Kind
from refusals.refused import PLACEHOLDER
from refusals.render.site_content import unescape_braces

ID = re.compile(r"(?<![\w./-])(?:refusal|topic)\.[\w.-]*\w(?:#[\w.-]*\w)?")
# Links, addresses and code spans are matched whole, so that nothing is put inside them.
_IN_A_STEP = re.compile(
    rf"\[[^\]]*\](?:\([^)]*\)|:.*|\[[^\]]*\])|https?://\S+"
    rf"|(?P<ticks>`+)(?P<code>.+?)(?P=ticks)|(?P<id>{ID.pattern})|{PLACEHOLDER.pattern}",
)


def step_markdown(template: str, link_to: Callable[[str], str | None], *, for_page: bool = True) -> str:
    """Return a step as Markdown. `link_to` gives None for an id that leads nowhere. A page marks placeholders."""

    def replace(found: re.Match[str]) -> str:
        if found["name"] and for_page:
            return f"<var>{found[0]}</var>"
        address = found["id"] or found["code"] or ""
        if ID.fullmatch(address) and link_to(address):
            return f"[`{address}`]({address})"
        return unescape_braces(found[0])

    lines = []
    for kind, line in scanner.lines(template):
        lines.append(_IN_A_STEP.sub(replace, line) if kind is Kind.PROSE else unescape_braces(line))
    return "".join(lines)
