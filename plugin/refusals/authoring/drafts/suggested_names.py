"""Suggests a name and a title for a refusal that nobody has named."""

import re

from refusals.authoring.drafts.message_templates import key_phrase
from refusals.authoring.drafts.naming import name_for_code, name_for_words, title_for_name
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.util.urls import RequestLine

# Matches `not_found` and `NOT_FOUND`, but not `E1001`.
_HAS_WORDS = re.compile("[A-Za-z]{2}.*[a-z_]|[a-z]{2}")


def suggested_name(refusal: ObservedRefusal) -> str:
    """Return the refusal's code, or else its first words, or else its status, as a name."""
    code = min(refusal.codes, default=refusal.guess.code)
    words = key_phrase(refusal.template)
    if "Location" in refusal.headers:
        words = "redirect to " + RequestLine("GET", refusal.headers["Location"]).route
    name = name_for_code(code) or name_for_words(words)
    if name:
        return name
    if refusal.reply.channel == "http":
        return f"status_{refusal.reply.status}"
    return "refusal"


def suggested_title(refusal: ObservedRefusal) -> str:
    """Return the reply's own title, or else one from the name. A code such as E12 says nothing, so its words do."""
    if refusal.guess.title:
        return refusal.guess.title
    name = suggested_name(refusal)
    if _HAS_WORDS.search(name):
        return title_for_name(name)
    return title_for_name(key_phrase(refusal.template) or name)
