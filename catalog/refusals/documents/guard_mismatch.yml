title: The block changed after you read it
status: 409
operations: PUT /documents/{doc}/blocks/{block}
message: Block "{block}" of {doc} no longer reads as your if_text says.
why: The block was edited after you read it, or `if_text` misquotes it. Your text could erase a change.
fix: >-
  Work your change into `current`, and resend with `current` as `if_text`.
  Keep `if_text`: without it you overwrite the next edit unseen.
landed: nothing
retry: after_fix
does_not_mean: The block is locked, or you may not edit it.
fields:
  current: The block's text as it stands now.
see: [topic.editing#guards]
tags: [documents, concurrency]
since: "1.1"
aliases: [stale_block]
examples:
  - title: Add a time to a date that a colleague has moved
    executor: [python, mcp]
    setup:
      - tool: read_document
        args: {doc: launch-plan}
        save: {as_read: json.blocks.date}
        note: You read the plan.
      - tool: edit_block
        args: {doc: launch-plan, block: date, text: We launch on 11 May.}
        note: A colleague moves the launch by a week.
    before:
      tool: edit_block
      args: {doc: launch-plan, block: date, text: We launch on 4 May at noon., if_text: "${as_read}"}
      save: {current: json.current}
    readback: {tool: read_document, args: {doc: launch-plan}}
    after:
      tool: edit_block
      args: {doc: launch-plan, block: date, text: We launch on 11 May at noon., if_text: "${current}"}
      expect: {json: {text: We launch on 11 May at noon.}}
      note: Their date and your time both survive.

  - title: The same conflict over HTTP
    executor: http
    setup:
      request: PUT /documents/launch-plan/blocks/date
      json: {text: We launch on 11 May.}
      note: A colleague moves the launch by a week.
    before:
      request: PUT /documents/launch-plan/blocks/date
      json: {text: We launch on 4 May at noon., if_text: We launch on 4 May.}
    readback: {request: GET /documents/launch-plan}
    after:
      request: PUT /documents/launch-plan/blocks/date
      json: {text: We launch on 11 May at noon., if_text: We launch on 11 May.}
      expect: {status: 200, json: {text: We launch on 11 May at noon.}}
