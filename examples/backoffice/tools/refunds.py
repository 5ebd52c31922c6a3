"""Refunds. A customer's third in 30 days opens a fraud review, which holds all their refunds."""

from datetime import timedelta

from ..desk import Desk, Row
from ..registry import Count, Text, bad_argument, tool
from ..words import refuse

WINDOW = timedelta(days=30)
UNREVIEWED_REFUNDS = 2


def _recent(desk: Desk, customer: str) -> list[Row]:
    return desk.rows(
        "SELECT sale, day, refund.amount_usd FROM refund JOIN sale USING (sale) WHERE customer = ? AND day > ?",
        customer,
        (desk.today - WINDOW).isoformat(),
    )


@tool("POST /sales/{sale}/refunds", "support")
def issue_refund(desk: Desk, sale: str, amount_usd: Count) -> Row:
    """Refunds part or all of a sale."""
    row = desk.find("sale", sale=sale)
    left = row["amount_usd"] - sum(desk.column("SELECT amount_usd FROM refund WHERE sale = ?", sale))
    if not left:
        raise refuse("already_done", noun="sale", name=sale, state="refunded")
    if amount_usd > left:
        raise bad_argument("amount_usd", f"at most {left}, which is what is left of the sale")
    customer = row["customer"]
    recent = _recent(desk, customer)
    reviews = desk.column("SELECT review FROM review WHERE customer = ?", customer)
    if not reviews and len(recent) >= UNREVIEWED_REFUNDS:
        reviews = [f"FR-{len(desk.column('SELECT review FROM review')) + 1}"]
        desk.write("INSERT INTO review VALUES (?, ?, ?, ?, 'open', NULL)", reviews[0], customer, sale, amount_usd)
        desk.commit()
    if reviews:
        raise refuse("fraud_review", customer=customer, review=reviews[0], recent_refunds=recent)
    refund = desk.write("INSERT INTO refund VALUES (NULL, ?, ?, ?)", sale, desk.today.isoformat(), amount_usd)
    return {"refund": refund, "sale": sale, "amount_usd": amount_usd}


@tool("GET /reviews/{review}", "support")
def read_review(desk: Desk, review: str) -> Row:
    """Reads a fraud review: the refund that is held, and those that led to it."""
    row = desk.find("review", review=review)
    return {**row, "recent_refunds": _recent(desk, row["customer"])}


@tool("POST /reviews/{review}/escalation", "support")
def escalate_review(desk: Desk, review: str, summary: Text) -> Row:
    """Hands an open review to the risk team, who decide it."""
    desk.require_state(desk.find("review", review=review), "review", "open")
    desk.write("UPDATE review SET state = 'escalated', summary = ? WHERE review = ?", summary, review)
    return {"review": review, "state": "escalated"}
