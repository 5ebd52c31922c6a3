title: The filterable attributes are not a list
status: 400
contains: "Invalid value type at `.filterableAttributes`"
why: The setting is replaced as a whole, so it is a list even with one name. One wrong setting stops all the others in the request.
fix: Send an array with every attribute that should be filterable. On `/settings/filterable-attributes`, that array is the whole body.
landed: nothing
given: empty_index
before: {request: PATCH /indexes/books/settings, json: {stopWords: [the], filterableAttributes: genre}}
readback: {request: GET /indexes/books/settings}
after: {request: PATCH /indexes/books/settings, json: {stopWords: [the], filterableAttributes: [genre]}}
