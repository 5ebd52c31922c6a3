title: A launcher starts the server
executor: web
status: 404
contains: File not found
before: {request: GET /novel}
after: {request: GET /}
