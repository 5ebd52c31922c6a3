"""Finds internal details in a tool's reply: stack traces, SQL errors and home paths.

Each pattern needs the exact form that a program prints, so that prose about such things does not match.
"""

import re

from refusals.judge.crashes import shows_a_trace

_LEAKS = {
    "an SQL error": (
        r"\b(?:sqlite3|psycopg2?|asyncpg|pymysql|MySQLdb|sqlalchemy|django\.db)\.[\w.]{0,80}(?:Error|Violation)\b",
        r"\b(?:UNIQUE|NOT NULL|FOREIGN KEY|CHECK) constraint failed",
        r"\bviolates (?:unique|not-null|foreign key|check) constraint",
        r"\bSQLSTATE\b|\bSQLITE_[A-Z]{4,}|\bORA-\d{5}\b|\bSQLException\b|\[SQL: ",
        r"\bno such (?:table|column): \w|\b(?:relation|column) \\?\"[\w.]{1,130}\\?\" does not exist",
        r"\bnear \\?\"[^\"\n]{1,100}\": syntax error|\bDuplicate entry '[^\n]{0,200}' for key '",
        r"You have an error in your SQL syntax|\bsyntax error at or near \\?\"",
    ),
    # Not in a URL's path or a request line, not SCIM's /Users/ID, and not a placeholder such as /home/user/.
    "a home path": (
        r"(?:(?<![\w./}>~-])|(?<=file://))(?<!GET |PUT )(?<!POST )(?<!PATCH )(?<!DELETE )/(?:home|Users)/"
        r"(?!(?:user|username|you|me|name)/|\d|[\da-f]{8}-)[\w.-]{1,64}/[\w.]",
        r"(?<![\w./}>~-])/root/[\w.]",
        r"\b[A-Za-z]:\\{1,2}Users\\{1,2}[\w. -]{1,64}\\",
    ),
}
_PATTERNS = {description: re.compile("|".join(patterns)) for description, patterns in _LEAKS.items()}


def find_leak(text: str) -> str | None:
    """Return what `text` leaks, as words for a message, such as "a stack trace". None if it leaks nothing."""
    if shows_a_trace(text):
        return "a stack trace"
    for description, pattern in _PATTERNS.items():
        if pattern.search(text):
            return description
    return None
