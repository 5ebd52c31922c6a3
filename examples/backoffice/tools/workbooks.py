"""Workbooks, whose tabs each hold one table."""

import json
import re
from string import ascii_uppercase
from typing import Any

from ..desk import Desk, Row
from ..registry import Text, bad_argument, tool
from ..words import refuse

Value = str | int | float | None


def cells_of(desk: Desk, workbook: str, tab: str) -> list[list[Any]]:
    desk.find("workbook", workbook=workbook)
    cells: list[list[Any]] = json.loads(desk.find("tab", workbook=workbook, tab=tab)["cells"])
    return cells


def _store(desk: Desk, workbook: str, tab: str, cells: list[list[Any]]) -> None:
    desk.write("UPDATE tab SET cells = ? WHERE workbook = ? AND tab = ?", json.dumps(cells), workbook, tab)


def _tabs(desk: Desk, workbook: str) -> list[str]:
    desk.find("workbook", workbook=workbook)
    return desk.column("SELECT tab FROM tab WHERE workbook = ? ORDER BY rowid", workbook)


@tool("GET /workbooks/{workbook}/tabs/{tab}", "editor")
def read_tab(desk: Desk, workbook: str, tab: str) -> Row:
    """Reads a tab's table. Row 1 names the columns."""
    return {"tab": tab, "cells": cells_of(desk, workbook, tab)}


@tool("PUT /workbooks/{workbook}/tabs/{tab}/cells/{cell}", "editor")
def set_cell(desk: Desk, workbook: str, tab: str, cell: str, value: Value) -> Row:
    """Sets one existing cell, such as B2."""
    cells = cells_of(desk, workbook, tab)
    if not (address := re.fullmatch(r"([A-Z])([1-9][0-9]{0,6})", cell)):
        raise bad_argument("cell", "a column letter and a row number, such as B2")
    column, row = ascii_uppercase.index(address[1]), int(address[2]) - 1
    rows, columns = len(cells), len(cells[0])
    if row >= rows or column >= columns:
        last_cell = f"{ascii_uppercase[columns - 1]}{rows}"
        raise refuse("cell_none", tab=tab, cell=cell, rows=rows, columns=columns, last_cell=last_cell)
    cells[row][column] = value
    _store(desk, workbook, tab, cells)
    return {"cell": cell, "row": cells[row]}


@tool("POST /workbooks/{workbook}/tabs/{tab}/rows", "editor")
def append_row(desk: Desk, workbook: str, tab: str, values: list[Value]) -> Row:
    """Adds a row below the last. Cells that `values` does not reach stay empty."""
    cells = cells_of(desk, workbook, tab)
    if (spare := len(cells[0]) - len(values)) < 0:
        raise bad_argument("values", f"at most {len(cells[0])} values, one for each column")
    _store(desk, workbook, tab, [*cells, [*values, *[None] * spare]])
    return {"row": len(cells) + 1}


@tool("POST /workbooks/{workbook}/tabs", "editor")
def add_tab(desk: Desk, workbook: str, tab: Text, columns: list[Text]) -> Row:
    """Adds a tab with these column names."""
    if tab in _tabs(desk, workbook):
        raise bad_argument("tab", "a name that no tab of the workbook has")
    if not 1 <= len(columns) <= len(ascii_uppercase):
        raise bad_argument("columns", f"1 to {len(ascii_uppercase)} column names")
    desk.write("INSERT INTO tab VALUES (?, ?, ?)", workbook, tab, json.dumps([columns]))
    return {"tabs": _tabs(desk, workbook)}


@tool("DELETE /workbooks/{workbook}/tabs/{tab}", "editor")
def delete_tab(desk: Desk, workbook: str, tab: str) -> Row:
    """Deletes a tab and its table."""
    cells_of(desk, workbook, tab)
    if _tabs(desk, workbook) == [tab]:
        raise refuse("last_tab", workbook=workbook, tab=tab)
    desk.write("DELETE FROM tab WHERE workbook = ? AND tab = ?", workbook, tab)
    return {"tabs": _tabs(desk, workbook)}
