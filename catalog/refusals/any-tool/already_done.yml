title: This has been done already
kind: finding
status: 409
message: The {noun} {name} is already {state}.
why: Paying, submitting and archiving happen once. An earlier call, perhaps one whose answer you never saw, went through.
fix: Treat the step as done. If the call had other parts, such as more days, resend only those.
landed: nothing
retry: never
does_not_mean: The first call failed, or it has now happened twice.
fields:
  state: The state that the record is in.
see: [topic.payables#paying]
tags: [payables, expenses, archive]
examples:
  - title: Resend a payment after a timeout
    setup:
      tool: pay_invoice
      args: {invoice: INV-2041}
      note: The payment goes through, but its answer is lost.
    before: {tool: pay_invoice, args: {invoice: INV-2041}}
    after:
      tool: pay_invoice
      args: {invoice: INV-2043}
      expect: {json: {state: paid}}
      note: Go on to the next one.
