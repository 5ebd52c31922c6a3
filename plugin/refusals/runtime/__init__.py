"""What a running tool imports: it loads its catalog, raises refusals from it, and serves the guide.

Start at `catalog`, the public class. Its `install` picks one adapter:

- `mcp_server` and `fastmcp_server`, for MCP;
- `starlette_app`, `flask_app` and `django_middleware`, which send the HTTP responses that `web` makes;
- `fastapi_app` and `drf`, which compare a request with what its endpoint declares, for `invalid_arguments`.

This code runs in other people's production. It reads no private attribute of a framework, and no bytecode. Where it
cannot know whether an argument is read, it accepts the argument.
"""
