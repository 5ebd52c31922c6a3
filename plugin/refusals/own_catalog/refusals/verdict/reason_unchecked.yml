title: Nothing shows why the call was refused
contains: nothing shows that it is for this reason
why: >-
  Any mistake gets a call refused, a typo too. To prove this refusal, at least one of the code, `message` and `contains`
  must be checked. The code is checked only if the executor says where codes are. A `status` is not enough, because many
  refusals share one.
fix:
  - Give the executor `code_at` or `code_regex`, which serves every entry.
  - Give this entry a `message` or `contains`.
landed: The example's calls were sent to the tool, up to the one that failed.
does_not_mean: "That the entry is wrong: it may be right, and the example does not show it."
see: [refusal.wrong_code, refusal.wrong_words]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
  catalog/catalog.yml: |
    executors:
      shop: {uses: python, target: shop}
before: refusals verify
after:
  files:
    catalog/catalog.yml: |
      executors:
        shop: {uses: python, target: shop, code_at: json.code}
