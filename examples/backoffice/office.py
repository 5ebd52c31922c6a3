"""The tool set as a Python object. The MCP and HTTP servers are thin layers over it."""

import os
import sqlite3
import threading
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from . import store
from .desk import Desk
from .registry import ROLES
from .tools import TOOLS
from .words import catalog, refuse


class Backoffice:
    """Each tool is a method. The settings default to BACKOFFICE_DB, BACKOFFICE_ROLE and BACKOFFICE_CONVERSATION."""

    def __init__(self, db: str | None = None, role: str | None = None, conversation: str | None = None) -> None:
        self._role = role or os.environ.get("BACKOFFICE_ROLE", "manager")
        if self._role not in ROLES:
            raise ValueError(f"the role must be one of {', '.join(ROLES)}, not {self._role!r}")
        self._conversation = conversation or os.environ.get("BACKOFFICE_CONVERSATION", "month-end")
        self._db = store.connect(db or os.environ.get("BACKOFFICE_DB", ":memory:"))
        self._lock = threading.Lock()
        for name in TOOLS:
            setattr(self, name, self._method(name))

    def guide(self, ids: list[str] | None = None, ask: str | None = None) -> str:
        """Reads the catalog's entries. The servers get theirs from `catalog.install`."""
        return catalog.guide(ids or [], ask=ask)

    def _method(self, name: str) -> Callable[..., Any]:
        @wraps(TOOLS[name].function)
        def method(**arguments: Any) -> Any:
            return call(self, name, arguments)

        method.__signature__ = TOOLS[name].signature  # type: ignore[attr-defined]
        return method


def permitted(office: Backoffice) -> list[str]:
    """The names of the tools that its role may call."""
    return [name for name, tool in TOOLS.items() if office._role in tool.roles]


def admit(office: Backoffice, name: str, arguments: Mapping[str, Any], from_url: bool = False) -> dict[str, Any]:
    """Checks the role and the arguments, and returns the arguments as the tool takes them."""
    tool = TOOLS[name]
    if office._role not in tool.roles:
        raise refuse("role_forbidden", role=office._role, tool=name, allowed_roles=tool.roles)
    return tool.checked(arguments, from_url)


def call(office: Backoffice, name: str, arguments: Mapping[str, Any], from_url: bool = False) -> Any:
    """Runs one tool in one transaction."""
    checked = admit(office, name, arguments, from_url)
    with office._lock:
        desk = Desk(office._db, name, office._role, office._conversation)
        try:
            if not TOOLS[name].route.startswith("GET "):
                # A guard that is read and then written must not have another process's write in between.
                office._db.execute("BEGIN IMMEDIATE")
            result = TOOLS[name].function(desk, **checked)
            desk.commit()
            return result
        except sqlite3.OperationalError as fault:
            if fault.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise refuse("books_busy") from None
        finally:
            office._db.rollback()
