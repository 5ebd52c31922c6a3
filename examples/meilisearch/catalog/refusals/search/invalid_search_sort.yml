title: The results cannot be sorted in this way
status: 400
contains: is not sortable
why: Sorting needs data that is built while indexing, and only for the attributes in `sortableAttributes`. It also needs the ranking rule `sort`.
fix:
  - Send `sort` as an array of `attribute:asc` or `attribute:desc`, and check the spelling.
  - If the message says that the attribute is not sortable, add it to `sortableAttributes`. If it names `rankingRules`, add `sort` there. Send the present items too, because a list is replaced, and wait for that [task](topic.tasks).
given: books
before: {request: POST /indexes/books/search, json: {sort: ["year:desc"]}}
after:
  - {request: PATCH /indexes/books/settings, json: {sortableAttributes: [year]}}
  - {request: POST /indexes/books/search, json: {sort: ["year:desc"]}, expect: {json: {hits: [{id: 2}, {id: 1}]}}}
