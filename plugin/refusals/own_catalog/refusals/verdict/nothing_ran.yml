title: No example was run
contains: no example was run
why: >-
  A run that proves nothing must not look like a run that passed. `refusals verify` fails if there were examples to
  select, but all of them were skipped or excluded by `--executor`. `refusals probe` fails if no example has a `tool` or
  `request` step that it can change, or if each one needs `disposable: true` on its executor. A site's build only warns.
  So does `verify` if there is no example at all.
fix:
  - Remove a `skip`, or choose other entries or another executor.
  - "To build a site from recordings alone, set the plugin's `verify: false`."
landed: nothing
does_not_mean: That an example failed. None was run.
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    skip: Not tried yet.
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
before: refusals verify
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}}
