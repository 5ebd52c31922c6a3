title: The fix calls a tool that the refusal locks
contains: which this refusal locks
why: >-
  `locks` tells an agent which tools not to use after this refusal. An `after` that calls one of them teaches the
  opposite.
fix: Use a tool that the refusal does not lock, or remove this tool from `locks`.
landed: The calls were sent, and the locked one was accepted.
see: [refusal.guard_dropped]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    locks: [order_all]
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order_all, args: {counts: {pen: 2}}}
before: refusals verify
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      locks: [order_all]
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}}
