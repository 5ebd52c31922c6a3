title: Meilisearch
summary: An unofficial catalog of the errors of Meilisearch, a search server. It is not affiliated with Meilisearch.
base_url: https://docs.example.org/meilisearch/

lint:
  # A search or a lookup has nothing that it could change, so only the entries about writes say what landed.
  ignore: [landed_unstated]

fixtures:
  books:
    setup:
      request: POST /indexes/books/documents
      query: {primaryKey: id}
      json: [{id: 1, title: Emma, genre: romance, year: 1815}, {id: 2, title: Dracula, genre: horror, year: 1897}]
  genre_filter:
    given: books
    setup: {request: PATCH /indexes/books/settings, json: {filterableAttributes: [genre]}}
  empty_index:
    setup: {request: POST /indexes, json: {uid: books, primaryKey: id}}
  search_key:
    setup:
      request: POST /keys
      json: {name: Shop, actions: [search], indexes: [books], expiresAt: null}
      save: {search_key: json.key, key_uid: json.uid}
  write_key:
    setup:
      request: POST /keys
      json: {name: Importer, actions: [documents.add, tasks.get], indexes: [books], expiresAt: null}
      save: {write_key: json.key}

executors:
  meilisearch:
    uses: http
    disposable: true
    start: meilisearch --no-analytics --http-addr 127.0.0.1:${port} --max-indexing-threads 1
    env:
      MEILI_MASTER_KEY: example-master-key-0123
      # The default is 100 MB. A small limit lets a small file show `payload_too_large`.
      MEILI_HTTP_PAYLOAD_SIZE_LIMIT: 1 KiB
    url: http://127.0.0.1:${port}
    public_url: http://localhost:7700
    ready_path: /health
    version: {request: GET /version, save: {version: json.pkgVersion}}
    headers: {Authorization: Bearer example-master-key-0123}
    roles:
      anonymous: {headers: {Authorization: null}}
      shop: {headers: {Authorization: "Bearer ${search_key}"}}
      importer: {headers: {Authorization: "Bearer ${write_key}"}}
    # A write becomes a task, and the finished task is the real answer. Most say 202, but `DELETE /tasks` says 200.
    poll:
      when: json.status == 'enqueued'
      save: {task: json.taskUid}
      step: {request: "GET /tasks/${task}", until: json.finishedAt}
    refused_if: json.status == 'failed'
    code_at: json.code || json.error.code
    message_at: json.message || json.error.message
    # Entries about anything but documents have a readback of their own.
    readback: {request: GET /indexes/books/documents}
    redact:
      '\b[0-9a-f]{64}\b': "[key]"
