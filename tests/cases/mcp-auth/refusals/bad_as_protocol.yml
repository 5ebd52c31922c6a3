title: A plain 403 is no JSON-RPC error
x-fails: call_broken
code: null
channel: protocol
contains: Required scope
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: read, args: {id: n1}}
