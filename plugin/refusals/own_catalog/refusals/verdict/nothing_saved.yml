title: There is nothing in the reply to save
contains: finds nothing to save
why: >-
  If an expression gives null or an empty list, it did not find its value. If the example continued, a later step would
  be sent without that value, and might be refused for the wrong reason.
fix: Compare the expression with the reply in the diagnostic. The body is under `json`, and header names are lower case.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.invalid_expression, refusal.unknown_variable]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}, save: {most: json.remaining}}
    after: {tool: order, args: {item: pen, count: "${most}"}}
before: refusals verify
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      before: {tool: order, args: {item: pen, count: 5}, save: {most: json.left}}
      after: {tool: order, args: {item: pen, count: "${most}"}}
