title: No document has this id
status: 404
message: Document `{id}` not found.
why: The path takes the value of the primary key. A document can be read only after the [task](topic.tasks) that adds it has succeeded.
fix: Check the id. If you have sent the document, read its task, which may be waiting or may have failed. If you have not, add it.
does_not_mean: You must send the document again. Its task may still be in the queue.
given: books
before: {request: GET /indexes/books/documents/3}
after:
  - {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}]}
  - {request: GET /indexes/books/documents/3, expect: {json: {title: Ivanhoe}}}
