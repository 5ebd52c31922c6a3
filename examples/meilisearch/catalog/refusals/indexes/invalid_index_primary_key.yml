title: The primary key is not one field's name
status: 400
contains: "Invalid value type at `.primaryKey`"
why: One field identifies a document. There are no keys made of several fields.
fix: Join the values into one field of each document, and give that field's name as a string.
landed: nothing
before: {request: POST /indexes, json: {uid: books, primaryKey: [isbn, edition]}}
readback: {request: GET /indexes}
after: {request: POST /indexes, json: {uid: books, primaryKey: isbn_edition}}
