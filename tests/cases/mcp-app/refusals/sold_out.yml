title: Each example gets a new server
code: null
message: No {item} left.
examples:
  - setup: {tool: buy, args: {item: pen}}
    before: {tool: buy, args: {item: pen}}
    after: {tool: buy, args: {item: café}}
  - setup: {tool: buy, args: {item: café}}
    before: {tool: buy, args: {item: café}}
    after: {tool: buy, args: {item: pen}}
