title: The tool does not say what the entry says
why: >-
  `message` is the tool's whole message, with `{name}` for each part that varies. `contains` is text that the reply must
  hold. Letter case and punctuation count in both. On MCP the text must hold the message too, because that is what a
  model reads.
fix:
  - >-
    If the tool's words changed on purpose, copy them into the entry. Otherwise check that `before` fails for this
    reason.
  - >-
    If the words are not yours, quote a stable part with `contains`. If the message stands elsewhere in the reply, set
    the executor's `message_at`.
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
