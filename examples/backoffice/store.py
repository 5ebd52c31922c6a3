"""The SQLite database, and the sample books that a new one starts with."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent


def connect(path: str) -> sqlite3.Connection:
    """Opens the books. A new or empty database gets the sample ones."""
    db = sqlite3.connect(path, timeout=1, check_same_thread=False)
    db.row_factory = sqlite3.Row
    if not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
        restore_sample(db)
    return db


def restore_sample(db: sqlite3.Connection) -> None:
    """Replaces all that `db` holds, in one step, so that a running server may keep it open."""
    with closing(sqlite3.connect(":memory:")) as sample:
        sample.executescript((HERE / "schema.sql").read_text("utf-8"))
        sample.executescript((HERE / "sample.sql").read_text("utf-8"))
        # The Node server reads the same file.
        vendors = json.loads((HERE / "vendors.json").read_text("utf-8"))
        sample.executemany("INSERT INTO vendor VALUES (:vendor_id, :name, :terms)", vendors)
        sample.commit()
        sample.backup(db)
