title: An expectation is not met
contains: does not hold
why: >-
  A step's `expect` is checked against its reply, and the executor's `every_refusal` is checked against the reply to
  each `before`. In `json`, an object may have more members than you list, but a list must match in length and order.
fix: Compare what was expected with the reply, and correct the call, the tool or the expectation.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.invalid_expression]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}, expect: {json: {left: 2}}}
before: refusals verify
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}, expect: {json: {left: 1}}}
