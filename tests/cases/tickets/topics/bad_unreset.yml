title: A topic's calls must all succeed
x-fails: after_refused
calls:
  - {request: POST /tickets, json: {title: a}}
  - {request: POST /tickets, json: {title: a}}
