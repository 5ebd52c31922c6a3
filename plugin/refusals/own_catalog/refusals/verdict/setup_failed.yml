title: A step that prepares or inspects the example is refused
why: >-
  Every `setup`, `reset` and `readback` step must succeed. If one does not, the example is not in the state that it
  describes, and `before` might be refused for a different reason.
fix: >-
  Correct the step, or add the steps that it depends on before it. Each example starts from a clean state, with nothing
  left by other examples. If the step is meant to be refused, state that status in its `expect`.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.call_broken]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    setup: {tool: order, args: {item: pens, count: 3}}
    before: {tool: order, args: {item: pen, count: 1}}
    retry: never
before:
  run: refusals verify
  expect:
    contains: a `setup` step is refused
after:
  files:
    catalog/refusals/out_of_stock.yml: |
      title: Not enough in stock
      setup: {tool: order, args: {item: pen, count: 3}}
      before: {tool: order, args: {item: pen, count: 1}}
      retry: never
