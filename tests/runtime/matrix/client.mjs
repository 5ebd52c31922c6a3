// Calls both tools with a client of the TypeScript SDK, and prints the listed tools and the results as JSON.
// Arguments: the SDK's major version, the id to send, and then a URL or a server's command.
const [version, id, ...target] = process.argv.slice(2);
const modules = {
  1: ["index", "stdio", "streamableHttp"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`),
  2: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
};
const sdk = Object.assign({}, ...(await Promise.all(modules[version].map((name) => import(name)))));

const client = new sdk.Client({ name: "matrix", version: "1" });
const [command, ...args] = target;
if (command.startsWith("http://")) {
  await client.connect(new sdk.StreamableHTTPClientTransport(new URL(command)));
} else {
  await client.connect(new sdk.StdioClientTransport({ command, args, env: process.env }));
}
// The client checks results only against schemas that it has listed.
const { tools } = await client.listTools();
const results = {};
for (const name of ["typed", "untyped"]) {
  results[name] = await client.callTool({ name, arguments: { id } });
}
await client.close();
console.log(JSON.stringify({ tools, results }));
