"""Which release of Backoffice is running."""

from .. import __version__
from ..desk import Desk, Row
from ..registry import tool


@tool("GET /version", "editor", "clerk", "support")
def read_version(desk: Desk) -> Row:
    """Gives the version of Backoffice."""
    return {"version": __version__}
