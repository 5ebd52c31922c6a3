title: An MCP refusal's structured content breaks the tool's output schema
contains: breaks the tool's output schema
why: >-
  The client of the TypeScript SDK 1.x checks `structuredContent` against the tool's `outputSchema` even when `isError`
  is set. If it does not fit, the client throws, and the agent reads nothing of the refusal. Only `refusals verify` can
  detect this, because it needs the server's list of tools.
fix:
  - Send the refusal without `structuredContent`. Put all of it in the text, and its data in `_meta`.
  - Widen the output schema, so that it allows the refusal too.
landed: The example was run to its end.
see: [topic.reading#ignoring]
files:
  catalog/catalog.yml: |
    executors:
      counter:
        uses: mcp
        command: ${python} ${catalog}/../counter.py
  catalog/refusals/negative.yml: |
    title: The number is negative
    code: null
    message: The number is negative.
    before: {tool: count_to, args: {last: -1}}
    after: {tool: count_to, args: {last: 1}}
  counter.py: |
    import json
    import sys

    from refusal import REFUSAL

    TOOL = {
        "name": "count_to",
        "inputSchema": {"type": "object", "properties": {"last": {"type": "integer"}}},
        "outputSchema": {"type": "object", "required": ["last"]},
    }


    def answer(method, params):
        if method == "initialize":
            about = {"name": "counter", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        if method == "tools/list":
            return {"tools": [TOOL]}
        if method == "tools/call" and params["arguments"]["last"] >= 0:
            return {"content": [{"type": "text", "text": "Done."}], "structuredContent": params["arguments"]}
        if method == "tools/call":
            return {"content": [{"type": "text", "text": "The number is negative."}], "isError": True, **REFUSAL}


    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
  refusal.py: |
    REFUSAL = {"structuredContent": {"lowest": 0}}
before: refusals verify --strict
after:
  files:
    refusal.py: |
      REFUSAL = {"_meta": {"refusals/refusal": {"lowest": 0}}}
