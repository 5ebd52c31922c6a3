title: The body is over the size limit
status: 413
contains: The provided payload reached the size limit
why: The server limits the size of one request. The default is 100 MB, and the server of this example has 1 KiB.
fix:
  - Split the documents over several requests.
  - Start the server with a larger `--http-payload-size-limit`.
landed: nothing
given: empty_index
before: {request: POST /indexes/books/documents, body_file: "${catalog}/data/stories.csv"}
after:
  - {request: POST /indexes/books/documents, body_file: "${catalog}/data/stories-1.csv"}
  - {request: POST /indexes/books/documents, body_file: "${catalog}/data/stories-2.csv"}
  - {request: GET /indexes/books/stats, expect: {json: {numberOfDocuments: 40}}}
