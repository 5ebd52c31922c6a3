title: The tool no longer answers as recorded
contains: no longer answers as recorded
why: >-
  The example still passes, but a reply differs from the one in `replies/`. Pages show the recording, so they would show
  a reply that the tool no longer gives.
fix:
  - If the change is intended, run `refusals verify --record`, and commit `replies/`.
  - If a value changes by itself, but not within two seconds, such as today's date, `save` or `redact` it.
landed: The examples were run, and the recording was left as it was.
see: [refusal.recording_stale, refusal.wrong_words]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
setup:
  - refusals verify --record
  - run: sed -i.bak s/Only/Just/ shop.py
    note: The tool's message is changed.
before: refusals verify --strict
after:
  - refusals verify --record --strict
  - refusals verify --strict
