title: A chart has no such key
status: 422
message: A chart has no key {pointer}. The keys at that level are {legal_keys}.
why: Each chart library has its own words. If yours were ignored, you would get the wrong chart and no warning.
fix: Replace the key with what `instead` shows. If that is null, pick from [the chart keys](topic.charts#keys).
landed: nothing
retry: after_fix
does_not_mean: This kind of chart cannot be drawn.
fields:
  pointer: The path to the key in your arguments, as a JSON Pointer.
  legal_keys: The keys that may stand at that level.
  instead: How the same thing is said here, ready to paste, or null.
see: [topic.charts#idioms]
tags: [workbooks, charts]
examples:
  - title: Stack bars with another library's key
    executor: [python, mcp]
    before:
      tool: add_chart
      args:
        workbook: sales
        tab: Units
        spec: {mark: bar, labels: Month, series: [{column: Barometers}, {column: Sextants}], stacked: true}
      expect: {json: {instead: {stack: total}}}
    after:
      tool: add_chart
      args:
        workbook: sales
        tab: Units
        spec: {mark: bar, labels: Month, series: [{column: Barometers}, {column: Sextants}], stack: total}
      expect: {json: {stack: total, series: {Barometers: [120, 135], Sextants: [45, 38]}}}

  - title: An invented key inside a series
    before:
      tool: add_chart
      args:
        workbook: sales
        tab: Returns
        spec: {mark: line, labels: Month, series: [{column: Returned, label: Units sent back}]}
      expect: {json: {pointer: /spec/series/0/label, instead: {name: Units sent back}}}
    after:
      tool: add_chart
      args:
        workbook: sales
        tab: Returns
        spec: {mark: line, labels: Month, series: [{column: Returned, name: Units sent back}]}
      expect: {json: {series: {Units sent back: [3, 5]}}}
