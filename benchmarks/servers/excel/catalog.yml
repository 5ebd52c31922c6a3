executors:
  excel:
    uses: mcp
    command: excel-mcp-server stdio --allow-dir ${tmp}
    disposable: true
