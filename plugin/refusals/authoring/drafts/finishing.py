"""Gives an entry that has no example its first one. What the entry already says stays as it is written."""

from collections.abc import Collection
from typing import Any

from msgspec import structs

from refusals.authoring.drafts.draft import Draft, read_draft
from refusals.authoring.drafts.entry_text import with_keys, without_key
from refusals.catalog.entry_file import example_keys
from refusals.catalog.model import CatalogModel, Refusal
from refusals.catalog.user_files import read_text
from refusals.model.diagnostics import Finding, Problem, error
from refusals.model.keys import as_data

# An example may have these of its own. They are written there if the entry has another value.
_OVERRIDABLE = ("executor", "given", "refused_if")
_WORDS = ("message", "contains")
# By the code of a failure, the entry's keys that may be its cause and that an example can replace.
_KEYS_THAT_MAY_FAIL = {
    "wrong_words": _WORDS,
    "reason_unchecked": _WORDS,
    "wrong_status": ("status",),
    # A 5xx or a redirect is a refusal only where the entry has that status.
    "call_broken": ("status",),
}


def finished_draft(
    catalog: CatalogModel, stub: Refusal, keys: dict[str, Any], executor: str, replaced: Collection[str]
) -> Draft:
    """Add an example to the stub's text. Raises `Problem` if the result is not valid.

    `keys` are those that a new entry would get. The stub's own win, except that the example states its own value for
    each key in `replaced`.
    """
    _require_same_code(stub, keys)
    added = _keys_to_add(stub, keys, executor, replaced)
    text = read_text(catalog.folder / stub.path, stub.where.file or stub.path)
    for key in ("skip", "examples", *added):
        text = without_key(text, stub.path, key)
    comment = ""
    if stub.skip and not stub.is_imported_draft:
        comment = f"It was skipped: {stub.skip}"
    text = with_keys(text, stub.path, added, comment)
    draft = read_draft(catalog, text, stub.path, f"<{stub.where.file}, finished>")
    return structs.replace(draft, replaces_a_file=True)


def keys_that_may_not_hold(stub: Refusal, failure: Finding) -> set[str]:
    """Return the stub's keys that may have caused the failure, and that an example can replace."""
    return {key for key in _KEYS_THAT_MAY_FAIL.get(failure.code, ()) if getattr(stub, key)}


def _require_same_code(stub: Refusal, keys: dict[str, Any]) -> None:
    """An executor that reads no codes would not notice, and the entry would pass on its words alone."""
    sent = [keys.get("code"), *keys.get("other_codes", ())]
    has_same_type = stub.type_uri is not None and stub.type_uri == keys.get("type") and sent[0] == stub.name
    if stub.code and sent[0] and stub.code not in sent and not has_same_type:
        message = f'the reply has the code "{sent[0]}", and {stub.id} has "{stub.code}"'
        fix = "use a wrong call that gets this entry's code, or correct its `code`."
        raise Problem(error("wrong_code", stub.where.at("code"), message, fix))


def _keys_to_add(stub: Refusal, keys: dict[str, Any], executor: str, replaced: Collection[str]) -> dict[str, Any]:
    """Return the keys that the stub lacks. Those of the example go under `examples` if one clashes with the stub's."""
    keys = _with_the_stubs_code(stub, keys)
    if stub.executor:
        keys["executor"] = executor
    overrides = {key: keys[key] for key in _OVERRIDABLE if key in keys and _differs(stub, key, keys[key])}
    if stub.message or stub.contains:
        our_words = {key: keys.pop(key) for key in _WORDS if key in keys}
        # In an example, null turns the entry's value off.
        overrides |= {key: None for key in _WORDS if key in replaced}
        if not set(_WORDS).isdisjoint(replaced):
            overrides |= our_words
    if "status" in replaced:
        overrides["status"] = keys.get("status")
    added = {key: value for key, value in keys.items() if key not in stub.where.keys or key == "code"}
    if not overrides:
        return added
    example = overrides | {key: value for key, value in added.items() if key in example_keys(Refusal)}
    return {key: value for key, value in added.items() if key not in example} | {"examples": [example]}


def _with_the_stubs_code(stub: Refusal, keys: dict[str, Any]) -> dict[str, Any]:
    """Keep `code` only where it replaces `code: null`. The reply's further codes are the example's `other_codes`."""
    keys = dict(keys)
    if stub.code is None and keys.get("code"):
        return keys
    sent = [keys.pop("code", None), *keys.pop("other_codes", ())]
    if len(sent) > 1:
        keys["other_codes"] = tuple(code for code in sent if code != stub.code)
    return keys


def _differs(stub: Refusal, key: str, value: Any) -> bool:
    return key in stub.where.keys and as_data(getattr(stub, key)) not in (as_data(value), [value])
