title: A server that refusals did not start is not probed
contains: a server that we did not start
why: >-
  `refusals probe` sends calls that nobody has reviewed, and such a call can change or delete real data. So it only
  probes servers that it starts on this machine. If that leaves nothing to probe, this diagnostic is an error instead of
  a warning. `refusals import` keeps to the same rule for a HAR file, and then writes drafts.
fix: >-
  Add an executor that starts a copy of the server, with `app`, `command`, or `start` and `${port}`. Select that
  executor with `--executor`.
landed: No call was sent to that server.
does_not_mean: That `refusals verify` cannot use this server. It can, because it sends only the calls that you wrote.
executor: api
files:
  catalog/catalog.yml: |
    executors:
      api: {uses: http, url: "${env.STAGING_URL}"}
  catalog/refusals/no_doc.yml: |
    title: No such document
    contains: No document has this id
    before: {request: GET /docs/2}
    after: {request: GET /docs/1}
before: refusals probe
after:
  files:
    catalog/catalog.yml: |
      executors:
        api: {uses: http, app: api:app, disposable: true}
