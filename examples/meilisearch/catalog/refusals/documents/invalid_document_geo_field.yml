title: A document's position is not valid
status: 202
why: Once `_geo` is filterable or sortable, it must hold two numbers, called `lat` and `lng`, and nothing else. Changing those settings checks the stored documents too.
fix: In the document that the message names, make `_geo` an object with only `lat` and `lng`, or `null` for no position. Send that whole document, and then the call that failed.
landed: nothing
given: empty_index
examples:
  - title: An upload has `lon` for `lng`
    contains: Could not find longitude in the document
    setup: {request: PATCH /indexes/books/settings, json: {sortableAttributes: [_geo]}}
    before: {request: POST /indexes/books/documents, json: [{id: 2, _geo: {lat: 54.49, lon: -0.61}}]}
    after: {request: POST /indexes/books/documents, json: [{id: 2, _geo: {lat: 54.49, lng: -0.61}}]}
  - title: A change of settings finds a stored document with no `lat`
    contains: Could not find latitude in the document
    setup: {request: POST /indexes/books/documents, json: [{id: 2, _geo: {latitude: 54.49, lng: -0.61}}]}
    before: {request: PATCH /indexes/books/settings, json: {sortableAttributes: [_geo]}}
    readback: {request: GET /indexes/books/settings/sortable-attributes}
    after:
      - {request: POST /indexes/books/documents, json: [{id: 2, _geo: {lat: 54.49, lng: -0.61}}]}
      - {request: PATCH /indexes/books/settings, json: {sortableAttributes: [_geo]}}
