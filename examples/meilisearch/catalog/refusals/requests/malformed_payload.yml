title: The body is not in the format that its header names
status: 400
why: The whole body is parsed before a task is made, so one bad line stops every document.
fix: Correct the place that the message names, or send the `Content-Type` that the body really has.
landed: nothing
given: books
examples:
  - title: NDJSON is sent as JSON
    contains: The `json` payload provided is malformed
    files:
      books.ndjson: |
        {"id": 3, "title": "Ivanhoe"}
        {"id": 4, "title": "Kim"}
    before: {request: POST /indexes/books/documents, headers: {Content-Type: application/json}, body_file: books.ndjson}
    after: {request: POST /indexes/books/documents, headers: {Content-Type: application/x-ndjson}, body_file: books.ndjson}
  - title: A CSV value has a comma and no quotes
    contains: The `csv` payload provided is malformed
    files:
      bare.csv: |
        id,title
        3,Goodbye, Mr. Chips
      quoted.csv: |
        id,title
        3,"Goodbye, Mr. Chips"
    before: {request: POST /indexes/books/documents, body_file: bare.csv}
    after: {request: POST /indexes/books/documents, body_file: quoted.csv}
