title: An argument does not fit the tool
status: 400
message: The argument "{argument}" must be {expected}.
why: Every argument is checked before anything changes. An unknown one is refused, because ignoring it could drop a guard.
fix: Change that argument as the message says, keep the others, and resend.
landed: nothing
retry: after_fix
does_not_mean: The record that you named is missing.
fields:
  argument: The argument's name, or a JSON Pointer to the part of it that is wrong.
tags: [arguments]
examples:
  - title: Misname the guard
    executor: [python, mcp]
    before:
      tool: edit_block
      args: {doc: handbook, block: hours, text: The workshop opens at 7:30., if_match: The workshop opens at 8:00.}
    after:
      tool: edit_block
      args: {doc: handbook, block: hours, text: The workshop opens at 7:30., if_text: The workshop opens at 8:00.}
      expect: {json: {text: The workshop opens at 7:30.}}
