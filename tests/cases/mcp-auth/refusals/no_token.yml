title: A 401 while connecting
code: null
channel: http
status: 401
headers: {WWW-Authenticate: Bearer realm="mcp"}
contains: Authentication required
examples:
  - before: {tool: read, args: {id: n1}, as: anonymous}
    after: {tool: read, args: {id: n1}}
  - before: {tool: read, args: {id: n1}, as: stranger}
    after: {tool: read, args: {id: n1}}
