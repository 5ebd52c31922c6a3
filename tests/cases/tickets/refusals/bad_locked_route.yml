title: The fix calls a locked route
x-fails: locked_tool
code: no_token
locks: [GET /search]
before: {request: GET /tickets, headers: {Authorization: null}}
after: {request: GET /search?word=a}
