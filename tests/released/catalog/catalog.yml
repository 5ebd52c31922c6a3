# Uses every key of format 1. Only the executor `tool` is ever run.
format_version: 1
title: Every key
summary: Stands for the catalogs that users have written.
base_url: https://example.org/docs/
executor: tool
lint: {ignore: [never_repeated], max_words: 200, banned: [simply]}
accept_breaking: {refusal.removed: It was never sent.}
executors:
  tool:
    uses: python
    target: every_key_tool
    refuses_with: [refusals.Refused]
    code_at: json.code
  api:
    uses: http
    url: http://127.0.0.1:${port}
    headers: {Authorization: "Bearer ${token}"}
    code_at: json.code
    code_regex: '^(\w+)$'
    message_at: json.detail
    refused_if: json.error
    every_refusal: {lacks: Traceback, that: json.code}
    files: {config.ini: "debug = no\n"}
    setup: {request: POST /login, form: {user: clerk}, save: {token: json.token}, note: Log in.}
    readback: {request: GET /documents}
    guards: [If-Match]
    start: ${python} -m api --port ${port}
    ready_path: /up
    start_timeout: 10
    cwd: ${catalog}
    env: {MODE: test, HOME: null}
    timeout: 5
    isolate: shared
    reset: {request: POST /reset}
    secrets: [token]
    redact: {'\d{4}-\d\d-\d\d': DATE}
    public_url: https://api.example.org
  app: {uses: http, app: "api:app"}
  server: {uses: mcp, command: [api, --stdio]}
  shell: {uses: cli, refuses_with: [1, 128]}
