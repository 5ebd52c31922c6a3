title: The index uid is not valid
status: 400
contains: is not a valid index uid
why: The uid becomes part of every URL of the index.
fix: Use only ASCII letters, digits, `-` and `_`, in a string of 1 to 400 characters.
landed: nothing
before: {request: POST /indexes, json: {uid: rare books}}
readback: {request: GET /indexes}
after: {request: POST /indexes, json: {uid: rare-books}}
