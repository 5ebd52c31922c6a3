title: Other words
x-fails: wrong_words
code: null
channel: http
message: Token expired
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: read, args: {id: n1}}
