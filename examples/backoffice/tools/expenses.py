"""Expense reports. Meals at home are repaid by receipt, and meals abroad at a daily rate."""

from datetime import date

from ..desk import Desk, Row
from ..registry import bad_argument, tool
from ..words import refuse


@tool("GET /reports/{report}", "clerk")
def read_report(desk: Desk, report: str) -> Row:
    """Reads an expense report and its lines."""
    row = desk.find("report", report=report)
    lines = desk.rows("SELECT line, day, category, country, amount_usd FROM expense WHERE report = ?", report)
    return {**row, "lines": lines, "total_usd": sum(line["amount_usd"] for line in lines)}


def _draft(desk: Desk, report: str) -> Row:
    row = read_report(desk, report)
    desk.require_state(row, "report", "draft")
    return row


def _rate(desk: Desk, country: str) -> int:
    rate: int = desk.find("per_diem", country=country)["rate_usd"]
    return rate


@tool("POST /reports/{report}/submission", "clerk")
def submit_report(desk: Desk, report: str) -> Row:
    """Submits a draft report for repayment."""
    row = _draft(desk, report)
    home = desk.column("SELECT home_country FROM books")[0]
    if abroad := [line for line in row["lines"] if line["category"] == "meal" and line["country"] != home]:
        country = abroad[0]["country"]
        meals = [line for line in abroad if line["country"] == country]
        days, rate = sorted({line["day"] for line in meals}), _rate(desk, country)
        raise refuse(
            "per_diem_required",
            report=report,
            country=country,
            meal_lines=[line["line"] for line in meals],
            days=days,
            rate_usd=rate,
            per_diem_usd=rate * len(days),
        )
    desk.write("UPDATE report SET state = 'submitted' WHERE report = ?", report)
    return {"report": report, "state": "submitted", "total_usd": row["total_usd"]}


@tool("POST /reports/{report}/removals", "clerk")
def remove_lines(desk: Desk, report: str, lines: list[int]) -> Row:
    """Removes lines from a draft report."""
    _draft(desk, report)
    for line in dict.fromkeys(lines):
        desk.find("expense", report=report, line=line)
        desk.write("DELETE FROM expense WHERE report = ? AND line = ?", report, line)
    return {"report": report, "total_usd": read_report(desk, report)["total_usd"]}


@tool("POST /reports/{report}/per-diems", "clerk")
def claim_per_diem(desk: Desk, report: str, country: str, days: list[date]) -> Row:
    """Adds the country's daily rate to a draft report, once for each day."""
    lines, rate = _draft(desk, report)["lines"], _rate(desk, country)
    claimed = {line["day"] for line in lines if line["category"] == "per diem"}
    last = max((line["line"] for line in lines), default=0)
    if not days or max(days) > desk.today:
        raise bad_argument("days", f"one or more days up to {desk.today}")
    for line, day in enumerate(sorted({day.isoformat() for day in days}), last + 1):
        if day in claimed:
            raise refuse("already_done", noun="per diem for", name=day, state="claimed")
        desk.write("INSERT INTO expense VALUES (?, ?, ?, 'per diem', ?, ?)", report, line, day, country, rate)
    return {"report": report, "total_usd": read_report(desk, report)["total_usd"]}
