title: The request names no index
status: 400
message: Missing field `uid`
why: Meilisearch does not make up a name for a new index, or choose an index to search.
fix: Put the name of a new index in `uid`. In a multi-search, give each query an `indexUid`.
landed: nothing
does_not_mean: The documents need a field called `uid`.
before: {request: POST /indexes, json: {primaryKey: id}}
readback: {request: GET /indexes}
after: {request: POST /indexes, json: {uid: books, primaryKey: id}}
