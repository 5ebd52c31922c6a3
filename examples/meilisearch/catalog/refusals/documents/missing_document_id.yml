title: A document lacks the primary key
status: 202
message: "Document doesn't have a `{primary_key}` attribute: `{document}`."
why: The primary key decides whether a document is new or replaces another. One document without it fails the whole [task](topic.tasks).
fix: Add the key to the document that the message shows, and send all the documents again.
landed: nothing
given: books
before: {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}, {title: Kim}]}
after: {request: POST /indexes/books/documents, json: [{id: 3, title: Ivanhoe}, {id: 4, title: Kim}]}
