title: What another example has sold is not sold here
x-fails: before_succeeded
code: null
contains: left
before: {tool: buy, args: {item: pen}}
after: {tool: buy, args: {item: pen}}
