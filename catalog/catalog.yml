format_version: 1
title: Backoffice
summary: The documents, payables, expenses, archive, refunds and scheduled tasks of a fictional instrument maker.
base_url: ${env.SITE_URL:-http://127.0.0.1:8000/}
coverage: {paths: ../examples/backoffice, regex: 'refuse\(\s*"(\w+)"'}

x-tool-calls: &tool-calls
  # The books are in memory, or in the example's own folder.
  disposable: true
  version: {tool: read_version, save: {version: json.version}}
  code_at: json.code
  guards: [if_text]
  # Every change enters the journal, so an unchanged journal shows that nothing landed.
  readback: {tool: read_journal}
  every_refusal: {contains: "More: guide(", lacks: Traceback}

executor: python
executors:
  python:
    <<: *tool-calls
    uses: python
    target: examples.backoffice.office:Backoffice
    env: {BACKOFFICE_DB: ":memory:", BACKOFFICE_ROLE: manager, BACKOFFICE_CONVERSATION: month-end}

  # An MCP server is slow to start, so its examples share one, and the books are restored between them.
  mcp: &mcp
    <<: *tool-calls
    uses: mcp
    command: ${python} -m examples.backoffice mcp
    env: &mcp-env
      PYTHONPATH: ${catalog}/..
      BACKOFFICE_DB: ${tmp}/books.db
      BACKOFFICE_ROLE: manager
      BACKOFFICE_CONVERSATION: month-end
    isolate: shared
    reset: ${python} -m examples.backoffice reset ${tmp}/books.db

  mcp-clerk:
    <<: *mcp
    env: {<<: *mcp-env, BACKOFFICE_ROLE: clerk}

  http:
    uses: http
    app: examples.backoffice.http_app:app
    env: {BACKOFFICE_DB: ":memory:", BACKOFFICE_ROLE: manager, BACKOFFICE_CONVERSATION: month-end}
    disposable: true
    public_url: https://backoffice.example
    version: {request: GET /version, save: {version: json.version}}
    code_at: json.type
    guards: [if_text]
    readback: {request: GET /journal}
    every_refusal: {that: "starts_with(headers.\"content-type\", 'application/problem+json')"}

lint:
  max_words: 120
  banned: [simply, obviously, oops, something went wrong]
