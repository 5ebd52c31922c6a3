"""The archive. A dataset that holds health data goes in only with consent, without names, and for a short time."""

import json
from collections.abc import Iterator

from ..desk import Desk, Row
from ..registry import Count, Text, bad_argument, tool
from ..words import refuse

HEALTH_WORDS = {"allergy", "diagnosis", "disability", "injury", "medication", "sick"}
PERSON_WORDS = {"address", "email", "employee", "name", "phone"}
HEALTH_YEARS, MOST_YEARS = 3, 30


@tool("GET /datasets/{dataset}")
def read_dataset(desk: Desk, dataset: str) -> Row:
    """Describes a dataset: its columns, its size and its state. It never returns the records."""
    row = desk.find("dataset", dataset=dataset)
    records = json.loads(row.pop("records"))
    return {**row, "columns": list(records[0]), "records": len(records)}


def _live(desk: Desk, dataset: str) -> Row:
    row = read_dataset(desk, dataset)
    desk.require_state(row, "dataset", "live")
    return row


def _columns_about(row: Row, words: set[str]) -> list[str]:
    return [column for column in row["columns"] if words & set(column.lower().split("_"))]


def _outstanding(row: Row, years: int) -> Iterator[str]:
    """The sections of the manual whose conditions are not yet met. The step that cannot be undone comes last."""
    if years > HEALTH_YEARS:
        yield "topic.archival#retention"
    if not row["consent"]:
        yield "topic.archival#consent"
    if _columns_about(row, PERSON_WORDS):
        yield "topic.archival#identifiers"


@tool("POST /datasets/{dataset}/archival")
def archive_dataset(desk: Desk, dataset: str, years: Count = 10) -> Row:
    """Moves a dataset to the archive, where it is read-only and is kept for `years`."""
    row = _live(desk, dataset)
    if years > MOST_YEARS:
        raise bad_argument("years", f"at most {MOST_YEARS}")
    if (health := _columns_about(row, HEALTH_WORDS)) and (sections := list(_outstanding(row, years))):
        identifying = _columns_about(row, PERSON_WORDS)
        raise refuse("health_data", dataset=dataset, health_columns=health, identifying=identifying, sections=sections)
    keep_until = f"{desk.today.year + years}-12-31"
    desk.write("UPDATE dataset SET state = 'archived', keep_until = ? WHERE dataset = ?", keep_until, dataset)
    return {"dataset": dataset, "state": "archived", "keep_until": keep_until}


@tool("PUT /datasets/{dataset}/consent")
def record_consent(desk: Desk, dataset: str, reference: Text) -> Row:
    """Records where the signed consent forms for a dataset are filed."""
    _live(desk, dataset)
    desk.write("UPDATE dataset SET consent = ? WHERE dataset = ?", reference, dataset)
    return {"dataset": dataset, "consent": reference}


@tool("POST /datasets/{dataset}/column-removals")
def drop_columns(desk: Desk, dataset: str, columns: list[str]) -> Row:
    """Removes columns from every record, for good."""
    present = _live(desk, dataset)["columns"]
    if not set(columns) < set(present):
        raise bad_argument("columns", f"some, but not all, of {', '.join(present)}")
    records = json.loads(desk.find("dataset", dataset=dataset)["records"])
    kept = [{name: value for name, value in record.items() if name not in columns} for record in records]
    desk.write("UPDATE dataset SET records = ? WHERE dataset = ?", json.dumps(kept), dataset)
    return {"dataset": dataset, "columns": list(kept[0])}
