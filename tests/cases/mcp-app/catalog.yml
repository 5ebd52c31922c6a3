title: A Python MCP server as an app
executors:
  shop:
    uses: mcp
    app: shop_server:server
    timeout: 3
