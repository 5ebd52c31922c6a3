title: The pagination setting is not valid
status: 400
contains: "expected one of `maxTotalHits`"
why: This setting only limits how far a search can page. The size of a page is a parameter of each search.
fix: Send only `maxTotalHits`, as a whole number. Put `hitsPerPage` in the search.
landed: nothing
given: empty_index
before: {request: PATCH /indexes/books/settings/pagination, json: {maxTotalHits: 5000, hitsPerPage: 50}}
readback: {request: GET /indexes/books/settings/pagination}
after: {request: PATCH /indexes/books/settings/pagination, json: {maxTotalHits: 5000}}
