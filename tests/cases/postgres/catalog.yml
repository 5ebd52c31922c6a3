title: Bank
summary: A small API with PostgreSQL behind it.
base_url: https://bank.example
executors:
  api:
    uses: http
    app: bank:app
    env:
      PGHOST: 127.0.0.1
      PGPORT: ${port3}
      PGUSER: bank
      PGDATABASE: postgres
      # If your shell sets these, they would lead to your own database.
      PGHOSTADDR: null
      PGSERVICE: null
    templates:
      postgresql.conf: |
        listen_addresses = '127.0.0.1'
        port = ${port3}
        unix_socket_directories = ''
        fsync = off
    services:
      - setup: ${python} ${catalog}/not_root.py ${tmp} initdb --no-sync --auth trust --username bank db
        start: ${python} ${catalog}/not_root.py ${tmp} postgres -D db --config-file=${tmp}/postgresql.conf
        ready: pg_isready
    setup:
      - psql -X -c "CREATE TABLE accounts (name text PRIMARY KEY, balance int CHECK (balance >= 0))"
      - {request: POST /accounts, json: {name: ada, balance: 100}}
      - {request: POST /accounts, json: {name: bob, balance: 0}}
    isolate: shared
    reset: psql -X -c "TRUNCATE accounts"
    code_at: json.code
    readback: {request: GET /accounts}
