title: No document has this id
status: 404
message: Document `{id}` not found.
why: The path takes the value of the primary key. A document can be read only after the [task](topic.tasks) that adds it has succeeded.
fix: Check the id. If the document is new, add it and wait for its task.
does_not_mean: A write that was answered with 202 is lost.
given: books
before: {request: GET /indexes/books/documents/3}
after:
  - {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}]}
  - {request: GET /indexes/books/documents/3, expect: {json: {title: Ivanhoe}}}
