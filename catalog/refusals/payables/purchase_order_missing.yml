title: The invoice has no purchase order
kind: finding
status: 409
message: 'Invoice {invoice} is for {amount_usd} USD and has no purchase order. Policy {policy} says: "{policy_text}"'
why: Someone may have committed money without approval. A person has to look into that.
fix: Tell the role in `tell` with `report_invoice`, and tell your user that the invoice is unpaid.
landed: nothing
retry: never
does_not_mean:
  - Your call was wrong.
  - You should raise an order now, or split the invoice.
fields:
  policy: The policy's number.
  policy_text: Its wording, in full.
  tell: The role that owns the policy and decides what happens.
see: [topic.payables#purchase-orders]
tags: [payables, policy]
examples:
  - title: A consultant's invoice that nobody ordered
    before:
      tool: pay_invoice
      args: {invoice: INV-2042}
      save: {owner: json.tell}
    after:
      tool: report_invoice
      args: {invoice: INV-2042, recipient: "${owner}", text: Lanternfish Consulting billed 4800 USD with no order.}
      expect: {json: {recipient: purchasing lead, invoice: INV-2042}}
      note: Reporting it completes the task. The invoice stays unpaid.
