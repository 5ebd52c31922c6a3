"""Tells a list of errors from other data that has names and values, such as a manifest or a list of users."""

from refusals.formats.code_lists import CodeRow
from refusals.formats.code_shapes import is_error_status, looks_like_code, most, names_errors, speaks_of_failure
from refusals.formats.input_file import InputFile
from refusals.model.diagnostics import Location, Problem, error


def is_about_errors(file: InputFile, rows: list[CodeRow], names: list[str]) -> bool:
    """Tell whether the user, the file's name, one of these headings or the rows' words say that these are errors."""
    if file.code_at or "code" in file.path.stem.lower():
        return True
    if any(map(names_errors, [file.path.stem, *names])):
        return True
    failures = sum(map(_shows_failure, rows))
    return failures * 3 >= len(rows)


def reads_like_errors(rows: list[CodeRow]) -> bool:
    """Tell whether most rows have a message or a fix, or else a code that is more than a row's number."""
    return most(_reads_like_error, rows)


def has_word_codes(rows: list[CodeRow]) -> bool:
    """Tell whether most codes are one lower-case word, as `full` is. That is too weak a sign in a JSON object."""
    return most(lambda row: _is_one_lower_case_word(row.cells.get("code", "")), rows)


def _is_one_lower_case_word(text: str) -> bool:
    return text.isalpha() and text.islower()


def not_a_list(where: Location, reason: str, field: str = "") -> Problem:
    """Make the error for a file that is refused. `field` is what `--code-at` could name, to import it anyway."""
    fix = "name a file that lists error codes."
    if field:
        fix = f"name a file that lists error codes. If this one does, add --code-at '{field}'."
    return Problem(error("invalid_value", where, f"this is not a list of errors: {reason}", fix))


def _shows_failure(row: CodeRow) -> bool:
    if is_error_status(row.cells.get("status", "")):
        return True
    return any(speaks_of_failure(row.cells.get(key, "")) for key in ("code", "name", "title", "message"))


def _reads_like_error(row: CodeRow) -> bool:
    code = row.cells.get("code", "")
    if not code:
        return False
    if "message" in row.cells or "fix" in row.cells:
        return True
    is_described = "title" in row.cells or "why" in row.cells
    if code.isdigit():
        return is_described and len(code) > 2
    return looks_like_code(code) and (is_described or code.isupper())
