// Refusals in the words of a published catalog.json.
import { readFileSync } from "node:fs";

// {name} is a placeholder, {{name}} is a literal {name}, and every other brace is literal.
const PLACEHOLDER = /\{(\{[\p{L}_][\p{L}\p{N}_]*\})\}|\{([\p{L}_][\p{L}\p{N}_]*)\}/gu;

/** Returns refuse(name, values), which makes an MCP tool result. Values go in as they are: pass only trusted ones. */
export function loadWords(path) {
  const { refusals } = JSON.parse(readFileSync(path, "utf8"));
  return function refuse(name, values) {
    const entry = refusals.find((refusal) => refusal.id === `refusal.${name}`);
    if (!entry) throw new Error(`${path} has no refusal "${name}"`);
    const value = (key) => {
      if (!Object.hasOwn(values, key)) throw new Error(`${entry.id} needs a value for "${key}"`);
      return values[key];
    };
    const message = entry.message.replace(PLACEHOLDER, (_, literal, key) => literal ?? String(value(key)));
    const fields = Object.fromEntries(Object.keys(entry.fields).map((key) => [key, value(key)]));
    return {
      isError: true,
      content: [{ type: "text", text: `${message}\nMore: ${entry.urls.md}` }],
      structuredContent: { ...fields, code: entry.code, message },
    };
  };
}
