"""A refusal as it was really seen, and the keys of an entry that describe it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote

from msgspec import UNSET, Struct, structs

from refusals.calls import Call, Reply
from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Example, ExecutorConfig, Refusal
from refusals.diagnostics import Problem
from refusals.drafts import message_templates
from refusals.formats.error_bodies import Body, is_uri, read_body
from refusals.json_values import parse_json, to_text
from refusals.verify.reasons import judge_reason
from refusals.verify.replies import codes_of, message_of
from refusals.verify.session import Session

JSON_RPC_INTERNAL_ERROR = -32603
_LONGEST_MESSAGE, _MOST_LINES, _LONGEST_READ = 400, 4, 4000
_MOST_QUOTES = 3
_ANY_CODES = Example(other_codes=("any",))
_NOT_EVIDENCE = ("code", "type", "title", "status", "detail", "message", "error", "msg")


class ObservedRefusal(Struct, frozen=True, kw_only=True):
    """`reply` and `said` are not redacted; the rest is safe to write. `whole`: `template` can stand as `message`."""

    reply: Reply
    said: str
    template: str
    whole: bool
    codes: tuple[str, ...]
    guess: Body

    def widened(self, other: "ObservedRefusal") -> "ObservedRefusal":
        if message_templates.fits(self.template, other.said):
            return self
        template = message_templates.widened(self.template, other.template)
        holds = all(message_templates.fits(template, seen.said) for seen in (self, other))
        return structs.replace(self, template=template, whole=self.whole and other.whole and holds)


def could_be_meant(reply: Reply) -> bool:
    """Whether a broken reply is one that an entry may declare: a JSON-RPC error or a 5xx, but not those of a crash."""
    if reply.channel == "protocol":
        return reply.status != JSON_RPC_INTERNAL_ERROR
    return reply.channel == "http" and (reply.status or 0) > 500


def observe_refusal(
    session: Session, call: Call, reply: Reply, fixes: Iterable[Call], named: Iterable[tuple[str, str]]
) -> ObservedRefusal:
    """`call` is resolved, `fixes` are the calls that succeed, and `named` is more that may vary in the words."""
    config, redactor, guess = session.config, session.redactor, read_body(reply.json)
    said, whole = (message_of(reply, config) or "").replace("\r\n", "\n"), True
    if not said or isinstance(parse_json(said), dict | list):
        # The words are inside the JSON, where only `message_at` could reach them.
        said, whole = guess.message or guess.title or (said if said else reply.text.strip()), False
    elif len(said) > _LONGEST_MESSAGE or said.count("\n") >= _MOST_LINES - 1:
        said, whole = guess.message if guess.message and guess.message in said else said, False
    if reply.channel in ("tool", "protocol") and said not in reply.text:
        said, whole = (said, whole) if parse_json(reply.text) else (reply.text.strip(), False)
    evidence = reply.json.items() if isinstance(reply.json, dict) else ()
    values = [*_own_values(call, list(fixes)), *_leaves(session.saved, "value")]
    # A member that is a sentence is part of the tool's words, and one that is a word or a list is evidence.
    values += [
        (name, value)
        for name, value in _leaves(dict(evidence), "value")
        if name not in _NOT_EVIDENCE and (" " not in value.replace(", ", ",") or f'"{value}"' in said)
    ]
    values = [(name, value) for name, value in (*values, *named) if value != said]
    # Cut afterwards, so that no secret is cut in two.
    template = message_templates.template_of(said, values, redactor)[:_LONGEST_READ]
    codes = sorted(codes_of(reply, config) or ())
    safe = {key: text for key in ("code", "title", "type") if (text := getattr(guess, key)) == redactor.data(text)}
    return ObservedRefusal(
        reply=reply,
        said=said,
        template=template,
        whole=whole and message_templates.fits(template, said),
        codes=tuple(code for code in codes if code.strip()) if redactor.data(codes) == codes else (),
        guess=Body(code_at=guess.code_at, message_at=guess.message_at, **safe),
    )


def _leaves(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list | tuple):
        if len(value) > 1 and all(isinstance(item, str | int) for item in value):
            yield name, ", ".join(map(to_text, value))
        for item in value[:100]:
            yield from _leaves(item, name)
    elif value is not None and value is not UNSET and not isinstance(value, bool):
        yield name, to_text(value)


def _own_values(call: Call, fixes: list[Call]) -> Iterator[tuple[str, str]]:
    """A route's or a command's fixed words are the tool's, and only what follows them is the caller's."""
    for part in (call.args, call.json, parse_json(call.body or ""), call.query, call.form):
        yield from _leaves(part, "value")
        kept = {
            key
            for fix in fixes
            for inner in (fix.args, fix.json, fix.query)
            if isinstance(inner, dict)
            for key in inner
        }
        yield from (("argument", key) for key in (part if isinstance(part, dict) and kept else ()) if key not in kept)
    yield from ((name.lower(), value) for name, value in call.headers.items() if value)
    yield from _leaves(call.resource, "uri")
    if call.request:
        path, _, query = call.request.split(maxsplit=1)[-1].partition("?")
        yield from parse_qsl(query)
        segments = unquote(path).strip("/").split("/")
        theirs = {segment for fix in fixes for segment in re.split("[/? ]", fix.request or "")}
        for index, segment in enumerate(segments):
            if index and (segment not in theirs or not segment.isalpha() or index == len(segments) - 1 == 1):
                yield "id", segment
        yield "path", path
    if call.run:
        words = list(call.run[1:])
        for index, word in enumerate(words):
            flag, equals, value = word.partition("=")
            elsewhere = any(word in (fix.run or "") for fix in fixes)
            if word.startswith("-"):
                yield from [(flag, value)] if equals else [] if elsewhere else [("option", word)]
            elif index or not (elsewhere and word.isalpha()):
                yield words[index - 1] if index and words[index - 1].startswith("--") else "value", word


def reason_keys(seen: ObservedRefusal, name: str, catalog: CatalogModel, config: ExecutorConfig) -> dict[str, Any]:
    """The keys that say which refusal this is."""
    reply, base_url = seen.reply, catalog.settings.base_url
    own_type = f"{base_url}refusal/{name}"
    # An executor that says where codes are is the judge of whether there is one.
    guessed = [seen.guess.code] if seen.guess.code and not (config.code_at or config.code_regex) else []
    code, *others = sorted(seen.codes, key=lambda code: code not in (name, own_type)) or [*guessed, None][:1]
    keys: dict[str, Any] = {"code": code}
    if uri := code if code and is_uri(code) else seen.guess.type:
        keys |= {} if uri == own_type else {"type": uri}
        keys |= {"code": name if is_uri(seen.guess.code) else seen.guess.code or name} if uri == code else {}
    if others:
        keys["other_codes"] = tuple(others)
    if reply.channel == "http":
        keys["status"] = reply.status
    if reply.channel == "protocol":
        keys["channel"] = "protocol"
    if seen.whole and any(map(str.isalnum, "".join(messages.split(seen.template)[0]))):
        keys["message"] = seen.template
    elif quotes := [
        piece for line in message_templates.literal_lines(seen.template) for piece in _quotable(line, reply.text)
    ]:
        # One stretch may be a lead that every refusal has, and late ones tend to be a usage text.
        telling = list(dict.fromkeys(quote for quote in quotes if " " in quote))[:_MOST_QUOTES] or [
            max(quotes, key=len)
        ]
        keys["contains"] = telling if len(telling) > 1 else telling[0]
    return keys


def _quotable(line: str, text: str) -> list[str]:
    """In JSON, quotes and letters outside ASCII may stand escaped."""
    pieces = [line] if line in text else sorted(re.split(r'["\\/<>&]|[^ -~]', line), key=len, reverse=True)
    return [piece.strip()[:200] for piece in pieces if any(map(str.isalpha, piece)) and piece in text]


def describing(catalog: CatalogModel, config: ExecutorConfig, reply: Reply) -> Refusal | None:
    """An entry whose code, status and words all hold for this reply, be it with one placeholder left empty."""
    codes, guessed = codes_of(reply, config), read_body(reply.json).code
    for entry in catalog.refusals:
        own = {entry.code, entry.type_uri}
        if entry.retired or (entry.code and codes is not None and not codes & own):
            continue
        declared = reply.channel == entry.channel or (reply.channel == "http" and reply.status == entry.status)
        if reply.outcome == "broken" and not declared:
            continue
        message = entry.message or ""
        for words in (message, *(message.replace(f"{{{name}}}", "") for name in messages.placeholders(message))):
            try:
                judge_reason(catalog, structs.replace(entry, fields={}, message=words), _ANY_CODES, config, reply, [])
            except Problem as problem:
                if problem.findings[0].code != "reason_unchecked" or guessed not in own:
                    continue
            return entry
    return None
