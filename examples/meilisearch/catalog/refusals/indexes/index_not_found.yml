title: No index has this uid
message: Index `{uid}` not found.
why: Only adding documents or changing settings creates an index on the fly. Every other call needs one that exists.
fix: Take the uid from `GET /indexes`, or create the index first.
landed: nothing
does_not_mean: The search found no documents.
given: books
examples:
  - title: A search is refused at once
    status: 404
    before: {request: POST /indexes/book/search, json: {q: emma}}
    readback: {request: GET /indexes}
    after: {request: POST /indexes/books/search, json: {q: emma}, expect: {json: {hits: [{id: 1}]}}}
  - title: An update is accepted, and then its task fails
    status: 202
    before: {request: PATCH /indexes/authors, json: {primaryKey: id}}
    readback: {request: GET /indexes}
    after:
      - {request: POST /indexes, json: {uid: authors}}
      - {request: PATCH /indexes/authors, json: {primaryKey: id}}
