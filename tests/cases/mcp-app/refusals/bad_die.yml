title: A dead server is not a refusal
x-fails: call_broken
code: null
channel: protocol
contains: e
before: {tool: die}
after: {tool: buy, args: {item: pen}}
