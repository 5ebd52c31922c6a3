title: A 403 while connecting
code: null
channel: http
status: 403
contains: "Required scope: read"
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: read, args: {id: n1}}
