title: The primary key is not one field's name
status: 400
contains: "Invalid value type at `.primaryKey`"
why: One field identifies a document. There are no keys made of several fields.
fix: Give the name of one field, as a string. If it takes several values to identify a document, join them into a new field.
landed: nothing
before: {request: POST /indexes, json: {uid: books, primaryKey: [isbn, edition]}}
readback: {request: GET /indexes}
after: {request: POST /indexes, json: {uid: books, primaryKey: isbn_edition}}
