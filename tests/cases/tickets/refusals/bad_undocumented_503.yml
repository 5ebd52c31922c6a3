title: A 503 that the entry does not state
x-fails: call_broken
code: maintenance
retry: never
setup: {request: PUT /maintenance, json: true}
before: {request: GET /tickets}
