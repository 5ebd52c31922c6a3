title: The executor cannot send this kind of step
why: >-
  `request` needs an `http` executor. `tool` needs `python`, `mcp` or a custom executor. `method` and `resource` need
  `mcp`. Only `run` works on all executors.
fix: Set the right `executor` on the entry or the example, or write the step in a form that this executor accepts.
landed: nothing
see: [refusal.unknown_executor]
files:
  catalog/catalog.yml: |
    executor: git
    executors:
      git: {uses: cli, refuses_with: [128]}
      api: {uses: http, app: api:app}
  catalog/refusals/no_doc.yml: |
    title: No such document
    status: 404
    contains: No document has this id
    why: An id is given when a document is made.
    fix: Use the id of a document that exists.
    landed: nothing
    before: {request: GET /docs/2}
    after: {request: GET /docs/1}
before:
  run: refusals check
  expect:
    contains: which takes no `request` step
after:
  files:
    catalog/refusals/no_doc.yml: |
      title: No such document
      status: 404
      contains: No document has this id
      why: An id is given when a document is made.
      fix: Use the id of a document that exists.
      landed: nothing
      executor: api
      before: {request: GET /docs/2}
      after: {request: GET /docs/1}
