"""Hides, in a comparison with a recording from the first release, what our own runtime has come to send differently.

That is the line with the code, the links and placeholders in a fix, the advice in problem details, and the guide's
layout. Without this, an upgrade alone would fail a strict build.
"""

import re
from typing import Any

from msgspec import structs

from refusals.catalog import messages
from refusals.catalog.model import CatalogModel
from refusals.catalog.plain_links import with_plain_links
from refusals.model.calls import Reply
from refusals.model.results import Result
from refusals.refused import ADVICE_MEMBERS, LABELS
from refusals.util.json_values import parse_json

_CODE_LINE = re.compile(rf"\n{re.escape(LABELS['code'])} [^\n]*")
_LABEL = "|".join(map(re.escape, [*LABELS.values(), "More: guide("]))
# From the label to the next part of the text.
_FIX_OR_PROCEDURE = re.compile(
    rf"^(?:{re.escape(LABELS['fix'])}|{re.escape(LABELS['procedure'])}).*?(?=\n(?:{_LABEL}))", re.MULTILINE | re.DOTALL
)
_ENTRY_ID = re.compile(r"(?:refusal|topic)\.[\w.-]*\w")


def without_runtime_changes(recorded: Result, live: Result, catalog: CatalogModel) -> tuple[Result, Result]:
    """Return both results, with no difference left that only comes from a newer runtime."""
    old_exchanges = list(recorded.exchanges)
    new_exchanges = list(live.exchanges)
    for index, (old, new) in enumerate(zip(recorded.exchanges, live.exchanges, strict=False)):
        old_reply, new_reply = _comparable(old.reply, new.reply, catalog)
        old_exchanges[index] = structs.replace(old, reply=old_reply)
        new_exchanges[index] = structs.replace(new, reply=new_reply)
    recorded = structs.replace(recorded, exchanges=tuple(old_exchanges))
    return recorded, structs.replace(live, exchanges=tuple(new_exchanges))


def _comparable(old: Reply, new: Reply, catalog: CatalogModel) -> tuple[Reply, Reply]:
    if old.outcome == "ok" and _quotes_an_entry(old.text, catalog) and _quotes_an_entry(new.text, catalog):
        return old, structs.replace(new, text=old.text, json=old.json)
    data = _data_as_before(old.json, new.json, catalog)
    if data != new.json and parse_json(new.text) == new.json and parse_json(old.text) == old.json:
        # Each text is only its JSON written out.
        return structs.replace(old, text=""), structs.replace(new, text="", json=data)
    return old, structs.replace(new, text=_text_as_before(old.text, new.text), json=data)


def _quotes_an_entry(text: str, catalog: CatalogModel) -> bool:
    """The guide is known by this: it gives an entry's id together with its title."""
    entries = map(catalog.get, _ENTRY_ID.findall(text))
    return any(entry is not None and entry.title in text for entry in entries)


def _data_as_before(old: Any, new: Any, catalog: CatalogModel) -> Any:
    if isinstance(old, str) and isinstance(new, str):
        return _text_as_before(old, new)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [_data_as_before(old_item, item, catalog) for old_item, item in zip(old, new, strict=True)]
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    is_our_problem = "detail" in new and any(entry.title == new.get("title") for entry in catalog.refusals)
    data = {}
    for name, value in new.items():
        if name in old:
            data[name] = _data_as_before(old[name], value, catalog)
        elif not (is_our_problem and name in ADVICE_MEMBERS):
            data[name] = value
    return data


def _text_as_before(old: str, new: str) -> str:
    if not _CODE_LINE.search(old):
        new = _CODE_LINE.sub("", new, count=1)
    old_parts = iter(_FIX_OR_PROCEDURE.findall(old))

    def as_before(found: re.Match[str]) -> str:
        old_part: str = next(old_parts, "")
        if _is_filled_from(old_part, found[0]):
            return old_part
        return found[0]

    return _FIX_OR_PROCEDURE.sub(as_before, new)


def _is_filled_from(old_part: str, new_part: str) -> bool:
    try:
        return messages.matches(with_plain_links(old_part), new_part)
    except messages.TooAmbiguous:
        return False
