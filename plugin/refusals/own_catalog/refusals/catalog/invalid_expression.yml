title: This expression cannot do what it says
why: >-
  `save`, `that`, `code_at`, `message_at` and `refused_if` take JMESPath over the reply, whose members are `status`,
  `text`, `json`, `headers`, `stdout` and `stderr`. A valid expression that can only give null or false is refused too,
  because a check made of it would never fire.
fix: >-
  Start from a member of the reply. Put text in `'single quotes'`, numbers and `true` in backticks, and a negated path
  in parentheses: `!(json.ok)`.
landed: nothing
see: [refusal.nothing_saved]
examples:
  - title: A path that does not start at the reply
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
  - title: A bare false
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
