"""Checks that `before` was refused for the reason that the entry states. Each check raises `Problem`."""

from refusals.calls import Reply
from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Example, ExecutorConfig, Refusal
from refusals.diagnostics import Problem, error
from refusals.json_values import members, parse_json, to_text
from refusals.verify.expectations import expected_and_actual
from refusals.verify.replies import codes_of, message_of

# The value of `other_codes` that allows every other code.
_ANY_CODE = "any"


def judge_reason(
    catalog: CatalogModel, entry: Refusal, example: Example, config: ExecutorConfig, reply: Reply, checked: list[str]
) -> None:
    """Check each claim about the refusal itself, and append its name to `checked` once it has passed."""
    codes = codes_of(reply, config)
    if entry.code is not None and codes is not None:
        check_code(catalog, entry, example, codes)
        checked.append("code")
    check_channel(entry, reply)
    if reply.channel == "http":
        check_status(entry, reply)
        if entry.status is not None:
            checked.append("status")
    if entry.message:
        check_message(entry, config, reply)
        checked.append("message")
    if entry.contains:
        check_contains(entry, reply)
        checked.append("contains")
    if {"code", "message", "contains"}.isdisjoint(checked):
        message = "`before` is refused, and nothing shows that it is for this reason"
        fix = "add `message` or `contains`, or tell the executor where codes are with `code_at` or `code_regex`."
        raise Problem(error("reason_unchecked", example.where.at("before"), message, fix))
    if entry.fields and reply.json is not None:
        check_fields(entry, reply)
        checked.append("fields")


def check_code(catalog: CatalogModel, entry: Refusal, example: Example, found: set[str]) -> None:
    """Check that the codes in the reply are exactly the entry's `code` and the example's `other_codes`."""
    assert entry.code is not None
    other_codes = set(example.other_codes) - {_ANY_CODE}
    expected = {entry.code} | other_codes
    code_of_type = _codes_by_type_uri(catalog, entry, other_codes)
    actual = {code_of_type.get(code, code) for code in found}
    if actual == expected or (_ANY_CODE in example.other_codes and actual >= expected):
        return
    if not actual:
        fix = "check the call, and the executor's `code_at` or `code_regex`. If there is no code, set `code: null`."
    elif actual > expected:
        fix = f"make `before` break one rule only, or set `other_codes: [{', '.join(sorted(actual - {entry.code}))}]`."
    else:
        fix = "make `before` fail for this reason, or correct `code`, which defaults to the file's name."
    where = example.where.at("before")
    if "code" in entry.where.keys and len(entry.examples) == 1:
        where = entry.where.at("code")
    details = expected_and_actual(", ".join(sorted(expected)), ", ".join(sorted(found)) or "(no code)")
    raise Problem(
        error("wrong_code", where, "`before` is refused with other codes than the entry states", fix, details)
    )


def _codes_by_type_uri(catalog: CatalogModel, entry: Refusal, other_codes: set[str]) -> dict[str, str]:
    """A tool may send an entry's type URI where its code is looked for, and that counts as the code."""
    entries = [entry]
    if other_codes:
        entries = [other for other in catalog.refusals if other.code in other_codes] + entries
    return {known.type_uri: known.code for known in entries if known.type_uri and known.code}


def check_channel(entry: Refusal, reply: Reply) -> None:
    """Check that an entry with `channel: protocol` is not answered with isError."""
    if entry.channel == "protocol" and reply.channel == "tool":
        message = "`before` is refused on the other channel"
        details = expected_and_actual("a JSON-RPC error", "isError")
        raise Problem(error("wrong_status", entry.where.at("channel"), message, "remove `channel: protocol`.", details))


def check_status(entry: Refusal, reply: Reply) -> None:
    """Check an HTTP reply's status against the entry, and against the `status` in its own problem details."""
    where = entry.where.at("status")
    if entry.status is not None and entry.status != reply.status:
        message = "`before` is refused with another status"
        details = expected_and_actual(entry.status, reply.status)
        raise Problem(error("wrong_status", where, message, "correct `status`, or the call.", details))
    is_problem = "application/problem+json" in reply.headers.get("content-type", "").lower()
    if is_problem and isinstance(reply.json, dict) and reply.json.get("status", reply.status) != reply.status:
        message = "the problem's own `status` is not the status of the response"
        fix = "make the server send the same number in both, as RFC 9457 requires."
        details = expected_and_actual(reply.status, repr(reply.json["status"]))
        raise Problem(error("wrong_status", where, message, fix, details))


def check_message(entry: Refusal, config: ExecutorConfig, reply: Reply) -> None:
    """Check that the reply's whole message matches the entry's `message`."""
    assert entry.message
    where = entry.where.at("message")
    actual = message_of(reply, config)
    if actual is None:
        message = f"`message_at: {config.message_at}` finds no text in the reply"
        raise Problem(error("wrong_words", where, message, "correct it, or the call.", (("expected", entry.message),)))
    try:
        is_match = messages.matches(entry.message, actual.replace("\r\n", "\n"))
    except messages.TooAmbiguous:
        message = "the repeated placeholders of this message fit the reply in too many ways to try"
        fix = "put more literal words between them, or give them different names."
        raise Problem(error("limit_exceeded", where, message, fix)) from None
    if not is_match:
        fix = "write the whole message as the tool gives it, with {name} for what varies. For a part, use `contains`."
        details = expected_and_actual(entry.message, actual)
        raise Problem(error("wrong_words", where, "the tool's message is not the entry's", fix, details))
    if reply.channel in ("tool", "protocol") and not _is_in_text(actual, reply):
        message = "the message is in the structured content only, and a model reads the text"
        fix = "make the server put the whole refusal in the text too."
        raise Problem(error("wrong_words", where, message, fix, expected_and_actual(actual, reply.text)))


def _is_in_text(message: str, reply: Reply) -> bool:
    if message in reply.text:
        return True
    # The text may be JSON, in which the message is escaped.
    return any(isinstance(value, str) and message in value for _, value in members(parse_json(reply.text)))


def check_contains(entry: Refusal, reply: Reply) -> None:
    """Check that the reply's text contains each text of the entry's `contains`."""
    for text in entry.contains:
        if text not in reply.text:
            where = entry.where.at("contains").find(text)
            fix = "check that `before` fails for this reason, and quote the tool's words exactly."
            details = expected_and_actual(text, reply.text)
            raise Problem(error("wrong_words", where, "the reply lacks the entry's words", fix, details))


def check_fields(entry: Refusal, reply: Reply) -> None:
    """Check that the reply's JSON has a member for each of the entry's `fields`, at any depth."""
    present = dict(members(reply.json))
    for name in entry.fields:
        if name not in present:
            where = entry.where.at("fields").find(name)
            fix = "make the tool send it, or remove it from `fields`."
            details = expected_and_actual(", ".join(entry.fields), ", ".join(present) or to_text(reply.json))
            raise Problem(error("missing_field", where, f'the reply does not carry the field "{name}"', fix, details))
