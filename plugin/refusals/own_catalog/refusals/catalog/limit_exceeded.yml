title: A limit of refusals is exceeded
why: >-
  The limits are far above normal use. They exist so that an input that is far too large gives a diagnostic. The limits
  are 4 MiB for a file, 64 levels of nesting, 16 MiB with every YAML alias expanded, and a `repeat` of 1,000. There is
  also a limit on the work of matching a `message` that repeats a placeholder.
fix:
  - Split the file, or reduce the nesting of the value.
  - To reach a rate limit, start the tool with a low limit for its examples, and lower `repeat`.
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
