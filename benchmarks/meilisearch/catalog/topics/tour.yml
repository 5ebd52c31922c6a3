title: A tour of the API
calls:
  - request: POST /indexes
    json: {uid: books, primaryKey: id}
  - request: GET /indexes
  - request: POST /indexes/books/documents
    json: [{id: 1, title: Emma, genre: romance, year: 1815}]
  - request: GET /indexes/books/documents
    query: {limit: 5}
  - request: GET /indexes/books/documents/1
  - request: PATCH /indexes/books/settings
    json: {filterableAttributes: [genre], sortableAttributes: [year]}
  - request: POST /indexes/books/search
    json: {q: emma, filter: genre = romance}
  - request: GET /tasks
  - request: POST /keys
    json: {actions: [search], indexes: [books], expiresAt: null}
    save: {search_key: json.key}
  - request: GET /keys
  - request: DELETE /indexes/books/documents/1
  - request: DELETE /indexes/books
