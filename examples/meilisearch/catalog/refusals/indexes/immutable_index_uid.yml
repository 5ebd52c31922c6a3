title: An index cannot be renamed
status: 400
contains: Immutable field `uid`
kind: detour
why: An update can change only the primary key of an index. It refuses `uid` even if the value is the present one.
procedure:
  - If you do not want a new name, leave `uid` out of the body. Skip the other steps.
  - To rename, stop the clients that use the index, and create an empty index with the new uid.
  - Swap the two indexes. Point the clients at the new uid, with API keys that allow it.
  - When the swap's [task](topic.tasks) has succeeded, the old uid holds the empty index. Delete it.
landed: nothing
given: books
before: {request: PATCH /indexes/books, json: {uid: novels}}
readback: {request: GET /indexes}
after:
  - {request: POST /indexes, json: {uid: novels}}
  - {request: POST /swap-indexes, json: [{indexes: [books, novels]}]}
  - {request: GET /indexes/novels/documents, expect: {json: {total: 2}}}
  - {request: DELETE /indexes/books, expect: {json: {details: {deletedDocuments: 0}}}}
