title: An environment variable has no value
contains: has no value
why: >-
  `${env.NAME}` is read when its executor or step runs, so `refusals check` passes without it. Only a variable in
  `base_url` is needed as soon as the catalog is loaded.
fix:
  - Set the variable. In CI, pass the secret to the step that runs `refusals verify` or builds the site.
  - "Give a default: `${env.NAME:-value}`."
landed: The call that needs the variable was not sent. Earlier ones were.
see: [refusal.unknown_variable]
executor: shop
files:
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
  catalog/catalog.yml: |
    executors:
      shop:
        uses: python
        target: shop
        code_at: json.code
        env: {SHOP_REGION: "${env.SHOP_REGION}"}
before: refusals verify
after:
  files:
    catalog/catalog.yml: |
      executors:
        shop:
          uses: python
          target: shop
          code_at: json.code
          env: {SHOP_REGION: "${env.SHOP_REGION:-test}"}
