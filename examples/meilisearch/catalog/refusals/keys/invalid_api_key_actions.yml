title: A key's action is unknown
status: 400
contains: "Unknown value `documents.read` at `.actions[0]`"
why: Actions come from a fixed list, so that a typo cannot make a key that may do nothing.
fix: Send `actions` as an array. For an unknown action, the message lists those that exist. Reading is `get`, as in `documents.get`.
landed: nothing
before: {request: POST /keys, json: {actions: [documents.read], indexes: [books], expiresAt: null}}
readback: {request: GET /keys}
after: {request: POST /keys, json: {actions: [documents.get], indexes: [books], expiresAt: null}}
