title: The primary key cannot change while there are documents
status: 202
contains: Index already has a primary key
why: The stored documents are filed under the present key.
fix: Delete all documents, change the key, and add the documents again. To stay searchable meanwhile, [fill a new index and swap](topic.reindexing).
landed: nothing
given: books
before: {request: PATCH /indexes/books, json: {primaryKey: title}}
readback: {request: GET /indexes/books}
after:
  - {request: DELETE /indexes/books/documents}
  - {request: PATCH /indexes/books, json: {primaryKey: title}}
