"""What a running tool imports: it loads its catalog, raises refusals from it, and serves the guide.

Start at `catalog`, the public class. `loading` makes one, and `wording` fills in an entry's text. `mcp_server` and
`fastmcp_server` install it in an MCP server.

`web` makes HTTP responses as plain data, and `starlette_app`, `flask_app` and `django_middleware` send them. For
`invalid`, `fastapi_app` and `drf_views` compare a request with what its endpoint declares.
"""
