// Backoffice's vendor lookup, a second time. Its refusals and its guide come from errors.ts, which is generated.
import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { guide, vendorUnknown } from "./errors.js";

interface Vendor {
  vendor_id: number;
  name: string;
}

// The path starts at dist/, where the compiled file is.
const vendorsFile = new URL("../../backoffice/vendors.json", import.meta.url);
const vendors: Vendor[] = JSON.parse(readFileSync(vendorsFile, "utf8"));
const server = new McpServer({ name: "backoffice-vendors", version: "1.1.0" });

function answer(data: object) {
  return { content: [{ type: "text" as const, text: JSON.stringify(data) }], structuredContent: { ...data } };
}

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
    return vendorUnknown({ vendor_id, first_id: Math.min(...ids), last_id: Math.max(...ids) }).toolResult();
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

server.registerTool(
  "guide",
  {
    description: "Explains refusals and topics by id. With no ids, it lists them.",
    inputSchema: z.object({ ids: z.union([z.array(z.string()), z.string()]).nullish() }),
  },
  // For an unknown id, guide throws, and the SDK sends the error's message.
  ({ ids }) => ({ content: [{ type: "text", text: guide(ids) }] }),
);

await server.connect(new StdioServerTransport());
