title: A 403 is not a 401
x-fails: wrong_status
code: null
channel: http
status: 401
contains: Required scope
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: read, args: {id: n1}}
