title: A null header leaves out the executor's own
status: 401
before: {request: GET /tickets, headers: {authorization: null}}
after: {request: GET /search?word=a, query: {word: [b c, 007]}, expect: {json: {words: [a, b c, "007"]}}}
