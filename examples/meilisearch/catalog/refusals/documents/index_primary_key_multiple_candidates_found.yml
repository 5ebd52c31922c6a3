title: Several fields could be the primary key
status: 202
contains: fields ending with `id` in their names
why: Meilisearch guesses the primary key only if exactly one field's name ends in `id`. `paid` counts too, and a field called just `id` gets no priority.
fix: Say which one it is with the `primaryKey` parameter.
landed: The index now exists, and is empty.
before: {request: POST /indexes/reviews/documents, json: [{id: 1, book_id: 2}]}
readback: {request: GET /indexes/reviews/stats, expect: {json: {numberOfDocuments: 0}}}
after: {request: POST /indexes/reviews/documents, query: {primaryKey: id}, json: [{id: 1, book_id: 2}]}
