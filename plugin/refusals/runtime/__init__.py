"""What a running tool imports: it loads its catalog, raises refusals from it, and serves the guide.

Start at `catalog`, the public class. `loading` makes one, and `wording` fills in an entry's text. `mcp_server`,
`fastmcp_server` and `web` install it in a server.
"""
