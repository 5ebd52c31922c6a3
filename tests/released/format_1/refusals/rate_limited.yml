title: The fourth search is refused
status: 429
retry: never
before: {request: GET /search, repeat: 4, expect: {that: "headers.\"retry-after\" == '60'"}}
