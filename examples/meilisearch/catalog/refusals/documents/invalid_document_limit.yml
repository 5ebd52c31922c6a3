title: The number of documents to list is not a count
status: 400
contains: "Invalid value in parameter `limit`"
why: No value of `limit` stands for "all".
fix: Give a whole number of 0 or more, with no quotes in a JSON body. Raise `offset` until you have as many documents as `total` says.
given: books
before: {request: GET /indexes/books/documents, query: {limit: -1}}
after: {request: GET /indexes/books/documents, query: {limit: 100}, expect: {json: {total: 2}}}
