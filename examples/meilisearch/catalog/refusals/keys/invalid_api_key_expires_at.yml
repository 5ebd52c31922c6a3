title: A key's expiry is not a future date
status: 400
contains: is not a valid date
why: A key that has already expired would be useless. The message is the same for a past date and for one that cannot be read.
fix: Give a date in the future, or `null` for a key that does not expire.
landed: nothing
before: {request: POST /keys, json: {actions: [search], indexes: [books], expiresAt: 2020-01-01}}
readback: {request: GET /keys}
after: {request: POST /keys, json: {actions: [search], indexes: [books], expiresAt: 2999-01-01}}
