title: An MCP server with bearer tokens
executors:
  notes:
    uses: mcp
    start: ${python} ${catalog}/auth_server.py ${port}
    url: http://127.0.0.1:${port}/mcp
    isolate: shared
    headers: {Authorization: Bearer token-of-reader}
    roles:
      admin: {headers: {Authorization: Bearer token-of-admin}}
      guest: {headers: {Authorization: Bearer token-of-guest}}
      helper: {headers: {Authorization: "Bearer ${token}"}}
      stranger: {basic_auth: "someone:a-password"}
      anonymous: {headers: {Authorization: null}}
