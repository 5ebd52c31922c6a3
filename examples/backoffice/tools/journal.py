"""The record of every change, by which a caller can see what landed."""

from ..desk import Desk, Row
from ..registry import tool


@tool("GET /journal", "editor", "clerk", "support")
def read_journal(desk: Desk) -> Row:
    """Lists the last twenty changes to the books, newest first."""
    return {"changes": desk.rows("SELECT * FROM journal ORDER BY entry DESC LIMIT 20")}
