title: The new index has no uid
status: 400
message: Missing field `uid`
why: Meilisearch does not make up a name for an index.
fix: Put the name in `uid`.
landed: nothing
does_not_mean: The documents need a field called `uid`.
before: {request: POST /indexes, json: {primaryKey: id}}
readback: {request: GET /indexes}
after: {request: POST /indexes, json: {uid: books, primaryKey: id}}
