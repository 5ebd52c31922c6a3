title: The index uid is taken
status: 202
message: Index `{uid}` already exists.
why: Creating an index never replaces one. The uid is compared when the [task](topic.tasks) runs, so the request itself is accepted.
fix: Go on with the index that is there if it is yours, or choose another uid.
landed: nothing
given: empty_index
before: {request: POST /indexes, json: {uid: books, primaryKey: isbn}}
readback: {request: GET /indexes}
after: {request: POST /indexes, json: {uid: books_by_isbn, primaryKey: isbn}}
