title: The executors give different messages
contains: the executors give different messages
why: >-
  An example with several executors claims that a caller gets the same message on each of them, and the same
  `landed` and `fix` where the replies have those. Only values that change on every run may differ.
fix:
  - Make the implementations return the same message. The best way is to take the message from the catalog.
  - If a part differs from run to run, such as a random name, `save` or `redact` it.
landed: The whole example was run on each executor, and no recording of it was written.
does_not_mean: That the example fails on one of the executors. It passed on each one separately.
see: [refusal.wrong_words]
executor: shop
files:
  catalog/catalog.yml: |
    executor: [shop, kiosk]
    executors:
      shop: {uses: python, target: shop, code_at: json.code}
      kiosk: {uses: python, target: kiosk, code_at: json.code}
  catalog/refusals/out_of_stock.yml: |
    title: Not enough in stock
    before: {tool: order, args: {item: pen, count: 5}}
    after: {tool: order, args: {item: pen, count: 2}}
  kiosk.py: |
    from refusals import Refused


    def order(item, count):
        if count > 3:
            raise Refused("out_of_stock", "Sold out.")
before: refusals verify
after:
  files:
    kiosk.py: |
      from refusals import Refused


      def order(item, count):
          if count > 3:
              raise Refused("out_of_stock", "Only 3 left.")
