title: A lock that no request could show is not claimed
x-checked: [refused, code, after]
code: no_token
locks: [searchTickets]
before: {request: GET /tickets, headers: {Authorization: null}}
after: {request: GET /search}
