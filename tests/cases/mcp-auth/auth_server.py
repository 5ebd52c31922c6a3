"""A server behind the SDK's bearer auth. The SDK checks one scope for all requests, and a gateway one for `erase`."""

import sys

import uvicorn
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver.exceptions import ToolError
from starlette.requests import Request
from starlette.responses import JSONResponse

PORT = int(sys.argv[1])
SCOPES = {"token-of-admin": ["read", "erase"], "token-of-reader": ["read"], "token-of-guest": []}


class Tokens:
    async def verify_token(self, token):
        if token not in SCOPES:
            return None
        return AccessToken(token=token, client_id=token, scopes=SCOPES[token])


class Notes(MCPServer):
    async def list_tools(self):
        tools = await super().list_tools()
        return [tool for tool in tools if tool.name != "audit" or is_admin()]


def is_admin():
    return "erase" in get_access_token().scopes


auth = AuthSettings(issuer_url="https://login.example.com", resource_server_url=None, required_scopes=["read"])
server = Notes("notes", token_verifier=Tokens(), auth=auth, log_level="WARNING")


@server.tool()
def read(id: str):
    if id != "n1":
        raise ToolError("No such note.")
    return "Buy milk."


@server.tool()
def erase(id: str):
    return "Erased."


@server.tool()
def export():
    return "Exported."


@server.tool()
def audit():
    if not is_admin():
        raise MCPError(-32001, "Admins only.")
    return "All is well."


@server.tool()
def new_token():
    SCOPES["token-of-helper"] = ["read", "erase"]
    return {"token": "token-of-helper"}


def denial(request):
    if "erase" in SCOPES.get(request.headers.get("authorization", "").removeprefix("Bearer "), ["erase"]):
        return None
    if request.headers.get("mcp-name") == "erase":
        challenge = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="erase"'}
        return JSONResponse(
            {"error": "insufficient_scope", "error_description": "Required scope: erase"}, 403, challenge
        )
    if request.headers.get("mcp-name") == "export":
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": {"code": -32003, "message": "No exports."}}, 403)
    return None


mcp_app = server.streamable_http_app()


async def gateway(scope, receive, send):
    response = denial(Request(scope)) if scope["type"] == "http" else None
    await (response or mcp_app)(scope, receive, send)


uvicorn.run(gateway, port=PORT, log_level="warning")
