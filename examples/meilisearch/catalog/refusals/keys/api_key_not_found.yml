title: No API key has this uid
status: 404
message: API key `{key}` not found.
why: The path takes a key's `uid` or its value. Names are not unique, so they do not identify a key.
fix: Find the key's `uid` in `GET /keys`.
landed: nothing
does_not_mean: The key is revoked.
given: search_key
before: {request: DELETE /keys/Shop}
readback: {request: GET /keys}
after: {request: "DELETE /keys/${key_uid}"}
