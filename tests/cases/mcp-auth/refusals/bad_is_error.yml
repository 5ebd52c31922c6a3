title: isError is no HTTP error
x-fails: wrong_status
code: null
channel: http
contains: No such note
before: {tool: read, args: {id: n2}}
after: {tool: read, args: {id: n1}}
