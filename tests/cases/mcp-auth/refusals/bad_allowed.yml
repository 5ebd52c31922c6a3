title: The role may do it
x-fails: before_succeeded
code: null
channel: http
contains: Required scope
before: {tool: erase, args: {id: n1}, as: admin}
after: {tool: read, args: {id: n1}}
