"""Checks the claims about the refusal itself: its code, status, words, type, fields and headers.

Each `check_…` function follows the rule of `claims.Claim`: True is proven, False is unchecked, and `Problem` disproven.
"""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urljoin

from msgspec import structs

from refusals.catalog import messages, variables
from refusals.catalog.commands import commands_in, program_name
from refusals.catalog.model import Refusal
from refusals.judge.evidence import Evidence, Sent
from refusals.judge.expectations import expected_and_actual
from refusals.judge.new_wording import reworded
from refusals.judge.replies import codes_of, config_for, message_of, says, top_level_member, unwrapped_forms
from refusals.model import uploads
from refusals.model.calls import Call, Reply, Step, all_replies, describe_call
from refusals.model.diagnostics import Finding, Location, Problem, error
from refusals.model.keys import as_data
from refusals.refused import without_advice
from refusals.util.json_values import members, strings_in, to_text
from refusals.util.terminal_text import plain_text
from refusals.util.urls import RequestLine
from refusals.util.yaml_io import inline_yaml

# The value of `other_codes` that allows every other code.
_ANY_CODE = "any"
# Many APIs have a `type` member that is a category, such as `invalid_request_error`.
_ABSOLUTE_URI = re.compile(r"https?://|urn:|tag:|about:", re.IGNORECASE)
_NOT_FOUND = 404
_FIRST_ERROR_STATUS = 400
_OTHER_MESSAGE = "the tool's message is not the entry's"
_EITHER_SIDE = "if the entry is right, correct the tool or the call. If the tool is right,"
_CHANNEL_NAMES = {"tool": "isError", "protocol": "a JSON-RPC error", "http": "HTTP 401 or 403"}


def states_a_reason(evidence: Evidence) -> bool:
    """Tell whether the entry has words, headers or a code that can be found, to tell this refusal from others."""
    entry = evidence.entry
    if entry.message or entry.contains:
        return True
    if entry.headers and evidence.reply.channel == "http":
        return True
    return entry.code is not None and codes_of(evidence.reply, evidence.config) is not None


def require_stated_reason(evidence: Evidence) -> None:
    """Raise `Problem` unless `states_a_reason`. A reply with no body has only its status, so that is a reason too."""
    has_no_body = evidence.reply.channel == "http" and not evidence.reply.text.strip()
    if states_a_reason(evidence) or (has_no_body and evidence.entry.status):
        return
    fix = "add `message` or `contains`, or tell the executor where codes are with `code_at` or `code_regex`."
    if has_no_body:
        fix = f"the reply has no body, so state its status: `status: {evidence.reply.status}`."
    raise _reason_unchecked(evidence, fix)


def require_known_route(evidence: Evidence, others: Iterable[Sent]) -> None:
    """Raise `Problem` if a bare 404 is the only reason, and no other call shows that its route exists."""
    request = evidence.before.step.request
    if evidence.reply.status != _NOT_FOUND or request is None or states_a_reason(evidence):
        return
    succeeded = [step.request for step, reply in others if step.request and (reply.status or 0) < _FIRST_ERROR_STATUS]
    if _parent_of(request) not in map(_parent_of, succeeded):
        fix = "a mistyped route gets this 404 too. Add a call that succeeds, with the same path up to its last segment."
        raise _reason_unchecked(evidence, fix)


def _parent_of(request: str) -> str:
    return RequestLine.parse(request).route.rpartition("/")[0]


def _reason_unchecked(evidence: Evidence, fix: str) -> Problem:
    message = "`before` is refused, and nothing shows that it is for this reason"
    return Problem(error("reason_unchecked", evidence.example.where.at("before"), message, fix))


def require_consistent_transport(entry: Refusal, reply: Reply) -> None:
    """Raise `Problem` if the refusal came on the other MCP channel, or if problem details contradict their response."""
    if entry.channel != "tool" and reply.channel in ("tool", "protocol") and reply.channel != entry.channel:
        message = "`before` is refused on the other channel"
        fix = f"remove `channel: {entry.channel}`."
        if reply.channel == "protocol":
            fix = "set `channel: protocol`."
        details = expected_and_actual(_CHANNEL_NAMES[entry.channel], _CHANNEL_NAMES[reply.channel or ""])
        raise Problem(error("wrong_status", entry.where.at("channel"), message, fix, details))
    if _is_problem_details(reply) and reply.json.get("status", reply.status) != reply.status:
        message = "the problem's own `status` is not the status of the response"
        fix = "make the server send the same number in both, as RFC 9457 requires."
        details = expected_and_actual(reply.status, repr(reply.json["status"]))
        raise Problem(error("wrong_status", entry.where.at("status"), message, fix, details))


def _is_problem_details(reply: Reply) -> bool:
    content_type = reply.headers.get("content-type", "").lower()
    return reply.channel == "http" and "application/problem+json" in content_type and isinstance(reply.json, dict)


def check_code(evidence: Evidence) -> bool:
    """Check that the codes in the reply are exactly the entry's `code` and the example's `other_codes`."""
    entry = evidence.entry
    example = evidence.example
    found = codes_of(evidence.reply, evidence.config)
    if found is None:
        return False
    assert entry.code is not None
    other_codes = set(example.other_codes) - {_ANY_CODE}
    expected = {entry.code} | other_codes
    code_of_type = _codes_by_type_uri(evidence, other_codes)
    actual = {code_of_type.get(code, code) for code in found}
    if actual == expected or (_ANY_CODE in example.other_codes and actual >= expected):
        return entry.code in found or _spells_out_code(evidence)
    if not actual:
        fix = "check the call, and the executor's `code_at` or `code_regex`. If there is no code, set `code: null`."
    elif actual > expected:
        fix = f"make `before` break one rule only, or set `other_codes: [{', '.join(sorted(actual - {entry.code}))}]`."
    else:
        fix = "make `before` fail for this reason, or correct `code`, which defaults to the file's name."
    where = example.where.at("before")
    if "code" in entry.where.keys and len(entry.examples) == 1:
        where = entry.where.at("code")
    message = "`before` is refused with other codes than the entry states"
    details = expected_and_actual(", ".join(sorted(expected)), ", ".join(sorted(found)) or "(no code)")
    raise Problem(error("wrong_code", where, message, fix, details))


def _spells_out_code(evidence: Evidence) -> bool:
    """A type URI that stands in for the code would fit any `code`, unless it ends in it or comes with it."""
    entry = evidence.entry
    assert entry.type_uri
    last_part = re.split("[/#:]", entry.type_uri.rstrip("/"))[-1]
    return entry.code in (unquote(last_part), to_text(top_level_member(evidence.reply, "code")))


def _codes_by_type_uri(evidence: Evidence, other_codes: set[str]) -> dict[str, str]:
    """Map type URIs to their entries' codes, because a tool may send the URI where its code is looked for."""
    entries = [evidence.entry]
    if other_codes:
        entries = [other for other in evidence.catalog.refusals if other.code in other_codes] + entries
    return {known.type_uri: known.code for known in entries if known.type_uri and known.code}


def check_status(evidence: Evidence) -> bool:
    """Check the status of an HTTP reply. For a job, it may be that of the reply which accepted it."""
    entry = evidence.entry
    reply = evidence.reply
    if reply.channel != "http":
        return False
    statuses = [received.status for received in all_replies(reply)]
    if entry.status not in statuses:
        message = "`before` is refused with another status"
        details = expected_and_actual(entry.status, ", and then ".join(map(str, statuses)))
        fix = "correct `status`, or the call."
        raise Problem(error("wrong_status", entry.where.at("status"), message, fix, details))
    return True


def check_type(evidence: Evidence) -> bool:
    """Check an explicit `type`. A reply with no type URI leaves it unchecked, and one with another disproves it."""
    stated = evidence.entry.type
    assert stated is not None
    if _carries_type(evidence, stated):
        return True
    sent = top_level_member(evidence.reply, "type")
    if not isinstance(sent, str):
        return False
    if not _ABSOLUTE_URI.match(sent):
        # A relative reference is resolved against the server's public address, which we may not know.
        may_be_the_same = stated.endswith(sent.lstrip("."))
        if may_be_the_same or not (sent.startswith("/") or _is_problem_details(evidence.reply)):
            return False
    message = "`before` is refused with another type URI than the entry states"
    fix = "correct `type`, or the tool. If the tool's types are not yours to document, set `type: null`."
    raise Problem(error("wrong_code", evidence.entry.where.at("type"), message, fix, expected_and_actual(stated, sent)))


def sends_default_type(evidence: Evidence) -> bool:
    """Tell whether the entry has no `type` of its own, and the reply carries the one that we make from `base_url`."""
    entry = evidence.entry
    return entry.type is None and entry.type_uri is not None and _carries_type(evidence, entry.type_uri)


def _carries_type(evidence: Evidence, uri: str) -> bool:
    sent = top_level_member(evidence.reply, "type")
    if isinstance(sent, str):
        if sent == uri:
            return True
        if sent.startswith("/") and urljoin(evidence.config.public_url or "", sent) == uri:
            return True
        if _ABSOLUTE_URI.match(sent):
            return False
    # An API may wrap its problem details, or send the URI as its code.
    if ("type", uri) in members(evidence.reply.json):
        return True
    return uri in (codes_of(evidence.reply, evidence.config) or ())


def check_message(evidence: Evidence) -> bool:
    """Check that the reply's whole message matches `message`, with no placeholder taking in lines of its own."""
    entry = evidence.entry
    reply = evidence.reply
    assert entry.message
    where = entry.where.at("message")
    actual = message_of(reply, evidence.config)
    if actual is None:
        message = f"`message_at: {config_for(reply, evidence.config).message_at}` finds no text in the reply"
        raise Problem(error("wrong_words", where, message, "correct it, or the call.", (("expected", entry.message),)))
    plain = plain_text(actual).strip()
    # A command may print all of `Refused.text()`. An entry may also quote that, or colour codes, on purpose.
    bare = without_advice(plain, evidence.catalog.settings.guide_pointer)
    forms = dict.fromkeys([bare, plain, actual.replace("\r\n", "\n")])
    matching = [form for form in forms if _matches(entry.message, form, where)]
    is_wrapped = any(_matches(entry.message, form, where) for form in unwrapped_forms(bare))
    if not matching and not is_wrapped:
        fix = f"{_EITHER_SIDE} write its whole message, with {{name}} for what varies. For a part, use `contains`."
        raise Problem(error("wrong_words", where, _OTHER_MESSAGE, fix, expected_and_actual(entry.message, bare)))
    if reply.channel in ("tool", "protocol") and not says(reply, plain):
        message = "the message is in the structured content only, and a model reads the text"
        fix = "make the server put the whole refusal in the text too."
        raise Problem(error("wrong_words", where, message, fix, expected_and_actual(actual, reply.text)))
    if is_wrapped and entry.message.strip()[-1] != "}":
        # It ends in the entry's own words, so no placeholder has taken in a second error.
        return True
    return bool(matching) and not _has_extra_lines(evidence, entry.message, matching[0])


def with_new_message(finding: Finding, before: Step | None, replies: Sequence[Reply]) -> Finding:
    """If this is the diagnostic for a changed message, give the entry's new line in its fix.

    The diagnostic must be redacted already: a secret that a placeholder had cut in two would no longer be found.
    """
    if finding.message != _OTHER_MESSAGE:
        return finding
    details = dict(finding.details)
    data = [as_data(before), *(reply.json for reply in replies)]
    # The members that hold the message itself are no values in it.
    values = {name: to_text(value) for name, value in members(data) if not isinstance(value, dict)}
    values = {name: value for name, value in values.items() if details["actual"] not in value}
    template = reworded(details["expected"], details["actual"], values)
    if template is None:
        return finding
    fix = f"{_EITHER_SIDE} check the placeholders in this line, and use it:\nmessage: {inline_yaml(template)}"
    return structs.replace(finding, fix=fix)


def _matches(template: str, text: str, where: Location) -> bool:
    try:
        return messages.matches(template, text)
    except messages.TooAmbiguous:
        message = "the repeated placeholders of this message fit the reply in too many ways to try"
        fix = "put more literal words between them, or give them different names."
        raise Problem(error("limit_exceeded", where, message, fix)) from None


def _has_extra_lines(evidence: Evidence, template: str, actual: str) -> bool:
    """Tell whether a placeholder took in lines that are no value of the call or the reply, such as a second error."""
    stated_breaks = template.strip().count("\n")
    if actual.count("\n") <= stated_breaks:
        return False
    values = {plain_text(value).strip() for value in (*_sent_texts(evidence), *strings_in(evidence.reply.json))}
    for value in sorted(values, key=len, reverse=True):
        is_the_message_itself = actual in value
        if "\n" in value and not is_the_message_itself:
            actual = actual.replace(value, "value")
    return actual.count("\n") > stated_breaks


def check_contains(evidence: Evidence) -> bool:
    """Check that the reply contains each text of `contains`. Words that only repeat the call prove nothing."""
    entry = evidence.entry
    for text in entry.contains:
        if not says(evidence.reply, text):
            where = entry.where.at("contains").find(text)
            fix = "check that `before` fails for this reason, and quote the tool's words exactly."
            details = expected_and_actual(text, plain_text(evidence.reply.text))
            raise Problem(error("wrong_words", where, "the reply lacks the entry's words", fix, details))
    return not only_echoes(entry.contains, _sent_texts(evidence))


def check_fields(evidence: Evidence) -> bool:
    """Check that the reply's JSON has a member for each of `fields`, at any depth."""
    entry = evidence.entry
    data = evidence.reply.json
    if data is None:
        return False
    present = dict(members(data))
    for name in entry.fields:
        if name not in present:
            where = entry.where.at("fields").find(name)
            fix = "make the tool send it, or remove it from `fields`."
            details = expected_and_actual(", ".join(entry.fields), ", ".join(present) or to_text(data))
            raise Problem(error("missing_field", where, f'the reply does not carry the field "{name}"', fix, details))
    return True


def check_headers(evidence: Evidence) -> bool:
    """Check that an HTTP reply has each of `headers`, with a value that matches its text."""
    entry = evidence.entry
    if evidence.reply.channel != "http":
        return False
    received: dict[str, str] = {}
    for reply in all_replies(evidence.reply):
        received |= reply.headers
    for name, template in entry.headers.items():
        where = entry.where.at("headers").find(name)
        actual = received.get(name.lower())
        # Several Set-Cookie headers stand on lines of their own.
        if actual is None or not any(_matches(template, line, where) for line in actual.split("\n")):
            fix = "write the header's whole value, with {name} for what varies, or make the server send it."
            details = expected_and_actual(template, "(no such header)" if actual is None else actual)
            raise Problem(error("wrong_words", where, f"the reply's {name} header is not the entry's", fix, details))
    return True


def texts_of_call(call: Call) -> list[str]:
    """Return the call as a whole, and each text in it."""
    values = [getattr(call, name) for name in Call.__struct_fields__]
    return [describe_call(call), *strings_in(values)]


def _sent_texts(evidence: Evidence) -> list[str]:
    """Return the texts of the wrong call and of the files that it may read, which a compiler quotes in any error."""
    step = evidence.before.step
    scripts = set()
    if step.run:
        scripts = {command.program for command in commands_in(variables.split_command(step.run))}
    example = evidence.example
    files: dict[str, str] = {}
    for fixture in example.given_fixtures:
        files |= fixture.files
    files |= example.files
    for earlier in (*example.all_setup, step):
        files |= earlier.files
    # A script that the example runs may be the tool itself.
    inputs = [text for name, text in files.items() if program_name(name) not in scripts]
    for content in uploads.read_catalog_files(example.before or step, evidence.catalog.folder):
        inputs.append(content.decode("utf-8", "replace"))
    return texts_of_call(step) + inputs


def only_echoes(quotes: Iterable[str], sent: Sequence[str]) -> bool:
    """Tell whether every quote is part of something that was sent. Then any refusal of the call might contain them."""
    for quote in quotes:
        # Tools put quotation marks round what they repeat.
        bare_quote = quote.strip("\"'`‘’“” \n")  # noqa: RUF001
        if not any(bare_quote in text for text in sent):
            return False
    return True
