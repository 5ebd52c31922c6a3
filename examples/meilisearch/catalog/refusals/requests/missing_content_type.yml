title: The request does not say what its body is
status: 415
contains: A Content-Type header is missing
why: Documents may be JSON, NDJSON or CSV, and Meilisearch does not guess which.
fix: Set `Content-Type` to `application/json`. An upload of documents may also be `application/x-ndjson` or `text/csv`.
landed: nothing
given: books
before: {request: POST /indexes/books/documents, headers: {Content-Type: null}, body: '[{"id": 3}]'}
after: {request: POST /indexes/books/documents, headers: {Content-Type: application/json}, body: '[{"id": 3}]'}
