title: The results cannot be sorted by this attribute
status: 400
contains: is not sortable
why: Sorting needs data that is built while indexing, and only for the attributes in `sortableAttributes`.
fix: Add the attribute to `sortableAttributes`, and wait for that [task](topic.tasks).
given: books
before: {request: POST /indexes/books/search, json: {sort: ["year:desc"]}}
after:
  - {request: PATCH /indexes/books/settings, json: {sortableAttributes: [year]}}
  - {request: POST /indexes/books/search, json: {sort: ["year:desc"]}, expect: {json: {hits: [{id: 2}, {id: 1}]}}}
