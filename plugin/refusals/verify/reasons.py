"""Whether `before` was refused for the stated reason. Pure functions: each rule raises `Problem`."""

from typing import NoReturn

from refusals.calls import Reply
from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Example, ExecutorConfig, Refusal
from refusals.diagnostics import Finding, Problem, error
from refusals.json_values import members, parse_json, to_text
from refusals.verify.expectations import beside
from refusals.verify.replies import codes_of, message_of


def judge_reason(
    catalog: CatalogModel, entry: Refusal, example: Example, config: ExecutorConfig, reply: Reply, checked: list[str]
) -> None:
    """Appends to `checked` each claim as it is found to hold."""
    if entry.code is not None and (found := codes_of(reply, config)) is not None:
        _code(catalog, entry, example, found)
        checked.append("code")
    _status(entry, reply)
    if entry.status is not None and reply.channel == "http":
        checked.append("status")
    if entry.message:
        _message(entry, config, reply)
        checked.append("message")
    if entry.contains:
        _contains(entry, reply)
        checked.append("contains")
    if not {"code", "message", "contains"}.intersection(checked):
        message = "`before` is refused, and nothing shows that it is for this reason"
        fix = "add `message` or `contains`, or tell the executor where codes are with `code_at` or `code_regex`."
        _fail(error("reason_unchecked", example.where.at("before"), message, fix))
    if entry.fields and reply.json is not None:
        _fields(entry, reply)
        checked.append("fields")


def _fail(finding: Finding) -> NoReturn:
    raise Problem(finding)


def _code(catalog: CatalogModel, entry: Refusal, example: Example, found: set[str]) -> None:
    assert entry.code is not None
    others = set(example.other_codes) - {"any"}
    owners = [other for other in catalog.refusals if other.code in others] if others else []
    as_code = {owner.type_uri: owner.code for owner in (*owners, entry) if owner.type_uri and owner.code}
    codes = {as_code.get(code, code) for code in found}
    expected = {entry.code} | others
    if codes == expected or ("any" in example.other_codes and codes >= expected):
        return
    fix = "make `before` fail for this reason, or correct `code`, which defaults to the file's name."
    if not codes:
        fix = "check the call, and the executor's `code_at` or `code_regex`. If there is no code, set `code: null`."
    elif codes > expected:
        fix = f"make `before` break one rule only, or set `other_codes: [{', '.join(sorted(codes - {entry.code}))}]`."
    details = beside(", ".join(sorted(expected)), ", ".join(sorted(found)) or "(no code)")
    where = (
        entry.where.at("code")
        if "code" in entry.where.keys and len(entry.examples) == 1
        else example.where.at("before")
    )
    _fail(error("wrong_code", where, "`before` is refused with other codes than the entry states", fix, details))


def _status(entry: Refusal, reply: Reply) -> None:
    where = entry.where.at("status")
    if reply.channel == "tool" and entry.channel == "protocol":
        message, fix = "`before` is refused on the other channel", "remove `channel: protocol`."
        _fail(error("wrong_status", entry.where.at("channel"), message, fix, beside("a JSON-RPC error", "isError")))
    if reply.channel != "http":
        return
    if entry.status not in (None, reply.status):
        message, fix = "`before` is refused with another status", "correct `status`, or the call."
        _fail(error("wrong_status", where, message, fix, beside(entry.status, reply.status)))
    is_problem = "application/problem+json" in reply.headers.get("content-type", "").lower()
    if is_problem and isinstance(reply.json, dict) and reply.json.get("status", reply.status) != reply.status:
        message = "the problem's own `status` is not the status of the response"
        fix = "make the server send the same number in both, as RFC 9457 requires."
        _fail(error("wrong_status", where, message, fix, beside(reply.status, repr(reply.json["status"]))))


def _message(entry: Refusal, config: ExecutorConfig, reply: Reply) -> None:
    assert entry.message
    where, actual = entry.where.at("message"), message_of(reply, config)
    if actual is None:
        message, fix = f"`message_at: {config.message_at}` finds no text in the reply", "correct it, or the call."
        _fail(error("wrong_words", where, message, fix, (("expected", entry.message),)))
    try:
        holds = messages.matches(entry.message, actual.replace("\r\n", "\n"))
    except messages.TooAmbiguous:
        message = "the repeated placeholders of this message fit the reply in too many ways to try"
        _fail(error("limit_exceeded", where, message, "put more literal words between them, or name them apart."))
    if not holds:
        fix = "write the whole message as the tool gives it, with {name} for what varies. For a part, use `contains`."
        _fail(error("wrong_words", where, "the tool's message is not the entry's", fix, beside(entry.message, actual)))
    # The text may be the JSON itself, in which the message stands escaped.
    in_text = actual in reply.text or any(actual in text for text in _texts_in(reply.text))
    if reply.channel in ("tool", "protocol") and not in_text:
        message = "the message is in the structured content only, and a model reads the text"
        fix = "make the server put the whole refusal in the text too."
        _fail(error("wrong_words", where, message, fix, beside(actual, reply.text)))


def _texts_in(text: str) -> list[str]:
    return [value for _, value in members(parse_json(text)) if isinstance(value, str)]


def _contains(entry: Refusal, reply: Reply) -> None:
    for text in entry.contains:
        if text not in reply.text:
            where = entry.where.at("contains").find(text)
            fix = "check that `before` fails for this reason, and quote the tool's words exactly."
            _fail(error("wrong_words", where, "the reply lacks the entry's words", fix, beside(text, reply.text)))


def _fields(entry: Refusal, reply: Reply) -> None:
    present = dict.fromkeys(name for name, _ in members(reply.json))
    for name in entry.fields:
        if name not in present:
            where, fix = entry.where.at("fields").find(name), "make the tool send it, or remove it from `fields`."
            details = beside(", ".join(entry.fields), ", ".join(present) or to_text(reply.json))
            _fail(error("missing_field", where, f'the reply does not carry the field "{name}"', fix, details))
