title: Nothing has this name
status: 404
message: There is no {noun} called "{wanted}" here.
why: Documents, blocks, tabs, invoices and the like are found by their exact id, never by their title.
fix: If `known` has the id that you meant, resend with it. If not, tell your user.
landed: nothing
retry: after_fix
does_not_mean: Your role cannot see it.
fields:
  known: The ids that there are in the same place.
tags: [arguments, not-found]
examples:
  - title: Name a workbook by its title
    before: {tool: append_row, args: {workbook: Units sold, tab: Units, values: [March]}}
    after: {tool: append_row, args: {workbook: sales, tab: Units, values: [March]}, expect: {json: {row: 4}}}
