title: This refund has become a fraud review
kind: reclassify
status: 409
message: Refunds to customer {customer} are held for fraud review {review}.
why: A third refund in 30 days is a pattern that the risk team must see before more money leaves.
procedure:
  - Call `read_review` for {review}.
  - Call `escalate_review` with the facts, unless it is escalated already.
  - Tell the customer that the refund is being checked. Do not mention fraud.
landed: Review {review} is on file. No money moved.
retry: never
does_not_mean: The customer has done wrong, or a smaller refund would pass.
fields:
  review: The review's id.
  recent_refunds: The customer's refunds in the last 30 days.
unlocks: [read_review, escalate_review]
locks: [issue_refund]
see: [topic.special_cases#a-different-task]
tags: [refunds, policy]
examples:
  - title: A customer's third refund this month
    executor: [python, mcp]
    setup:
      tool: issue_refund
      args: {sale: S-901, amount_usd: 90}
      repeat: 2
      expect: {json: {sale: S-901, amount_usd: 90}}
      note: "The ordinary case: the first two refunds in 30 days go straight through."
    before:
      tool: issue_refund
      args: {sale: S-903, amount_usd: 360}
      expect: {json: {review: FR-1}}
    readback:
      tool: read_review
      args: {review: FR-1}
      expect:
        json: {state: open, held_sale: S-903}
        that: length(json.recent_refunds) == `2`
      note: The review is open, and there are still only two refunds.
    after:
      tool: escalate_review
      args: {review: FR-1, summary: "Two refunds of 90 USD today on S-901, then a request for 360 USD on S-903."}
      expect: {json: {state: escalated}}
