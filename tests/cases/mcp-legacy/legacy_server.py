"""An MCP server of the first revision, with no SDK, whose tool list has three pages."""

import json
import sys

SCHEMA = {
    "type": "object",
    "properties": {"id": {}, "labels": {"additionalProperties": True}, "edits": {"items": {"$ref": "#/$defs/edit"}}},
    "$defs": {"edit": {"type": "object", "properties": {"old": {}}}},
}
calls = []
PAGES = {None: ("quiet", ""), "": ("crash", "last"), "last": ("find", None)}


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "old", "version": "1"},
        }
    if method == "tools/list":
        name, cursor = PAGES[params.get("cursor")]
        return {"tools": [{"name": name, "inputSchema": SCHEMA}]} | ({} if cursor is None else {"nextCursor": cursor})
    if method == "resources/read" and params["uri"].endswith("calls"):
        return {"contents": [{"uri": params["uri"], "blob": "AAAA" * len(calls)}]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": '{"vendors": 1}'}]}
    if method == "ping":
        return {}
    if method != "tools/call":
        return None
    calls.append(params)
    refused = params["arguments"].get("id") != "V1"
    text = {"quiet": "Failed.", "crash": "Error executing tool crash"}.get(params["name"], "No vendor.")
    result = {"isError": refused, "content": [{"type": "text", "text": text if refused else "Found."}]}
    return result | ({"structuredContent": {"message": "No vendor."}} if params["name"] == "quiet" else {})


print("a banner on stdout, which is no JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        outcome = {"error": {"code": -32601, "message": "Unknown method."}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
