"""Checks that a tool which sends an entry's advice sends the entry's words.

No run can show that a fix is good advice. It can show that the tool still sends an older one.
"""

import re
from itertools import dropwhile, takewhile, zip_longest
from typing import Any

from refusals.catalog import messages
from refusals.catalog.wire import wire_form
from refusals.judge.evidence import Evidence
from refusals.judge.expectations import expected_and_actual
from refusals.judge.replies import top_level_member
from refusals.model.calls import Reply
from refusals.model.diagnostics import Problem, error
from refusals.refused import ADVICE_MEMBERS, LABELS, VALUE_LENGTH, WireForm
from refusals.util.json_values import parse_json
from refusals.util.terminal_text import plain_text

# The key of an entry that each line of a refusal's text comes from, by the line's start.
_KEY_OF_LABEL = {label: key if key in ADVICE_MEMBERS else "retry" for key, label in LABELS.items()}
_ADVICE_LABELS = tuple(label for key, label in LABELS.items() if key not in ("code", "fields"))
_DOUBLE_BRACES = re.compile(r"\{(\{\w+\})\}")


def check_advice(evidence: Evidence) -> bool:
    """Return whether the reply carries all of the entry's advice. Raises `Problem` if it has other words."""
    form = _as_templates(wire_form(evidence.catalog, evidence.entry))
    known = _KnownValues(evidence.reply, form)
    in_text = _check_text(evidence, form, known)
    return _check_problem_details(evidence, form, known) or in_text


class _KnownValues:
    """What a reply's message and fields say of its placeholders.

    A placeholder must have the same value in the advice. Otherwise it could take in words that the entry has dropped.
    """

    def __init__(self, reply: Reply, form: WireForm) -> None:
        text = plain_text(reply.text).strip()
        _, _, evidence_block = text.partition(f"\n{LABELS['fields']}\n")
        data = reply.json or parse_json("".join(evidence_block.split("\n")[1:2]))
        members = data if isinstance(data, dict) else {}
        message = members.get("detail") or members.get("message") or text.partition("\n")[0]
        candidates = {form.message: message} | {f"{{{name}}}": members.get(name) for name in form.fields}
        self._texts = {}
        for template, value in candidates.items():
            # A value with an escape, or one that was cut, is not written alike in every place.
            is_plain = type(value) in (str, int) and "\\" not in str(value) and len(str(value)) <= VALUE_LENGTH
            if is_plain and _matches(template, str(value)):
                self._texts[template.strip()] = str(value).strip()

    def fit(self, template: str, text: Any) -> bool:
        """Tell whether the text is the template, with the known values in it."""
        if not _matches(template, text):
            return False
        return "\\" in text or all(
            _matches(f"{known_template}\0{template.strip()}", f"{known_text}\0{text.strip()}")
            for known_template, known_text in self._texts.items()
            if not _shows_a_list(template, text, messages.placeholders(known_template))
        )


def _shows_a_list(template: str, text: str, names: list[str]) -> bool:
    """A step of a procedure writes a list as JSON, where the message joins it with commas."""
    placeholders = ["{" + name + "}" for name in names]
    return any(_matches(template.replace(one, f"[{one}"), text) for one in placeholders if one in template)


def _as_templates(form: WireForm) -> WireForm:
    """Return the form with each of its sentences as a template for `messages.matches`."""
    # In a fix, double braces become single ones only if the tool gives that value.
    fix = tuple(_DOUBLE_BRACES.sub(r"\1", text) for text in form.fix)
    return form._replace(fix=fix, does_not_mean=tuple(map(messages.escape, form.does_not_mean)))


def _check_text(evidence: Evidence, form: WireForm, known: _KnownValues) -> bool:
    """Check the text of a result that has our `_meta` key, or that ends in the entry's own pointer to the guide."""
    reply = evidence.reply
    text = plain_text(reply.text).strip()
    has_pointer = bool(form.pointer) and text.endswith(f"\n{form.pointer}")
    if not has_pointer and not reply.has_our_meta:
        return False
    # The message may have lines of its own.
    message = top_level_member(reply, "message")
    after_message = text.removeprefix(message) if isinstance(message, str) else text
    lines = after_message.removesuffix(form.pointer).rstrip().split("\n")[1:]
    before_evidence = takewhile(lambda line: line != LABELS["fields"], lines)
    sent = list(dropwhile(lambda line: not line.startswith(_ADVICE_LABELS), before_evidence))
    stated = [line for text in form.advice_lines() for line in text.split("\n")]
    # A bare `Refused` has no advice. And a tool may write the pointer itself, after advice that is its own.
    if (not sent and not has_pointer) or (not stated and not reply.has_our_meta):
        return False
    key = "fix"
    for stated_line, sent_line in zip_longest(stated, sent, fillvalue=""):
        key = next((key for label, key in _KEY_OF_LABEL.items() if stated_line.startswith(label)), key)
        if not known.fit(stated_line, sent_line):
            raise _other_words(evidence, key, "\n".join(stated), "\n".join(sent))
    return bool(sent)


def _check_problem_details(evidence: Evidence, form: WireForm, known: _KnownValues) -> bool:
    """Check each member of advice in a reply that has the entry's type and a `fix`."""
    problem = evidence.reply.json
    if not isinstance(problem, dict) or "fix" not in problem or problem.get("type") != form.type:
        return False
    # With no `base_url` there is no type, and only the title shows whose reply it is.
    if form.type is None and problem.get("title") != form.title:
        return False
    # Our runtime sends every key of advice. Problem details in another form may leave some out on purpose.
    has_our_form = problem.get("title") == form.title and isinstance(problem["fix"], list)
    has_every_key = True
    for key in ADVICE_MEMBERS:
        # A field is sent in place of the advice that has its name.
        if key in form.fields:
            continue
        stated = _as_list(getattr(form, key))
        sent = _as_list(problem.get(key))
        if stated and key not in problem and not has_our_form:
            has_every_key = False
        elif len(stated) != len(sent) or not all(map(known.fit, stated, sent)):
            raise _other_words(evidence, key, stated, problem.get(key))
    return has_every_key


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _matches(template: str, text: Any) -> bool:
    try:
        return isinstance(text, str) and messages.matches(template, text)
    except messages.TooAmbiguous:
        return False


def _other_words(evidence: Evidence, key: str, stated: Any, sent: Any) -> Problem:
    message = "the tool sends other advice than the entry has"
    fix = (
        "generate the tool's module again, or make the tool load this catalog. If the tool is right, correct the entry."
    )
    where = evidence.entry.where.at(key)
    return Problem(error("wrong_words", where, message, fix, expected_and_actual(stated or "(none)", sent or "(none)")))
