title: The refusal has a different status
why: >-
  Clients depend on the status, so the entry's `status` must be the one that the server sends. A problem+json body must
  state that same number. On MCP, `channel: protocol` requires a JSON-RPC error, and a result with `isError` does not
  count as one. `channel: http` requires a 401 or 403.
fix: "Correct whichever is wrong: the entry, the call or the server."
landed: The example's calls were sent to the tool, up to the one that failed.
see: [refusal.wrong_code]
executor: api
files:
  catalog/refusals/no_doc.yml: |
    title: No such document
    status: 410
    contains: No document has this id
    before: {request: GET /docs/2}
    after: {request: GET /docs/1}
before:
  run: refusals verify
  expect:
    contains: is refused with another status
after:
  files:
    catalog/refusals/no_doc.yml: |
      title: No such document
      status: 404
      contains: No document has this id
      before: {request: GET /docs/2}
      after: {request: GET /docs/1}
