executors:
  filesystem:
    uses: mcp
    command: mcp-server-filesystem ${tmp}
    disposable: true
