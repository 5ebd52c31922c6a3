"""Charts over a tab. A spec is checked whole, since a key that is ignored draws the wrong chart without a word."""

import json
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from ..desk import Desk, Row
from ..registry import bad_argument, tool
from ..words import refuse
from .workbooks import cells_of

CHART_KEYS = ("mark", "title", "labels", "series", "stack")
SERIES_KEYS = ("column", "name", "color")

# What other chart libraries call a thing, and how it is said here. `...` stands for the caller's own value.
IDIOMS: dict[str, Row] = {
    "type": {"mark": ...},
    "kind": {"mark": ...},
    "stacked": {"stack": "total"},
    "normalize": {"stack": "percent"},
    "x": {"labels": ...},
    "xAxis": {"labels": ...},
    "field": {"column": ...},
    "label": {"name": ...},
    "backgroundColor": {"color": ...},
}


@tool("POST /workbooks/{workbook}/tabs/{tab}/charts", "editor")
def add_chart(desk: Desk, workbook: str, tab: str, spec: Row) -> Row:
    """Draws a chart from a tab's columns. guide(["topic.charts"]) has the keys of `spec`."""
    header, *rows = cells_of(desk, workbook, tab)
    _check_keys(spec)
    series = spec.get("series")
    if not isinstance(series, list) or not series or not all(isinstance(one, dict) for one in series):
        raise bad_argument("/spec/series", "a list of one or more objects")
    for index, one in enumerate(series):
        _check_choice(one.get("column"), header, f"/spec/series/{index}/column")
    _check_choice(spec.get("mark"), ("bar", "line", "area"), "/spec/mark")
    _check_choice(spec.get("labels"), header, "/spec/labels")
    _check_choice(stack := spec.get("stack", "none"), ("none", "total", "percent"), "/spec/stack")
    columns = {name: [row[index] for row in rows] for index, name in enumerate(header)}
    chart = desk.write("INSERT INTO chart VALUES (NULL, ?, ?)", workbook, json.dumps({"tab": tab, **spec}))
    plotted = {str(one.get("name", one["column"])): columns[one["column"]] for one in series}
    return {"chart": chart, "stack": stack, "labels": columns[spec["labels"]], "series": plotted}


def _check_keys(spec: Row) -> None:
    """Names every unknown key at once, so that one more call is enough."""
    unknown = list(_unknown_keys(spec, CHART_KEYS, "/spec"))
    series = spec.get("series")
    if isinstance(series, list):
        for index, one in enumerate(series):
            if isinstance(one, dict):
                unknown += _unknown_keys(one, SERIES_KEYS, f"/spec/series/{index}")
    if unknown:
        pointers = [key["pointer"] for key in unknown]
        raise refuse("chart_key_unknown", pointers=pointers, **unknown[0], others=unknown[1:])


def _unknown_keys(given: Row, legal: Sequence[str], pointer: str) -> Iterator[Row]:
    for key, value in given.items():
        if key not in legal:
            step = key.replace("~", "~0").replace("/", "~1")
            yield {"pointer": f"{pointer}/{step}", "legal_keys": legal, "instead": _idiom(key, value, legal)}


def _idiom(key: str, value: Any, legal: Sequence[str]) -> Row | None:
    idiom = IDIOMS.get(key, {})
    if "stack" in idiom and value is False:
        idiom = {"stack": "none"}
    if not idiom or not idiom.keys() <= set(legal):
        idiom = dict.fromkeys(get_close_matches(key, legal, 1, 0.75), ...)
    return {name: value if said is ... else said for name, said in idiom.items()} or None


def _check_choice(value: Any, choices: Sequence[Any], pointer: str) -> None:
    if value not in choices:
        raise bad_argument(pointer, f"one of {', '.join(map(str, choices))}")
