"""What a running tool imports: it loads its catalog, raises refusals from it, and serves the guide.

Start at `catalog`, the public class. `loading` makes one, `wording` fills in an entry's text, and `mcp_server` and
`web` install it in a server.
"""
