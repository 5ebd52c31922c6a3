title: No index has this uid
message: Index `{uid}` not found.
why: Only adding documents or updating settings creates an index on the fly, and only with a key that has the action `indexes.create`.
fix: Compare the uid with those in `GET /indexes`, which lists 20 at a time. If the index is new, create it and wait for that [task](topic.tasks).
landed: nothing
does_not_mean: The search found no documents.
examples:
  - title: A search before the first upload is refused at once
    status: 404
    before: {request: POST /indexes/books/search, json: {q: emma}}
    readback: {request: GET /indexes}
    after:
      - {request: POST /indexes/books/documents, json: [{id: 1, title: Emma}]}
      - {request: POST /indexes/books/search, json: {q: emma}, expect: {json: {hits: [{id: 1}]}}}
  - title: An update with a misspelt uid is accepted, and then its task fails
    status: 202
    given: empty_index
    before: {request: PATCH /indexes/book, json: {primaryKey: isbn}}
    readback: {request: GET /indexes}
    after: {request: PATCH /indexes/books, json: {primaryKey: isbn}}
