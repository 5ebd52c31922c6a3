title: No entry has this name
why: >-
  `verify`, `probe`, `guide` and `explain` find an entry by its id, name, code, alias or type URI. A name that matches
  nothing is an error. Otherwise a typo would look like a successful run that had nothing to do.
fix: >-
  Use the name that the diagnostic suggests. `refusals guide` lists your entries, and `refusals explain` lists the
  diagnostics of refusals itself. Both commands can search, with `--ask`.
landed: nothing
does_not_mean: That the tool never returns this code. The catalog may just have no entry for it.
see: [refusal.dangling_link]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
before:
  run: refusals verify outofstock
  expect:
    contains: out_of_stock
after: refusals verify out_of_stock
