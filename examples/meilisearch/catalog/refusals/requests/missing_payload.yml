title: The body is empty
status: 400
message: A {format} payload is missing.
why: The request has a content type and no bytes. A common cause is a file that was empty, or a stream that was already read.
fix: Send the body that the route needs, such as the documents. A search with no parameters takes `{}`.
landed: nothing
does_not_mean: The format is not supported.
given: books
before: {request: POST /indexes/books/documents, headers: {Content-Type: application/json}}
after: {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}]}
