// Serves the tools `typed` and `untyped` with the TypeScript SDK. Arguments: the generated module, compiled, and a port.
const { createServer } = require("node:http");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { z } = require("zod");

const [generated, port] = process.argv.slice(2);
const { staleEtag } = require(generated);

function documents() {
  const server = new McpServer({ name: "documents", version: "1" });
  const inputSchema = { id: z.string() };
  server.registerTool("typed", { inputSchema, outputSchema: { result: z.string() } }, ({ id }) =>
    staleEtag({ id, current: "v8" }).toolResult(),
  );
  server.registerTool("untyped", { inputSchema }, ({ id }) =>
    staleEtag({ id, current: "v8" }).toolResult({ structured: true }),
  );
  return server;
}

async function answer(request, response) {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await documents().connect(transport);
  await transport.handleRequest(request, response);
}

if (port) {
  createServer(answer).listen(Number(port), "127.0.0.1");
} else {
  documents().connect(new StdioServerTransport());
}
