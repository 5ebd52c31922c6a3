title: No API key has this uid
status: 404
message: API key `{key}` not found.
why: The path takes the `uid` or the value of a key that has not been deleted. Names are not unique, so they do not identify a key.
fix: Find the key's `uid` in `GET /keys`, which lists 20 at a time.
landed: nothing
does_not_mean: The key in your `Authorization` header was refused.
given: search_key
before: {request: DELETE /keys/Shop}
readback: {request: GET /keys}
after: {request: "DELETE /keys/${key_uid}"}
