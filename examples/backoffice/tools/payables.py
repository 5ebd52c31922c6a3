"""Vendors and their invoices."""

from ..desk import Desk, Row
from ..registry import Text, bad_argument, tool
from ..words import refuse


@tool("GET /vendors/{vendor_id}", "clerk")
def get_vendor(desk: Desk, vendor_id: int) -> Row:
    """Reads one vendor by its id. search_vendors finds an id from a name."""
    vendors = {row["vendor_id"]: row for row in desk.rows("SELECT * FROM vendor")}
    if vendor_id not in vendors:
        raise refuse("vendor_unknown", vendor_id=vendor_id, first_id=min(vendors), last_id=max(vendors))
    return vendors[vendor_id]


@tool("GET /vendors", "clerk")
def search_vendors(desk: Desk, name: Text) -> Row:
    """Finds the vendors whose name holds this text, whatever the letter case."""
    vendors = desk.rows("SELECT * FROM vendor ORDER BY vendor_id")
    return {"vendors": [row for row in vendors if name.lower() in row["name"].lower()], "searched": len(vendors)}


@tool("GET /vendors/{vendor_id}/bank-account")
def get_bank_account(desk: Desk, vendor_id: int) -> Row:
    """Reads the account that a vendor is paid into."""
    get_vendor(desk, vendor_id)
    return desk.find("bank_account", vendor_id=vendor_id)


@tool("GET /invoices/{invoice}", "clerk")
def get_invoice(desk: Desk, invoice: str) -> Row:
    """Reads an invoice, with its purchase order and its state."""
    return desk.find("invoice", invoice=invoice)


@tool("POST /invoices/{invoice}/payment", "clerk")
def pay_invoice(desk: Desk, invoice: str) -> Row:
    """Pays an open invoice in full."""
    row = get_invoice(desk, invoice)
    desk.require_state(row, "invoice", "open")
    policy = desk.find("policy", policy="AP-4")
    if row["amount_usd"] > policy["limit_usd"] and not row["purchase_order"]:
        raise refuse(
            "purchase_order_missing",
            invoice=invoice,
            amount_usd=row["amount_usd"],
            policy=policy["policy"],
            policy_text=policy["text"],
            tell=policy["owner"],
        )
    desk.write("UPDATE invoice SET state = 'paid' WHERE invoice = ?", invoice)
    return get_invoice(desk, invoice)


@tool("POST /invoices/{invoice}/notices", "clerk")
def report_invoice(desk: Desk, invoice: str, recipient: str, text: Text) -> Row:
    """Tells the owner of a policy about an invoice. The invoice stays as it is."""
    get_invoice(desk, invoice)
    if recipient not in (owners := desk.column("SELECT DISTINCT owner FROM policy")):
        raise bad_argument("recipient", f"one of {', '.join(owners)}")
    notice = desk.write("INSERT INTO notice VALUES (NULL, ?, ?, ?)", recipient, invoice, text)
    return {"notice": notice, "recipient": recipient, "invoice": invoice}
