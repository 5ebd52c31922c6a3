title: The reply lacks a field that the entry lists
contains: the reply does not carry the field
why: >-
  `fields` tells a caller which data it can read from the refusal. If the reply has JSON, each name must be a member of
  that JSON, at any depth.
fix: Use the name that the reply has, make the tool send the field, or remove it from `fields`.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.field_name]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    fields: {remaining: How many can be ordered.}
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
before: refusals verify
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      fields: {left: How many can be ordered.}
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}}
