executors:
  sqlite:
    uses: mcp
    command: mcp-server-sqlite --db-path ${tmp}/shop.db
    disposable: true
