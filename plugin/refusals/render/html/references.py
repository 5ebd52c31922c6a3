"""Makes a placeholder look like one, and the id of an entry or a section a link."""

import re
from collections.abc import Callable

from markupsafe import Markup, escape

from refusals.refused import PLACEHOLDER
from refusals.render.html.templating import sentence_html
from refusals.render.procedure import ID


def template_sentence(template: str) -> Markup:
    """Write a sentence that has placeholders as HTML."""
    return Markup(PLACEHOLDER.sub(lambda found: found["escaped"] or f"<var>{found[0]}</var>", sentence_html(template)))


def with_linked_ids(html: Markup, link_to: Callable[[str], str | None]) -> Markup:
    """Link the ids in the HTML of a reply, which has none in its tags."""

    def replace(found: re.Match[str]) -> str:
        link = link_to(found[0])
        return f'<a href="{escape(link)}">{found[0]}</a>' if link else found[0]

    return Markup(ID.sub(replace, html))
