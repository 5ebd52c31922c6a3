title: The second example holds only if the first was reset
x-checked: [refused, code, status, message, landed, after, expect, guards, agreement]
status: 409
message: Ticket {title} exists.
landed: Nothing.
executor: [shared, wsgi]
examples:
  - &twice
    setup: {request: POST /tickets, json: {title: a}}
    before: {request: POST /tickets, json: {title: a}}
    readback: {request: GET /tickets}
    after: {request: POST /tickets, json: {title: b}, expect: {status: 200, json: [a, b], lacks: c}}
  - *twice
