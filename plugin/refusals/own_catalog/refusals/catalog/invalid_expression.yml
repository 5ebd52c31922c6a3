title: This expression cannot work as written
why: >-
  `save`, `that`, `code_at`, `message_at` and `refused_if` take a JMESPath expression, which is evaluated on the reply.
  The reply's members are `status`, `text`, `json`, `headers`, `stdout` and `stderr`. A valid expression that can only
  give null or false is also an error, because a check that uses it would never match.
fix: >-
  Start the path with a member of the reply. Put text in `'single quotes'`, numbers and `true` in backticks, and a
  negated path in parentheses: `!(json.ok)`.
landed: nothing
see: [refusal.nothing_saved]
examples:
  - title: A path that does not start with a member of the reply
    files:
      catalog/catalog.yml: |
        executors:
          shop: {uses: python, target: shop, code_at: code}
    before:
      run: refusals check
      expect:
        contains: which a reply does not have
    after:
      files:
        catalog/catalog.yml: |
          executors:
            shop: {uses: python, target: shop, code_at: json.code}
  - title: The literal false without backticks
    files:
      catalog/catalog.yml: |
        executors:
          shop:
            uses: python
            target: shop
            refused_if: json.ok == false
    before:
      run: refusals check
      expect:
        contains: reads false as the name of a member
    after:
      files:
        catalog/catalog.yml: |
          executors:
            shop:
              uses: python
              target: shop
              refused_if: json.ok == `false`
