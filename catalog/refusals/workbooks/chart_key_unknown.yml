title: A chart has no such key
status: 422
message: A chart has no key at {pointers}.
why: Each chart library has its own words. If yours were ignored, you would get the wrong chart and no warning.
fix: Replace each key with what its `instead` shows. If that is null, pick from [the chart keys](topic.charts#keys).
landed: nothing
retry: after_fix
does_not_mean: This kind of chart cannot be drawn.
fields:
  pointer: The path to the first such key in your arguments, as a JSON Pointer.
  legal_keys: The keys that may stand at that level.
  instead: How the same thing is said here, ready to paste, or null.
  others: The same three for each further key.
see: [topic.charts#idioms]
tags: [workbooks, charts]
examples:
  - title: Stack and name bars with another library's keys
    executor: [python, mcp]
    before:
      tool: add_chart
      args:
        workbook: sales
        tab: Units
        spec:
          mark: bar
          labels: Month
          series: [{column: Barometers, label: Model 7}, {column: Sextants}]
          stacked: true
      expect: {json: {instead: {stack: total}, others: [{pointer: /spec/series/0/label, instead: {name: Model 7}}]}}
    after:
      tool: add_chart
      args:
        workbook: sales
        tab: Units
        spec:
          mark: bar
          labels: Month
          series: [{column: Barometers, name: Model 7}, {column: Sextants}]
          stack: total
      expect: {json: {stack: total, series: {Model 7: [120, 135], Sextants: [45, 38]}}}
