title: The number of hits is not a count
status: 400
contains: "Invalid value type at `.limit`"
why: In a JSON body, digits in quotes are text. This happens when a value is copied from a query string.
fix: Send `limit` as a whole number of 0 or more, with no quotes. For the default, leave it out.
given: books
before: {request: POST /indexes/books/search, json: {limit: "1"}}
after: {request: POST /indexes/books/search, json: {limit: 1}, expect: {json: {hits: [{id: 1}]}}}
