title: A ranking rule is unknown
status: 400
contains: ranking rule is invalid
why: A rule is either one of the six that are built in, or an attribute with a direction.
fix: Write a rule of your own as `attribute:asc` or `attribute:desc`.
landed: nothing
given: empty_index
before: {request: PUT /indexes/books/settings/ranking-rules, json: [words, typo, year]}
readback: {request: GET /indexes/books/settings/ranking-rules}
after: {request: PUT /indexes/books/settings/ranking-rules, json: [words, typo, "year:desc"]}
