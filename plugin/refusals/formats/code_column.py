"""Decides which column of a table, or which key of a list of objects, holds the codes."""

import re

from refusals.formats.code_lists import match_columns, normalised
from refusals.formats.code_shapes import is_one_word, looks_like_code, most, speaks_of_failure
from refusals.model.diagnostics import Location, Problem, error, suggest_choice

# Such as 404, 404.0 or 404 Not Found.
_STATUS = re.compile(r"[45]\d\d(?:[.,]0+| \D+)?")

# The texts of each column by its heading, without empty ones.
Columns = dict[str, list[str]]


def columns_of(rows: list[dict[str, str]]) -> Columns:
    """Turn rows, each with its texts by heading, into columns."""
    columns: Columns = {}
    for row in rows:
        for heading, text in row.items():
            texts = columns.setdefault(heading, [])
            if text:
                texts.append(text)
    return columns


def heading_named(code_at: str, headings: list[str]) -> str | None:
    """Return the heading that `--code-at` names, in any letter case and spacing."""
    if code_at in headings:
        return code_at
    for heading in headings:
        if normalised(heading) == normalised(code_at):
            return heading
    return None


def no_such_field(code_at: str, fields: list[str], where: Location) -> Problem:
    """Make the error for a `--code-at` that names nothing in the file."""
    message = f'--code-at names "{code_at}", and no code is there'
    fix = "leave out --code-at for this file."
    if fields:
        fix = suggest_choice(code_at, fields, "fields")
    return Problem(error("invalid_value", where, message, fix))


def heading_by_values(columns: Columns) -> str | None:
    """Return the column whose values show that it holds the codes, where the headings name none or the wrong one."""
    headings = list(columns)
    matched = match_columns(headings)
    candidates = [heading for heading in headings if _may_hold_codes(columns[heading])]
    if "code" in matched:
        named = columns[headings[matched["code"]]]
        candidates = [heading for heading in candidates if _is_category_of(named, columns[heading])]
    elif not matched.keys() & {"title", "message", "why", "fix", "status"}:
        return None
    return max(candidates, key=lambda heading: _rank(columns[heading]), default=None)


def _may_hold_codes(texts: list[str]) -> bool:
    if not all(map(is_one_word, texts)) or _are_statuses(texts):
        return False
    mostly_distinct = len(set(texts)) * 2 > len(texts)
    return mostly_distinct and (most(looks_like_code, texts) or most(speaks_of_failure, texts))


def _is_category_of(named: list[str], other: list[str]) -> bool:
    """Tell whether the column that is headed like a code only groups the rows, as an HTTP status does."""
    if not named:
        return False
    if _are_statuses(named):
        numbers = {status[:3] for status in named}
        return len(numbers) < len(set(other))
    # The rows may be parts of a few codes, and then the other column only numbers them.
    return len(set(named)) * 3 <= len(set(other)) and not most(looks_like_code, named)


def _are_statuses(texts: list[str]) -> bool:
    return all(map(_STATUS.fullmatch, texts))


def _rank(texts: list[str]) -> tuple[int, bool]:
    """More distinct values are better. Then a name is better than a number or a link."""
    is_name = not most(lambda text: text.isdigit() or "://" in text, texts)
    return len(set(texts)), is_name
