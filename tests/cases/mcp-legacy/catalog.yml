title: An MCP server of the first revision
executors:
  old:
    uses: mcp
    command: ["${python}", "${catalog}/legacy_server.py"]
