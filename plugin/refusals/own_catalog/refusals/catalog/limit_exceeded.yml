title: This is larger than refusals takes
why: >-
  The limits stand well above real use, so that a runaway ends in a diagnostic: 4 MiB a file, 64 levels of nesting, 16
  MiB with every YAML alias written out, and a `repeat` of 1,000. Matching a `message` whose placeholders repeat is
  bounded too.
fix:
  - Split the file or flatten the value.
  - To reach a rate limit, start the tool with a low threshold for its examples, and lower `repeat`.
landed: nothing
files:
  catalog/catalog.yml: |
    executors:
      api: {uses: http, app: api:app}
  catalog/refusals/rate_limited.yml: |
    title: Too many requests
    status: 429
    contains: Slow down
    why: A client may send only so many requests a minute.
    retry: never
    fix: Stop, and spread the work out.
    landed: nothing
    before: {request: GET /docs/1, repeat: 5001}
before:
  run: refusals check
  expect:
    contains: and the limit is 1,000
after:
  files:
    catalog/refusals/rate_limited.yml: |
      title: Too many requests
      status: 429
      contains: Slow down
      why: A client may send only so many requests a minute.
      retry: never
      fix: Stop, and spread the work out.
      landed: nothing
      before: {request: GET /docs/1, repeat: 4}
