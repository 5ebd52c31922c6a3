title: Nothing has this name
status: 404
message: There is no {noun} called "{wanted}" here.
why: Documents, blocks, tabs, invoices and the like are found by their exact id, never by their title.
fix: Pick the id from `known`, and resend.
landed: nothing
retry: after_fix
does_not_mean: It was deleted, or your role cannot see it.
fields:
  known: The ids that there are in the same place.
tags: [arguments, not-found]
examples:
  - title: Open a document by its title
    before: {tool: read_document, args: {doc: Office handbook}}
    after: {tool: read_document, args: {doc: handbook}, expect: {json: {title: Office handbook}}}
