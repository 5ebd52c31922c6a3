"""What a tool works with: the books, and who is asking."""

import sqlite3
from collections.abc import Mapping
from datetime import date
from typing import Any

from .words import refuse

Row = dict[str, Any]


class Desk:
    """One call's view of the books. Its changes land at `commit`; a refusal undoes those made since."""

    def __init__(self, db: sqlite3.Connection, tool: str, role: str, conversation: str) -> None:
        self.db, self.tool, self.role, self.conversation = db, tool, role, conversation
        self._committed = db.total_changes

    @property
    def today(self) -> date:
        return date.fromisoformat(self.column("SELECT business_date FROM books")[0])

    def rows(self, sql: str, *values: object) -> list[Row]:
        return [dict(row) for row in self.db.execute(sql, values)]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, values)]

    def write(self, sql: str, *values: object) -> int | None:
        """Returns the id of an inserted row."""
        return self.db.execute(sql, values).lastrowid

    def find(self, table: str, **key: object) -> Row:
        """The row with this key. The last keyword is the id, and any others say where to look for it."""
        *scope, (column, wanted) = key.items()
        within = "".join(f" AND {name} = ?" for name, _ in scope)
        rows = self.rows(f"SELECT * FROM {table} WHERE true{within} ORDER BY rowid", *(value for _, value in scope))
        for row in rows:
            if row[column] == wanted:
                return row
        raise refuse(
            "record_unknown", noun=column, wanted=wanted, known=list(dict.fromkeys(row[column] for row in rows))
        )

    def require_state(self, row: Mapping[str, Any], noun: str, state: str) -> None:
        if row["state"] != state:
            raise refuse("already_done", noun=noun, name=row[noun], state=row["state"])

    def commit(self) -> None:
        """Makes the changes so far permanent, and enters them in the journal."""
        if changed := self.db.total_changes - self._committed:
            self.write("INSERT INTO journal VALUES (NULL, ?, ?, ?)", self.tool, self.role, changed)
        self.db.commit()
        self._committed = self.db.total_changes
