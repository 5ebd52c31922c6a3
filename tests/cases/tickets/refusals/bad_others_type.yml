title: Another entry's type is not this one's, although they share a code
x-fails: wrong_code
code: typed
retry: never
before: {request: GET /typed}
