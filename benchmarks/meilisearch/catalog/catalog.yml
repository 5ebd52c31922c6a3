title: Meilisearch
base_url: https://docs.example.org/meilisearch/

executors:
  meilisearch:
    uses: http
    start: meilisearch --no-analytics --http-addr 127.0.0.1:${port} --max-indexing-threads 1
    env: {MEILI_MASTER_KEY: example-master-key-0123}
    url: http://127.0.0.1:${port}
    ready_path: /health
    disposable: true
    headers: {Authorization: Bearer example-master-key-0123}
    roles:
      shop: {headers: {Authorization: "Bearer ${search_key}"}}
    poll:
      when: json.status == 'enqueued'
      save: {task: json.taskUid}
      step: {request: "GET /tasks/${task}", until: json.finishedAt}
    refused_if: json.status == 'failed'
    code_at: json.code || json.error.code
    message_at: json.message || json.error.message
