title: A document's position is incomplete
status: 202
contains: Could not find longitude in the document
why: Once `_geo` is filterable or sortable, it must hold two numbers, called `lat` and `lng`.
fix: Rename `lon` or `longitude` to `lng`, and send the documents again.
landed: nothing
given: empty_index
setup: {request: PATCH /indexes/books/settings, json: {sortableAttributes: [_geo]}}
before: {request: POST /indexes/books/documents, json: [{id: 2, _geo: {lat: 54.49, lon: -0.61}}]}
after: {request: POST /indexes/books/documents, json: [{id: 2, _geo: {lat: 54.49, lng: -0.61}}]}
