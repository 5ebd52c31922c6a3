title: Tickets
base_url: https://tickets.example
executor: shared
executors:
  shared:
    <<: &api
      uses: http
      headers: {Authorization: "Bearer ${token}"}
      setup: {request: POST /login, form: {user: clerk}, save: {token: json.token}}
      secrets: [token]
      code_at: json.code
      guards: [Authorization]
    start: ${python} -m flask --app tickets run --port ${port}
    cwd: ${catalog}
    url: http://127.0.0.1:${port}
    ready_path: /up
    start_timeout: ${env.TICKETS_START_TIMEOUT:-60}
    isolate: shared
    reset: {request: POST /reset}
  wsgi:
    <<: *api
    app: tickets:app
  shell: {uses: cli}
