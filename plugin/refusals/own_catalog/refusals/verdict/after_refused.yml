title: The right call is refused too
why: >-
  Readers copy `after`, so every step of it must succeed. So must a topic's `calls`. `after` runs in the same sandbox as
  `before`, in the state that `setup` and `before` left.
fix:
  - Correct the call, or make `after` a list that starts with the steps it needs.
  - "If no call can succeed, set `retry: never` and remove `after`."
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.expect_failed]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 4}}
before:
  run: refusals verify
  expect:
    contains: a step of `after` is refused
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}}
