title: Every send of a repeated fix must succeed
x-fails: after_refused
code: no_token
before: {request: GET /tickets, headers: {Authorization: null}}
after: {request: GET /search, repeat: 4}
