title: A new key does not say when it expires
status: 400
message: Missing field `expiresAt`
why: There is no default, so nobody makes a permanent key by accident.
fix: Add `expiresAt`, with a date or `null`.
landed: nothing
does_not_mean: Every key must expire.
before: {request: POST /keys, json: {actions: [search], indexes: [books]}}
readback: {request: GET /keys}
after: {request: POST /keys, json: {actions: [search], indexes: [books], expiresAt: null}}
