title: A key's expiry is not a future date
status: 400
contains: is not a valid date
why: A key that has already expired would be useless. The message is the same for a past date and for one that cannot be read.
fix: Give a date in the future, as a string such as `2999-01-01` or `2999-01-01T12:00:00Z`. For a key that does not expire, give `null`.
landed: nothing
before: {request: POST /keys, json: {actions: [search], indexes: [books], expiresAt: 2020-01-01}}
readback: {request: GET /keys}
after: {request: POST /keys, json: {actions: [search], indexes: [books], expiresAt: 2999-01-01}}
