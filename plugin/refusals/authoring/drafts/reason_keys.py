"""Writes what an entry says about an observed refusal: its name, title, code, type, status, channel and words."""

import re
from typing import Any

from refusals.authoring.drafts.headlines import headline, is_status_phrase, name_for_headline
from refusals.authoring.drafts.message_templates import (
    has_literal_words,
    literal_lines,
    without_generic_prefix,
    without_usage,
)
from refusals.authoring.drafts.naming import name_for_code, name_for_words, title_for_name
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.formats.error_bodies import BLANK_TYPE, is_uri
from refusals.judge.replies import body_of, config_for, top_level_member
from refusals.util.json_values import strings_in
from refusals.util.urls import RequestLine
from refusals.util.xml_values import parse_xml

_MAX_QUOTES = 3
_MAX_QUOTE_LENGTH = 200
_MAY_BE_ESCAPED_IN_JSON = re.compile(r'["\\/<>&]|[^ -~]')

# Matches `not_found`, `NOT_FOUND` and `notFound`, but not `E1001` or `missing`.
_SEVERAL_WORDS = re.compile("[A-Za-z]{2}[_.-]+[A-Za-z]{2}|[a-z][A-Z][a-z]")


def reason_keys(observed: ObservedRefusal, name: str, catalog: CatalogModel, config: ExecutorConfig) -> dict[str, Any]:
    """Return the keys by which an entry called `name` recognises the observed refusal."""
    default_type = f"{catalog.settings.base_url}refusal/{name}"
    keys = _code_keys(observed, name, default_type, config_for(observed.reply, config))
    if observed.reply.channel == "http":
        # For a job, the call's own status is that of the reply which accepted it.
        keys["status"] = (observed.reply.first_reply or observed.reply).status
    if observed.headers:
        keys["headers"] = observed.headers
    if observed.reply.channel == "protocol":
        keys["channel"] = "protocol"
    if observed.reply.channel == "http" and config.speaks_mcp:
        keys["channel"] = "http"
    return keys | _wording_key(observed)


def reads_codes(config: ExecutorConfig) -> bool:
    """Tell whether the executor says where the codes are in a reply."""
    return bool(config.code_at or config.code_regex)


def _code_keys(observed: ObservedRefusal, name: str, default_type: str, config: ExecutorConfig) -> dict[str, Any]:
    """Return `code`, and `type` and `other_codes` where they are needed."""
    guess = observed.guess
    # Of several codes, the entry is about the one that the user named it after.
    codes = sorted(observed.codes, key=lambda code: code not in (name, default_type))
    # An executor that says where codes are also decides whether there is one.
    if not codes and guess.code and not reads_codes(config):
        codes = [guess.code]
    code = codes[0] if codes else None
    keys: dict[str, Any] = {"code": code}
    uri = code if code and is_uri(code) else guess.type
    # The reply's own `type` is the one that is checked, whatever URI its code or a wrapped error has.
    sent = top_level_member(observed.reply, "type")
    if sent == BLANK_TYPE:
        keys["type"] = None
        return keys | _other_codes_key(codes)
    if guess.type and guess.type == sent:
        uri = guess.type
    if uri and uri != default_type:
        keys["type"] = uri
    if uri and uri == code:
        # `type` has the URI now, so `code` can be something short.
        has_short_code = guess.code and not is_uri(guess.code)
        keys["code"] = guess.code if has_short_code else name
    return keys | _other_codes_key(codes)


def _other_codes_key(codes: list[str]) -> dict[str, Any]:
    if len(codes) > 1:
        return {"other_codes": tuple(codes[1:])}
    return {}


def _wording_key(observed: ObservedRefusal) -> dict[str, Any]:
    """Return `message` if the whole message is known, or else `contains` if a part can be quoted."""
    if observed.is_whole_message and has_literal_words(observed.template):
        return {"message": observed.template}
    quotes = []
    # `contains` also reads the texts of an XML reply, without their escapes.
    text = "\n".join([observed.reply.text, *strings_in(parse_xml(body_of(observed.reply)))])
    # Every refusal of the tool has the same prefix and usage text.
    own_lines = literal_lines(without_generic_prefix(without_usage(observed.template)))
    for line in own_lines or literal_lines(observed.template):
        quotes.extend(_quotable_parts(line, text))
    if not quotes:
        return {}
    # Take several, because the first may be a prefix that every refusal has.
    phrases = list(dict.fromkeys(quote for quote in quotes if " " in quote))
    if len(phrases) > 1:
        return {"contains": phrases[:_MAX_QUOTES]}
    if phrases:
        return {"contains": phrases[0]}
    return {"contains": max(quotes, key=len)}


def _quotable_parts(line: str, reply_text: str) -> list[str]:
    """Return the line, or else its parts that are in the reply's text as they are, longest first."""
    parts = [line]
    if line not in reply_text:
        parts = sorted(_MAY_BE_ESCAPED_IN_JSON.split(line), key=len, reverse=True)
    quotable = []
    for part in parts:
        if part in reply_text and any(map(str.isalpha, part)):
            quotable.append(part.strip()[:_MAX_QUOTE_LENGTH])
    return quotable


def suggested_name(refusal: ObservedRefusal) -> str:
    """Return the refusal's code, or else its first words, or else its status, as a name."""
    code = refusal.likeliest_code
    words = name_for_headline(headline(refusal.template))
    if "Location" in refusal.headers:
        words = name_for_words("redirect to " + RequestLine("GET", refusal.headers["Location"]).route)
    # Many refusals share such a word, and the executor does not say that it is a code.
    if words and not refusal.codes and is_status_phrase(code):
        return words
    name = name_for_code(code) or words
    if name:
        return name
    if refusal.reply.channel == "http":
        return f"status_{refusal.reply.status}"
    return "refusal"


def suggested_titles(refusal: ObservedRefusal, *, wording_varies: bool) -> list[str]:
    """Return titles, the best first: the reply's own, the words of its code, the first words of its message.

    A status phrase comes last. If the code has several wordings, one of them does not describe it.
    """
    name = suggested_name(refusal)
    code = name_for_code(refusal.likeliest_code)
    titles = [refusal.guess.title]
    # A `type` that is no URI tends to be a category, such as `invalid_request_error`.
    is_category = refusal.guess.code_key == "type" and not refusal.guess.type and not refusal.codes
    if (_SEVERAL_WORDS.search(code) and not is_category) or (wording_varies and code.isalpha()):
        titles.append(title_for_name(code))
    titles += [headline(refusal.template), title_for_name(name)]
    found = [title for title in titles if title]
    return found if wording_varies else sorted(found, key=is_status_phrase)
