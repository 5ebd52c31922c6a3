title: The matching strategy is unknown
status: 400
contains: "expected one of `last`, `all`"
why: There are two strategies. `all` needs every word of the query, and `last` drops words from its end to find more.
fix: Use `all` or `last`.
given: books
before: {request: POST /indexes/books/search, json: {q: emma woodhouse, matchingStrategy: any}}
after: {request: POST /indexes/books/search, json: {q: emma woodhouse, matchingStrategy: last}, expect: {json: {hits: [{id: 1}]}}}
