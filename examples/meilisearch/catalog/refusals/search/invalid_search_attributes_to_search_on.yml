title: The search is limited to an attribute that is not searchable
status: 400
contains: is not searchable
why: "`attributesToSearchOn` can narrow `searchableAttributes`, but cannot add to it."
fix: Send an array, with only attributes that `searchableAttributes` has.
given: books
setup: {request: PATCH /indexes/books/settings, json: {searchableAttributes: [title]}}
before: {request: POST /indexes/books/search, json: {q: emma, attributesToSearchOn: [title, genre]}}
after: {request: POST /indexes/books/search, json: {q: emma, attributesToSearchOn: [title]}, expect: {json: {hits: [{id: 1}]}}}
