title: Nothing shows why the call was refused
contains: nothing shows that it is for this reason
why: >-
  A call can be refused for any mistake, including a typo. To prove this particular refusal, at least one of the code,
  `message` and `contains` must be checked. The code is checked only if the executor says where to find codes. A
  `status` is not enough, because many refusals have the same status. Only for a reply with no body is it the
  reason, and a bare 404 also needs a call that succeeds on the same route.
fix:
  - Give the executor `code_at` or `code_regex`, which applies to every entry.
  - Give this entry a `message` or `contains`.
landed: The example's calls were sent to the tool, up to the one that failed.
does_not_mean: That the entry is wrong. It may be right, but the example does not prove it.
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
