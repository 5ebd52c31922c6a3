title: The primary key cannot be guessed
status: 202
contains: The primary key inference failed as the engine did not find any field
why: An index without a primary key looks for a top-level field whose name ends in `id`. These documents have none.
fix: Send the documents again with the `primaryKey` parameter. Name a field that is different in each one, because documents with the same value replace each other.
landed: The index now exists, and is empty.
before: {request: POST /indexes/authors/documents, json: [{slug: austen}]}
readback: {request: GET /indexes/authors/stats, expect: {json: {numberOfDocuments: 0}}}
after: {request: POST /indexes/authors/documents, query: {primaryKey: slug}, json: [{slug: austen}]}
