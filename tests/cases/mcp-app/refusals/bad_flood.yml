title: A reply past the size limit
x-fails: call_broken
code: null
contains: x
before: {tool: flood}
after: {tool: buy, args: {item: pen}}
