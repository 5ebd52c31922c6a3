title: The problem's own status is not the real one
x-fails: wrong_status
code: lying
retry: never
before: {request: GET /lying}
