title: The tool's message does not match the entry
why: >-
  `message` is the tool's whole message, with `{name}` for each part that varies. `contains` is text that the reply must
  contain. Letter case and punctuation matter in both. On MCP the reply's text must also contain the message, because
  the text is what a model reads.
fix:
  - >-
    If the tool's message changed on purpose, use the line that the diagnostic gives. Otherwise correct the tool, or
    check that `before` fails for this reason.
  - >-
    If you do not control the message, quote a stable part of it with `contains`. If the message is somewhere else in
    the reply, set the executor's `message_at`.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.wrong_code, refusal.contains_echo]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    message: "Only {left} in stock."
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
before:
  run: refusals verify
  expect:
    contains: the tool's message is not the entry's
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      message: "Only {left} left."
      before: {tool: order, args: {item: pen, count: 5}}
      after: {tool: order, args: {item: pen, count: 2}}
