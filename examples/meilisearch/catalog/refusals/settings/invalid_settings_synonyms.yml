title: The synonyms have the wrong shape
status: 400
contains: expected an object, but found an array
why: Synonyms go one way, from a word of the query to the words that it should also find. They are not groups.
fix: Map each word to a list. For both directions, give each word its own list. Send the present synonyms too, because all are replaced.
landed: nothing
given: empty_index
before: {request: PUT /indexes/books/settings/synonyms, json: [[novel, book]]}
readback: {request: GET /indexes/books/settings/synonyms}
after: {request: PUT /indexes/books/settings/synonyms, json: {novel: [book], book: [novel]}}
