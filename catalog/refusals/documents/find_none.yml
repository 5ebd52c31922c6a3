title: The text to replace is not there
status: 422
message: The text "{find}" occurs nowhere in {doc}.
why: Matching is exact, down to letter case, spaces and punctuation. A match never spans two blocks.
fix: Unless `closest` shows your change already, copy the words from it or from `read_document`, and resend.
landed: nothing
retry: after_fix
does_not_mean: The document says nothing on the subject.
fields:
  closest: The block that shares the longest stretch with your text, as it stands now.
see: [topic.editing#replacing]
tags: [documents, not-found]
examples:
  - title: Change a price that was quoted from memory
    before:
      tool: replace_text
      args: {doc: launch-plan, find: list price is 180 dollars, replace: list price is $195}
    readback: {tool: read_document, args: {doc: launch-plan}}
    after:
      tool: replace_text
      args: {doc: launch-plan, find: list price is $180, replace: list price is $195}
      expect: {json: {changed: {price: The list price is $195.}}}
