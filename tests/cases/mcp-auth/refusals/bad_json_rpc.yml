title: A JSON-RPC error is no HTTP error
x-fails: wrong_status
code: null
channel: http
contains: Admins only
before: {tool: audit}
after: {tool: read, args: {id: n1}}
