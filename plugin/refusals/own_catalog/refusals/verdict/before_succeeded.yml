title: The wrong call was not refused
contains: is not refused
why: >-
  `before` proves that the refusal exists. If the tool accepts it, then either the call does not break the rule, or the
  tool no longer has this rule.
fix:
  - Change `before`, or add the `setup` that makes it wrong. If the rule no longer exists, mark the entry as `retired`.
  - "If the tool reports errors inside a successful reply, such as a 200 with `ok: false`, set `refused_if`."
landed: "`before` was sent and accepted, so it had its full effect on the tool under test."
see: [refusal.wrong_code]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 3}}
    after: {tool: order, args: {item: pen, count: 2}}
before: refusals verify
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}}
