title: The index already has another primary key
status: 202
contains: Index already has a primary key
why: The stored documents are filed under the present key. An upload never changes that key, and an update of the index changes it only while there are no documents.
fix:
  - If you were adding documents, leave out the `primaryKey` parameter. Each document needs the key that the message names.
  - To change the primary key of an empty index, use `PATCH /indexes/{uid}`. If it has documents, [fill a new index and swap](topic.reindexing).
landed: nothing
examples:
  - title: An upload names another key
    given: books
    before: {request: POST /indexes/books/documents, query: {primaryKey: title}, json: [{id: 3, title: Ivanhoe}]}
    after: {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}]}
  - title: An empty index was created with the wrong key
    given: empty_index
    before: {request: POST /indexes/books/documents, query: {primaryKey: slug}, json: [{slug: emma}]}
    readback: {request: GET /indexes/books}
    after:
      - {request: PATCH /indexes/books, json: {primaryKey: slug}}
      - {request: POST /indexes/books/documents, json: [{slug: emma}]}
