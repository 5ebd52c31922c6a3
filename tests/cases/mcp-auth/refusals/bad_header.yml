title: Another challenge
x-fails: wrong_words
code: null
channel: http
headers: {WWW-Authenticate: Basic}
before: {tool: read, args: {id: n1}, as: guest}
after: {tool: read, args: {id: n1}}
