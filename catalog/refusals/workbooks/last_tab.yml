title: A workbook keeps at least one tab
status: 409
message: Tab "{tab}" is the only one in {workbook}, so it cannot be deleted yet.
why: A workbook with no tab has nothing to open.
fix: Add the tab that replaces it with `add_tab`, then delete this one.
landed: nothing
retry: after_fix
does_not_mean: The tab is protected, or you lack the right to delete it.
see: [topic.charts#tables]
tags: [workbooks]
before: {tool: delete_tab, args: {workbook: scratch, tab: Draft}}
after:
  - {tool: add_tab, args: {workbook: scratch, tab: Budget, columns: [Item, Cost]}}
  - {tool: delete_tab, args: {workbook: scratch, tab: Draft}, expect: {json: {tabs: [Budget]}}}
