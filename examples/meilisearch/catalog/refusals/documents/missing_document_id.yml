title: A document lacks the primary key
status: 202
message: "Document doesn't have a `{primary_key}` attribute: `{document}`."
why: The primary key decides whether a document is new or replaces another. One document without it fails the whole [task](topic.tasks).
fix:
  - Add the key to the document that the message shows, and send all the documents again. A new document needs a value that no other has.
  - If the message names the wrong field, correct the `primaryKey` parameter, or [the key of the index](refusal.index_primary_key_already_exists).
landed: No document was stored. If the index did not exist, it now does, and is empty.
before: {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}, {title: Kim}]}
readback: {request: GET /indexes/books/stats, expect: {json: {numberOfDocuments: 0}}}
after: {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}, {id: 4, title: Kim}]}
