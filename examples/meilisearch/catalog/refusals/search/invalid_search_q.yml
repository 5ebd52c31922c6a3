title: The query is not a string
status: 400
contains: "Invalid value type at `.q`"
why: A number is not converted to text, although numbers in documents can be found.
fix: Send `q` as a string.
given: books
before: {request: POST /indexes/books/search, json: {q: 1815}}
after: {request: POST /indexes/books/search, json: {q: "1815"}, expect: {json: {hits: [{title: Emma}]}}}
