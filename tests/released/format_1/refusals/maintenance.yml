title: A documented 503
status: 503
setup: {request: PUT /maintenance, json: true}
before: {request: GET /tickets}
after:
  - {request: PUT /maintenance, json: false}
  - {request: GET /tickets}
