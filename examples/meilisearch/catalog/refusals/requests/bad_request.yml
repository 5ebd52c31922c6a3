title: The request has an unknown field, or the wrong shape
status: 400
contains: Unknown field `query`
why: Unknown fields and query parameters are refused and not ignored, so a misspelt one cannot silently change the result. A body of the wrong shape gets this code too.
fix:
  - Use a name that the message lists. The text to search for goes in `q`.
  - If the message expects an array or an object, send the body as that.
given: books
before: {request: POST /indexes/books/search, json: {query: emma}}
after: {request: POST /indexes/books/search, json: {q: emma}, expect: {json: {hits: [{id: 1}]}}}
