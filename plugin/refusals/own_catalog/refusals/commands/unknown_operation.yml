title: The OpenAPI document lacks an operation
contains: has no operation for
why: >-
  `refusals generate openapi` puts each refusal under the operations of its wrong calls and of its `operations`. The
  document has no path that fits this one, or the path is a `$ref`, which an overlay cannot follow.
fix: >-
  Add the operation to the document, or correct the path in the entry. If the example calls an unknown path on purpose,
  there is nothing to do.
landed: The overlay was written, with the other operations.
executor: api
files:
  openapi.yml: |
    openapi: 3.1.0
    paths:
      /docs/{id}: {get: {}}
  catalog/refusals/no_doc.yml: |
    title: No such document
    contains: No document has this id
    operations: ["GET /documents/{id}/text"]
    before: {request: GET /docs/2}
    after: {request: GET /docs/1}
setup: refusals verify --record
before: refusals generate openapi --from openapi.yml --output overlay.yml
readback:
  run: cat overlay.yml
  expect: {contains: No document has this id}
after:
  files:
    openapi.yml: |
      openapi: 3.1.0
      paths:
        /docs/{id}: {get: {}}
        /documents/{id}/text: {get: {}}
  run: refusals generate openapi --from openapi.yml --output overlay.yml
