title: A recording belongs to no entry
contains: this recording belongs to no entry
why: A recording has the same name as its entry. The entry of this recording was deleted or renamed.
fix: >-
  Run `refusals verify --record` with no ids. It deletes the recordings that belong to no entry. If a file cannot be
  read as a recording, the command keeps it, and you must delete it yourself.
landed: nothing
see: [refusal.recording_stale]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    code: out_of_stock
    why: We only sell what is in stock.
    fix: Order fewer.
    landed: nothing
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
setup:
  - refusals verify --record
  - mv catalog/refusals/out_of_stock.yml catalog/refusals/sold_out.yml
before: refusals check --strict
after:
  - refusals verify --record
  - refusals check --strict
