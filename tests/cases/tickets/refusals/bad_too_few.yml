title: Three searches are allowed
x-fails: before_succeeded
code: rate_limited
retry: never
before: {request: GET /search, repeat: 3}
