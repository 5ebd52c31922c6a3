title: The fix works by removing a guard
contains: without its guard
why: >-
  The executor's `guards` are the arguments, headers and flags that protect a caller, such as `If-Match`. Leaving one
  out avoids the refusal, but an agent that copies that fix learns to overwrite other people's work. Null, an empty
  value and `*` count as leaving it out.
fix: Send the guard again, with its current value. `save` that value from the refusal, or from a call that reads it.
landed: Both calls were sent, and the one without the guard was accepted.
see: [refusal.locked_tool]
executor: shop
files:
  catalog/catalog.yml: |
    executors:
      shop: {uses: python, target: shop, code_at: json.code, guards: [if_price]}
  catalog/refusals/price_changed.yml: |
    title: The price has changed
    before: {tool: order, args: {item: pen, count: 1, if_price: 1}}
    after: {tool: order, args: {item: pen, count: 1}}
before: refusals verify
after:
  files:
    catalog/refusals/price_changed.yml: |
      title: The price has changed
      before: {tool: order, args: {item: pen, count: 1, if_price: 1}}
      after: {tool: order, args: {item: pen, count: 1, if_price: 2}}
