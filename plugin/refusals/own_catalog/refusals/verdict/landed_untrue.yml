title: The readback does not confirm what landed
why: >-
  A caller uses `landed` to decide whether it is safe to send the call again. For `landed: nothing`, `readback` must
  give the same reply before and after the refused call. A `landed` member of the refusal itself must agree. For any
  other sentence, `readback` needs an `expect` that shows what was applied.
fix:
  - >-
    Say in `landed` what was applied, and give `readback` an `expect`. Or make the tool undo its changes when it
    refuses.
  - If only a time or a request id differs, use a `readback` call whose reply does not contain it.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.landed_unstated]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    landed: nothing
    before: {tool: order_all, args: {counts: {ink: 1, pen: 5}}}
    readback: {tool: list_stock}
    after: {tool: order_all, args: {counts: {pen: 2}}}
before:
  run: refusals verify
  expect:
    contains: the refused call changed what `readback` answers
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      landed: The items before this one were ordered.
      before: {tool: order_all, args: {counts: {ink: 1, pen: 5}}}
      readback: {tool: list_stock, expect: {json: {ink: 8, pen: 3}}}
      after: {tool: order_all, args: {counts: {pen: 2}}}
