title: The message can lead to a wrong conclusion
contains: leaves the wrong conclusion open
why: >-
  A message that says only "not found" or "invalid" sounds final. An agent then reports that the thing does not exist,
  when it only looked in the wrong place.
fix:
  - Make the message say where the tool looked, or which rule was broken.
  - If you do not control the message, add `does_not_mean` with the likely wrong conclusion.
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/catalog.yml: |
    executors:
      api: {uses: http, app: api:app}
  catalog/refusals/no_doc.yml: |
    title: No such document
    status: 404
    message: Document not found.
    why: An id is given when a document is made.
    fix: Use the id of a document that exists.
    landed: nothing
    before: {request: GET /docs/2}
    after: {request: GET /docs/1}
before: refusals check --strict
after:
  files:
    catalog/refusals/no_doc.yml: |
      title: No such document
      status: 404
      message: Document not found.
      why: An id is given when a document is made.
      fix: Use the id of a document that exists.
      does_not_mean: It was deleted. It may be in another workspace.
      landed: nothing
      before: {request: GET /docs/2}
      after: {request: GET /docs/1}
