title: A ranking rule is unknown
status: 400
contains: ranking rule is invalid
why: A rule is either one of the six that are built in, or an attribute with a direction.
fix: Spell a built-in rule as the message does, and write a rule of your own as `attribute:asc` or `attribute:desc`. Send an array of all the rules that you want, because it replaces the present ones.
landed: nothing
given: empty_index
before: {request: PUT /indexes/books/settings/ranking-rules, json: [words, typo, proximity, attribute, sort, exactness, year]}
readback: {request: GET /indexes/books/settings/ranking-rules}
after: {request: PUT /indexes/books/settings/ranking-rules, json: [words, typo, proximity, attribute, sort, exactness, "year:desc"]}
