"""Turns the cells of one imported row into the keys of an entry."""

import re
import unicodedata
from typing import Any

from refusals.authoring.drafts.message_templates import has_literal_words
from refusals.authoring.drafts.naming import name_for_code, title_for_name
from refusals.authoring.importing.escaping import escape_markdown, escape_plain_text
from refusals.catalog import messages, values
from refusals.formats import placeholders
from refusals.formats.code_lists import CodeRow, without_empty
from refusals.formats.error_bodies import BLANK_TYPE, is_uri
from refusals.model.diagnostics import Finding, Location, warning
from refusals.redaction import Redactor

_MAX_TITLE_LENGTH = 100
_MEANS_NO_VALUE = ("", "-", "n/a", "na", "none", "null", "#n/a", "\u2013", "\u2014")
_COLOUR_OR_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0b-\x1f\x7f]")
# Such as 404, 404.0, HTTP 404 or 404 Not Found.
_STATUS = re.compile(r"(?i)(?:HTTP )?(?P<number>[1-5][0-9][0-9])(?:[.,]0+)?(?:[ :(-]\D*)?")
_END_OF_SENTENCE = re.compile(r"(?<=\w\w)\.\s|\n\n")
_MARKUP = re.compile(r"[\[<*`]")
_HAS_WORD = re.compile(r"[^\W\d_]{3}")


def clean_row(row: CodeRow, redactor: Redactor) -> CodeRow:
    """Return the row without secrets, terminal colours and control characters."""
    cells = {}
    for key, text in row.cells.items():
        cells[key] = redactor.prose(_COLOUR_OR_CONTROL.sub("", text)).strip()
    return CodeRow(cells, row.where)


def entry_keys(
    row: CodeRow, placeholder_styles: set[str], warnings: list[Finding], *, is_markdown: bool
) -> dict[str, Any] | None:
    """Return the entry's keys for a clean row, or None if it is unusable. What is left out is added to `warnings`."""
    if "code" not in row.cells:
        fix = "give it a code, or write its entry with `refusals new`."
        warnings.append(warning("invalid_value", row.where, "this row has no code, so it is left out", fix))
        return None
    code = row.cells["code"]
    cells = {key: text for key, text in row.cells.items() if text.lower().removesuffix(".") not in _MEANS_NO_VALUE}
    if "subcode" in cells:
        code = f"{code}.{cells['subcode']}"
    if "message" in cells:
        cells["message"] = placeholders.as_template(cells["message"], placeholder_styles)
    if _STATUS.fullmatch(cells.get("other_code", "")) and "status" not in cells:
        cells["status"] = cells.pop("other_code")
    keys: dict[str, Any] = {"code": code or None}
    keys |= _prose_keys(cells, code, is_markdown)
    if "status" in cells:
        keys |= _status_key(cells["status"], row.where, warnings)
    if "message" in cells:
        keys |= _message_key(cells["message"], row.where, warnings)
    if is_uri(cells.get("type", "")):
        keys["type"] = cells["type"]
    elif cells.get("type") == BLANK_TYPE:
        keys["type"] = None
    categories = [cells.get("tags", "")]
    if cells.get("other_code") != cells.get("status"):
        categories.append(cells.get("other_code", ""))
    if "type" not in keys and cells.get("type") != code:
        # A type that is no URI, such as WARNING, is a category.
        categories.append(cells.get("type", ""))
    written = map(str.strip, re.split("[,;]", ",".join(categories)))
    tags = tuple(dict.fromkeys(tag for tag in written if tag))
    if tags:
        keys["tags"] = tags
    operations = [name for name in cells.get("operations", "").split("\n") if _is_operation(name, row.where)]
    if operations:
        keys["operations"] = operations
    return keys


def _is_operation(name: str, where: Location) -> bool:
    """A document may have a path with a query or a space in it, which `operations` does not take."""
    return not any(values.CHECKS["operation"](name, where))


def _prose_keys(cells: dict[str, str], code: str, is_markdown: bool) -> dict[str, str]:
    """Return `title`, and `why`, `fix` and `since` where the row has them."""
    keys: dict[str, str] = {key: cells[key] for key in ("why", "fix", "since") if key in cells}
    title = cells.get("title", "")
    if len(title) > _MAX_TITLE_LENGTH or "\n\n" in title:
        # This is a description, and only its start can be the title.
        keys.setdefault("why", title)
        title = _first_sentence(title)
    if not title and code and not _HAS_WORD.search(code):
        title = _title_for_number(cells)
    if "_" in title and " " not in title:
        title = title_for_name(title)
    title = " ".join(title.removesuffix(".").split())
    keys["title"] = title or title_for_name(name_for_code(code) or code) or "Error"
    # The other keys are never read as Markdown.
    escape = escape_markdown if is_markdown else escape_plain_text
    for key in ("why", "fix"):
        if key in keys:
            keys[key] = escape(keys[key])
    return without_empty(keys)


def _title_for_number(cells: dict[str, str]) -> str:
    """A code such as 2101 or E12 says nothing as a title, so its name or the start of its words is used."""
    if "name" in cells:
        return title_for_name(cells["name"])
    message = cells.get("message", "")
    if not has_literal_words(message):
        why = cells.get("why", "")
        # A title is plain text, so a cause with links or other markup makes none.
        return "" if _MARKUP.search(_first_sentence(why)) else _first_sentence(why)
    return _first_sentence("…".join(messages.split(message).pieces))


def _first_sentence(text: str) -> str:
    sentence = _END_OF_SENTENCE.split(text)[0].strip()
    if len(sentence) <= _MAX_TITLE_LENGTH:
        return sentence
    return sentence[:_MAX_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"


def _status_key(text: str, where: Location, warnings: list[Finding]) -> dict[str, int]:
    status = _STATUS.fullmatch(unicodedata.normalize("NFKC", text))
    if status:
        return {"status": int(status["number"])}
    message = f'"{text}" is not one HTTP status, so it is left out'
    warnings.append(warning("invalid_value", where, message, "set `status` in the draft."))
    return {}


def _message_key(template: str, where: Location, warnings: list[Finding]) -> dict[str, str]:
    if has_literal_words(template):
        return {"message": template}
    message = "this message has no literal words, so it is left out"
    warnings.append(warning("invalid_value", where, message, "set `message` in the draft."))
    return {}
