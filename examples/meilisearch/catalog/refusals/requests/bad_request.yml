title: The body has a field that the route does not know
status: 400
contains: Unknown field `query`
why: Unknown fields are refused and not ignored, so a misspelt one cannot silently change the result. Other faults with no code of their own get this one too.
fix: Use a field that the message lists. The text to search for goes in `q`.
given: books
before: {request: POST /indexes/books/search, json: {query: emma}}
after: {request: POST /indexes/books/search, json: {q: emma}, expect: {json: {hits: [{id: 1}]}}}
