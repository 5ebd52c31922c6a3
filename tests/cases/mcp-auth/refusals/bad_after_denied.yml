title: The fix is denied too
x-fails: after_refused
code: null
channel: http
contains: Required scope
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: erase, args: {id: n1}}
