// Backoffice's vendor lookup, a second time. No refusal is worded here.
import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { loadWords } from "./words.js";

if (process.argv.length !== 3) {
  console.error("usage: node server.js PATH/TO/catalog.json");
  process.exit(2);
}

const refuse = loadWords(process.argv[2]);
const vendors = JSON.parse(readFileSync(new URL("../backoffice/vendors.json", import.meta.url), "utf8"));
const answer = (data) => ({ content: [{ type: "text", text: JSON.stringify(data) }], structuredContent: data });
const server = new McpServer({ name: "backoffice-vendors", version: "1.1.0" });

server.registerTool(
  "get_vendor",
  {
    description: "Reads one vendor by its id. search_vendors finds an id from a name.",
    inputSchema: z.strictObject({ vendor_id: z.int() }),
  },
  ({ vendor_id }) => {
    const vendor = vendors.find((row) => row.vendor_id === vendor_id);
    if (vendor) return answer(vendor);
    const ids = vendors.map((row) => row.vendor_id);
    return refuse("vendor_unknown", { vendor_id, first_id: Math.min(...ids), last_id: Math.max(...ids) });
  },
);

server.registerTool(
  "search_vendors",
  {
    description: "Finds the vendors whose name holds this text, whatever the letter case.",
    inputSchema: z.strictObject({ name: z.string().min(1) }),
  },
  ({ name }) => {
    const found = vendors.filter((row) => row.name.toLowerCase().includes(name.toLowerCase()));
    return answer({ vendors: found, searched: vendors.length });
  },
);

await server.connect(new StdioServerTransport());
