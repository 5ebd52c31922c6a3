title: The key's uid is taken
status: 409
contains: is already an existing API key
why: A key's value is made from its `uid` and the master key, so two keys with one `uid` would be the same secret.
fix: Read `GET /keys/{uid}`, since an earlier try may have made the key that you want. For a second key, leave out `uid`.
landed: nothing
given: search_key
before: {request: POST /keys, json: {uid: "${key_uid}", actions: [search], indexes: ["*"], expiresAt: null}}
readback: {request: GET /keys}
after: {request: POST /keys, json: {actions: [search], indexes: ["*"], expiresAt: null}}
