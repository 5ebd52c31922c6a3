title: The key's uid is taken
status: 409
contains: is already an existing API key
why: A key's value is made from its `uid` and the master key, so two keys with one `uid` would be the same secret.
fix: Leave out `uid` to get a new one.
landed: nothing
given: search_key
before: {request: POST /keys, json: {uid: "${key_uid}", actions: [search], indexes: ["*"], expiresAt: null}}
readback: {request: GET /keys}
after: {request: POST /keys, json: {actions: [search], indexes: ["*"], expiresAt: null}}
