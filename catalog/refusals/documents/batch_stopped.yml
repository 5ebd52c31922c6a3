title: A batch stopped part way
status: 409
message: The batch stopped at edit {position} of {total}.
why: Edits apply in order and land one by one. The first that is refused ends the batch.
fix: Mend the edit that `cause` explains, then send only the edits in `not_applied`.
landed: Every edit before edit {position} was applied, and stays. No other was.
retry: after_fix
does_not_mean: The batch was rolled back, or is safe to resend whole.
fields:
  applied: The blocks whose edits landed, in order.
  not_applied: The blocks whose edits did not, starting with the refused one.
  cause: The code and the evidence of that edit's own refusal.
see: [topic.editing#batches, refusal.guard_mismatch]
tags: [documents, partial]
examples:
  - title: Three edits, the second with a stale guard
    before:
      tool: edit_batch
      args:
        doc: launch-plan
        edits:
          - {block: goal, text: Ship 500 barometers in the first quarter.}
          - {block: date, text: We launch on 18 May., if_text: We launch on 27 April.}
          - {block: price, text: The list price is $195.}
      save: {current: json.cause.current}
    readback:
      tool: read_document
      args: {doc: launch-plan}
      expect:
        json:
          blocks:
            goal: Ship 500 barometers in the first quarter.
            date: We launch on 4 May.
            price: The list price is $180.
      note: The goal has changed. The date and the price have not.
    after:
      tool: edit_batch
      args:
        doc: launch-plan
        edits:
          - {block: date, text: We launch on 18 May., if_text: "${current}"}
          - {block: price, text: The list price is $195.}
      expect: {json: {applied: [date, price]}}
