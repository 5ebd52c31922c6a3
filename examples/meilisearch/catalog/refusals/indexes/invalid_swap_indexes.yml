title: A swap does not name exactly two indexes
status: 400
contains: Two indexes must be given for each swap
why: A swap exchanges the contents of a pair of indexes.
fix: Give each pair its own `indexes` list, with exactly two [valid uids](refusal.invalid_index_uid). See [reindexing](topic.reindexing).
landed: nothing
given: books
setup: {request: POST /indexes, json: {uid: books_new}}
before: {request: POST /swap-indexes, json: [{indexes: [books]}, {indexes: [books_new]}]}
readback: {request: GET /indexes/books/documents}
after: {request: POST /swap-indexes, json: [{indexes: [books, books_new]}]}
