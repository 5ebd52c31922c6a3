title: A server that hangs is not refusing
x-fails: call_broken
code: null
channel: protocol
contains: e
before: {tool: hang}
after: {tool: buy, args: {item: pen}}
