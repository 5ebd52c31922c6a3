"""Makes a placeholder look like one, and the id of an entry or a section a link."""

import re
from collections.abc import Callable

from markupsafe import Markup, escape

from refusals.catalog import markdown_scanner as scanner
from refusals.catalog.markdown_scanner import Kind
from refusals.refused import PLACEHOLDER
from refusals.render.html.templating import sentence_html
from refusals.render.site_content import unescape_braces

_ID = re.compile(r"(?<![\w./-])(?:refusal|topic)\.[\w.-]*\w(?:#[\w.-]*\w)?")
# Links, addresses and code spans are matched whole, so that nothing is put inside them.
_IN_A_STEP = re.compile(
    rf"\[[^\]]*\](?:\([^)]*\)|:.*|\[[^\]]*\])|https?://\S+"
    rf"|(?P<ticks>`+)(?P<code>.+?)(?P=ticks)|(?P<id>{_ID.pattern})|{PLACEHOLDER.pattern}",
)


def step_markdown(template: str, link_to: Callable[[str], str | None]) -> str:
    """Return a step of a procedure as Markdown. `link_to` gives None for an id that leads nowhere."""

    def replace(found: re.Match[str]) -> str:
        if found["name"]:
            return f"<var>{found[0]}</var>"
        address = found["id"] or found["code"] or ""
        if _ID.fullmatch(address) and link_to(address):
            return f"[`{address}`]({address})"
        return unescape_braces(found[0])

    lines = []
    for kind, line in scanner.lines(template):
        lines.append(_IN_A_STEP.sub(replace, line) if kind is Kind.PROSE else unescape_braces(line))
    return "".join(lines)


def template_sentence(template: str) -> Markup:
    """Write a sentence that has placeholders as HTML."""
    return Markup(PLACEHOLDER.sub(lambda found: found["escaped"] or f"<var>{found[0]}</var>", sentence_html(template)))


def with_linked_ids(html: Markup, link_to: Callable[[str], str | None]) -> Markup:
    """Link the ids in the HTML of a reply, which has none in its tags."""

    def replace(found: re.Match[str]) -> str:
        link = link_to(found[0])
        return f'<a href="{escape(link)}">{found[0]}</a>' if link else found[0]

    return Markup(_ID.sub(replace, html))
