title: The cell is outside the table
status: 422
message: Tab "{tab}" has no cell {cell}. Its table runs from A1 to {last_cell}.
why: Writing past the edge of a table would leave a gap that charts read as data.
fix:
  - To add a row, call `append_row` first. No tool adds a column.
  - To change data, find its cell with `read_tab`.
landed: nothing
retry: after_fix
does_not_mean: The cell is empty, or the table is full.
fields:
  rows: How many rows the table has, counting the row of column names.
  columns: How many columns it has.
see: [topic.charts#tables]
tags: [workbooks, not-found]
examples:
  - title: Enter March in a table that ends with February
    before:
      tool: set_cell
      args: {workbook: sales, tab: Units, cell: B4, value: 150}
    readback: {tool: read_tab, args: {workbook: sales, tab: Units}}
    after:
      - tool: append_row
        args: {workbook: sales, tab: Units, values: [March]}
      - tool: set_cell
        args: {workbook: sales, tab: Units, cell: B4, value: 150}
        expect: {json: {row: [March, 150, null]}}
