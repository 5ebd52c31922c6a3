title: The call is refused for another reason
why: >-
  The codes in the reply must be exactly the entry's `code`, plus any `other_codes`. Otherwise a `before` that is
  refused for some other mistake would always pass, and prove nothing. If `code` is not set, the code is the file's
  name. An explicit `type` must likewise be the type URI in the reply, if the reply has one.
fix:
  - >-
    Make `before` break this rule and no other, or correct `code`. If two codes always come together, list the second in
    `other_codes`.
  - >-
    If no code was found, check the executor's `code_at` or `code_regex`. For a refusal that has no code, set
    `code: null`.
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.reason_unchecked, refusal.wrong_words]
examples:
  - title: The wrong call has a second mistake
    executor: shop
    files:
      catalog/refusals/out_of_stock.yml: |
        title: Not enough in stock
        before: {tool: order, args: {item: pens, count: 5}}
        after: {tool: order, args: {item: pen, count: 2}}
    before:
      run: refusals verify
      expect:
        contains: unknown_item
    after:
      files:
        catalog/refusals/out_of_stock.yml: |
          title: Not enough in stock
          before: {tool: order, args: {item: pen, count: 5}}
          after: {tool: order, args: {item: pen, count: 2}}
  - title: The file's name is not the code
    executor: shop
    files:
      catalog/refusals/sold_out.yml: |
        title: Not enough in stock
        before: {tool: order, args: {item: pen, count: 5}}
        after: {tool: order, args: {item: pen, count: 2}}
    before:
      run: refusals verify
      expect:
        contains: sold_out
    after:
      files:
        catalog/refusals/sold_out.yml: |
          title: Not enough in stock
          code: out_of_stock
          before: {tool: order, args: {item: pen, count: 5}}
          after: {tool: order, args: {item: pen, count: 2}}
