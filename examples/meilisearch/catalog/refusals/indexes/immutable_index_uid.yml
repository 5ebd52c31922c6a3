title: An index cannot be renamed
status: 400
contains: Immutable field `uid`
kind: detour
why: An update can change only the primary key of an index.
procedure:
  - Create an empty index with the new uid.
  - Swap the two indexes.
  - Delete the old one, which is now empty.
landed: nothing
given: books
before: {request: PATCH /indexes/books, json: {uid: novels}}
readback: {request: GET /indexes}
after:
  - {request: POST /indexes, json: {uid: novels}}
  - {request: POST /swap-indexes, json: [{indexes: [books, novels]}]}
  - {request: DELETE /indexes/books}
  - {request: GET /indexes/novels/documents, expect: {json: {total: 2}}}
