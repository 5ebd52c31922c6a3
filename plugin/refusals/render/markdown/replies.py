"""Shortens a refusal's reply for the Markdown version, by leaving out what the entry or the reply already says.

A part goes only if it matches the entry. So a reply from before the entry was reworded shows its own words.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Refusal
from refusals.catalog.wire import wire_form
from refusals.model.calls import Reply
from refusals.refused import LABELS, VALUE_LENGTH, inline
from refusals.util.json_values import parse_json, to_json

_LIST_MARKER = re.compile(r"^\s*(?:- |\d+\. )?")
_EVIDENCE_BLOCK = re.compile(rf"\n{re.escape(LABELS['fields'])}\n(?P<fence>```+)json\n(?P<data>.*?)\n(?P=fence)", re.S)


class _Advice(NamedTuple):
    """One thing that an entry says, as our runtime sends it: a member of its JSON, and templates of its texts."""

    member: str
    templates: Sequence[str]


class ReplyShortener:
    """Takes one entry's own words out of its replies."""

    def __init__(self, catalog: CatalogModel, refusal: Refusal) -> None:
        form = wire_form(catalog, refusal)
        self._code = refusal.code
        self._problem_facts = {"type": form.type, "title": form.title, "status": form.status}
        self._placeholders = messages.placeholders(form.message)
        # A stored reply may have its links as Markdown, so `fix` and `procedure` each have two forms.
        self._advice = [
            _Advice("does_not_mean", [messages.escape(text) for text in form.does_not_mean]),
            _Advice("landed", [form.landed or ""]),
            _Advice("fix", form.fix),
            _Advice("fix", refusal.fix),
            _Advice("procedure", form.procedure),
            _Advice("procedure", refusal.procedure),
            _Advice("unlocks", form.unlocks),
            _Advice("locks", form.locks),
            _Advice("retry", [form.retry or ""]),
        ]
        self._text_parts = [messages.escape(form.pointer), f"{LABELS['code']} {form.code}"]
        for advice in self._advice:
            self._text_parts += _text_forms(advice)

    def shorten(self, reply: Reply) -> Reply:
        """Return the reply without the entry's advice, and with its message and its evidence once each."""
        data = reply.json
        if not isinstance(data, dict):
            return structs.replace(reply, text=self._without_advice_lines(reply.text))
        data = {name: value for name, value in data.items() if not self._is_advice(name, value)}
        if not reply.text or parse_json(reply.text) == reply.json:
            data = self._without_problem_facts(data)
            if data == reply.json:
                return reply
            return structs.replace(reply, text=to_json(data), json=data)
        text = self._without_advice_lines(reply.text)
        if data.get("code") != self._code:
            return structs.replace(reply, text=text, json=data)
        # Our runtime sends {code, message, …fields} beside a text that has the message and the fields too.
        fields = {name: value for name, value in data.items() if name not in ("code", "message")}
        message = _without_evidence(text, fields)
        if message == data.get("message"):
            return structs.replace(reply, text=message, json=self._not_in_message(fields, message))
        return structs.replace(reply, text=text, json=data)

    def _without_problem_facts(self, data: dict[str, Any]) -> dict[str, Any]:
        """Problem details of the entry's own type repeat the facts that stand at its top."""
        if not data.get("type") or data["type"] != self._problem_facts["type"]:
            return data
        return {name: value for name, value in data.items() if (name, value) not in self._problem_facts.items()}

    def _not_in_message(self, fields: dict[str, Any], message: str) -> dict[str, Any]:
        """Leave out each field that fills a placeholder of the message, unless the message cuts it short."""
        kept = {}
        for name, value in fields.items():
            is_shown = name in self._placeholders and inline(value) in message and len(to_json(value)) <= VALUE_LENGTH
            if not is_shown:
                kept[name] = value
        return kept

    def _is_advice(self, member: str, value: Any) -> bool:
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            return False
        return any(advice.member == member and _all_match(advice.templates, texts) for advice in self._advice)

    def _without_advice_lines(self, text: str) -> str:
        """Remove the first run of lines that matches each part. The first line is the message, and always stays."""
        lines = text.split("\n")
        unmarked = list(map(_without_marker, lines))
        for part in filter(None, self._text_parts):
            templates = list(map(_without_marker, part.split("\n")))
            for start in range(1, len(lines)):
                end = start + len(templates)
                if _all_match(templates, unmarked[start:end]):
                    del lines[start:end], unmarked[start:end]
                    break
        return "\n".join(lines)


def _text_forms(advice: _Advice) -> Iterator[str]:
    """Yield each way in which `Refused.text()` may write the advice, without the markers of its lists."""
    texts = [template.strip() for template in advice.templates if template]
    if not texts:
        return
    if advice.member == "retry":
        yield LABELS.get(texts[0], "")
        return
    label = LABELS[advice.member]
    yield "\n".join([label, *texts])
    yield f"{label} {', '.join(texts)}"
    if texts == ["nothing"]:
        yield f"{label} nothing."


def _without_marker(line: str) -> str:
    return _LIST_MARKER.sub("", line)


def _all_match(templates: Sequence[str], texts: Sequence[str]) -> bool:
    if not texts or len(templates) != len(texts):
        return False
    try:
        return all(map(messages.matches, templates, texts))
    except messages.TooAmbiguous:
        return False


def _without_evidence(text: str, fields: dict[str, Any]) -> str:
    block = _EVIDENCE_BLOCK.search(text)
    if block is None:
        return text
    # The block lacks a list that a sentence shows.
    evidence = parse_json(block["data"])
    if not isinstance(evidence, dict) or fields | evidence != fields:
        return text
    return text[: block.start()] + text[block.end() :]
