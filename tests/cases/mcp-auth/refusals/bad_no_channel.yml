title: A 403 that the entry does not declare
x-fails: call_broken
code: null
status: 403
contains: Required scope
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: read, args: {id: n1}}
