title: The route does not take this content type
status: 415
contains: Accepted values for the Content-Type header are
why: The header decides how the body is parsed. `curl -d` labels any body as a form, unless you set the header.
fix:
  - Set `Content-Type` to a type that the message lists, and send the body in that format.
  - If the message is about a CSV delimiter and the body is not CSV, leave out `csvDelimiter`.
landed: nothing
given: books
before: {request: POST /indexes/books/documents, headers: {Content-Type: application/x-www-form-urlencoded}, body: '[{"id": 3}]'}
after: {request: POST /indexes/books/documents, headers: {Content-Type: application/json}, body: '[{"id": 3}]'}
