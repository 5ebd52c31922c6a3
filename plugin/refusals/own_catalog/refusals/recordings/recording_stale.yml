title: The recording is out of date
why: >-
  A recording contains a digest (a hash) of the example, of the entry's claims and of the executor's settings. When one
  of those changes, the recording no longer proves the example, and pages stop showing it. A recording is also stale
  if it cannot be read, if its replies contradict the entry, or if the example failed in the last `--record` run.
fix: Run `refusals verify --record`, and commit `replies/`.
landed: nothing
does_not_mean: That the example fails now. It was not run for this check.
see: [refusal.recording_differs, refusal.recording_orphaned]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    why: We only sell what is in stock.
    fix: Order fewer.
    landed: nothing
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
setup:
  - refusals verify --record
  - files:
      catalog/refusals/out_of_stock.yml: |
        title: Not enough in stock
        why: We only sell what is in stock.
        fix: Order fewer.
        landed: nothing
        before: {tool: order, args: {item: pen, count: 9}}
        after: {tool: order, args: {item: pen, count: 2}}
    note: The example is edited.
before:
  run: refusals check --strict
  expect:
    contains: has changed since this was recorded
after:
  - refusals verify --record
  - refusals check --strict
