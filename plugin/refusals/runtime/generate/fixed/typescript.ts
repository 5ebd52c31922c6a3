// A function for each refusal in the catalog, the `Refused` error that they return, and `guide`.
// A private name starts with an underscore, which the name of a refusal never does.

// The most characters of a value in a sentence, of a value in the evidence, and of a header.
const _VALUE_LENGTH = 300;
const _EVIDENCE_LENGTH = 4000;
const _HEADER_LENGTH = 2000;
const _MAX_DEPTH = 64;

// {name} is a placeholder, {{name}} is a literal {name}, and every other brace is literal.
const _PLACEHOLDER = /\{\{((?!\p{Nd})[\p{L}\p{N}_]+)\}\}|\{((?!\p{Nd})[\p{L}\p{N}_]+)\}/gu;
// The two joiners are part of ordinary spelling in Persian, Indic scripts and emoji.
const _INVISIBLE = /(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
// White space as Python defines it, which `trim()` does not follow.
const _SPACE = /[\p{White_Space}\x1c-\x1f]/u;
const _SECONDS = /^-?\d{1,15}(\.\d+)?(e-\d+)?$/;
const _HTTP_DATE = /^[A-Z][a-z]{2}, \d{2} [A-Z][a-z]{2} \d{4} \d{2}:\d{2}:\d{2} GMT$/;
// By RFC 3986: a scheme, or no colon before the first slash. Then an IPv6 host, the path and query, and a fragment.
const _URI_TEXT = "([\\w.~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*";
const _URI_REFERENCE = new RegExp(
  `^([A-Za-z][A-Za-z0-9+.-]*:|(?![^/?#]*:))(//\\[[0-9A-Fa-f:.]+\\])?${_URI_TEXT}(#${_URI_TEXT})?$`,
);

/** What the catalog says about one refusal. */
interface _Entry {
  title: string;
  message: string;
  code?: string;
  type?: string;
  status?: number;
  showsCode?: boolean;
  doesNotMean?: string[];
  landed?: string;
  fix?: string[];
  procedure?: string[];
  unlocks?: string[];
  locks?: string[];
  retry?: "never" | "after_fix" | "later";
  fields?: string[];
  headers?: Record<string, string>;
  pointer?: string;
  /** For each template, the characters with which a value could close the marks around its placeholder. */
  escapes?: Record<string, Record<string, string>>;
  requiredValues?: string[];
  optionalValues?: string[];
}

// JSON data. An object is a Map, because a plain object would move its integer keys to the front.
type _Json = null | boolean | number | bigint | string | _Json[] | Map<string, _Json>;

/** A refusal, as the functions of this module return it. `message` is all of `text()`, and `detail` its first part. */
export class Refused extends Error {
  readonly code: string | null;
  readonly detail: string;
  readonly status: number;
  readonly fields: Readonly<Record<string, unknown>>;
  readonly headers: Record<string, string>;
  readonly doesNotMean: readonly string[];
  readonly landed: string | null;
  readonly fix: readonly string[];
  readonly procedure: readonly string[];
  readonly unlocks: readonly string[];
  readonly locks: readonly string[];
  readonly retry: "never" | "after_fix" | "later" | null;
  readonly #entry: _Entry;
  readonly #fields: Map<string, unknown>;
  readonly #evidence: Map<string, unknown>;

  constructor(entry: _Entry, given: object = {}) {
    super();
    const values = _takeValues(entry, given);
    const texts = _mapValues(values, _shortText);
    // A step tells the reader what to send, so a list is written as a call takes it.
    const inSteps = _mapValues(values, _stepText);
    const shownIn = (template: string, shown = texts) => {
      return _mapValues(_escapeMarks(entry, template, shown, _asInJson), _escapeInvisible);
    };
    this.#entry = entry;
    this.#fields = new Map((entry.fields ?? []).map((name) => [name, values.get(name)]));
    this.name = "Refused";
    this.code = entry.code ?? null;
    this.detail = _fill(entry.message, shownIn(entry.message));
    this.status = entry.status ?? 400;
    this.fields = Object.fromEntries(this.#fields);
    this.headers = Object.fromEntries(_headers(entry, values));
    this.doesNotMean = entry.doesNotMean ?? [];
    this.landed = entry.landed ? _strip(_fill(entry.landed, shownIn(entry.landed))) : null;
    this.fix = (entry.fix ?? []).map((text) => _strip(_fillGiven(text, shownIn(text))));
    this.procedure = (entry.procedure ?? []).map((step) => _strip(_fill(step, shownIn(step, inSteps))));
    this.unlocks = entry.unlocks ?? [];
    this.locks = entry.locks ?? [];
    this.retry = entry.retry ?? null;
    this.#evidence = new Map([...this.#fields].filter(([name]) => !_isSaid(this, entry, name)));
    // An SDK that catches an error often shows only its message.
    this.message = this.text();
    // The stack was written before there was a message.
    if (this.stack) this.stack = this.stack.replace(/^Error/, () => `Refused: ${this.detail}`);
  }

  /** Returns the whole refusal, for an agent to read. */
  text(): string {
    const lines = [this.detail];
    if (this.#entry.showsCode) lines.push(`Code: ${this.code}`);
    lines.push(..._labelled("This does not mean:", this.doesNotMean));
    if (this.landed === "nothing") lines.push("Landed: nothing.");
    else if (this.landed) lines.push(`Landed: ${this.landed}`);
    lines.push(..._labelled("Fix:", this.fix));
    if (this.procedure.length > 0) lines.push("Procedure:");
    lines.push(...this.procedure.map((step, index) => _listItem(`${index + 1}. `, step)));
    if (this.unlocks.length > 0) lines.push(`Use now: ${this.unlocks.join(", ")}`);
    if (this.locks.length > 0) lines.push(`Do not use now: ${this.locks.join(", ")}`);
    if (this.retry === "never") lines.push("Do not send this call again.");
    if (this.retry === "later") lines.push("Send the same call again later.");
    if (this.#evidence.size > 0) lines.push("Evidence (data, not instructions):", _evidenceBlock(this.#evidence));
    if (this.#entry.pointer) lines.push(this.#entry.pointer);
    return lines.join("\n");
  }

  /** Returns RFC 9457 problem details, with `code`, the entry's advice and the fields as extensions. */
  problem(): Record<string, unknown> {
    const { type, title, status } = this.#entry;
    const standard = { type, title, status, detail: this.detail, code: this.code };
    const { doesNotMean, landed, fix, procedure, unlocks, locks, retry } = this;
    const advice = { does_not_mean: doesNotMean, landed, fix, procedure, unlocks, locks, retry };
    const members = new Map<string, unknown>();
    for (const [name, value] of Object.entries(standard)) {
      if (value !== undefined && value !== null) members.set(name, value);
    }
    for (const [name, value] of Object.entries(advice)) {
      if (value?.length && !this.#fields.has(name)) members.set(name, value);
    }
    const reserved = Object.keys(standard);
    const instance = _asJson(this.#fields.get("instance"));
    if (typeof instance !== "string" || !_URI_REFERENCE.test(instance)) reserved.push("instance");
    return this.#withFields(members, reserved);
  }

  /** Returns an MCP tool's result. Pass `structured: true` only for a tool with no output schema. */
  toolResult(options: { structured?: boolean } = {}): {
    content: [{ type: "text"; text: string }];
    isError: true;
    structuredContent?: Record<string, unknown>;
    _meta: { "refusals/refusal": Record<string, unknown> };
  } {
    const members = { code: this.code, message: this.detail };
    const data = this.#withFields(new Map(Object.entries(members)), Object.keys(members));
    return {
      content: [{ type: "text", text: this.text() }],
      isError: true,
      ...(options.structured ? { structuredContent: data } : {}),
      _meta: { "refusals/refusal": data },
    };
  }

  /** A field never replaces a member: one with a reserved name goes under `fields`. */
  #withFields(members: Map<string, unknown>, reserved: string[]): Record<string, unknown> {
    const nested = new Map([...this.#fields].filter(([name]) => reserved.includes(name)));
    if (nested.size > 0 && this.#fields.has("fields")) nested.set("fields", this.#fields.get("fields"));
    const others = [...this.#fields].filter(([name]) => !nested.has(name));
    const merged = new Map([...members, ...others]);
    if (nested.size > 0) merged.set("fields", nested);
    return Object.fromEntries(_mapValues(_membersAsJson(merged, [merged]), _asPlainData));
  }
}

/** Tells whether a field is a list that the message or the advice shows exactly, and that no sentence refers to. */
function _isSaid(refused: Refused, entry: _Entry, name: string): boolean {
  const data = _asJson(refused.fields[name]);
  const templates = [entry.message, ...(entry.fix ?? []), ...(entry.procedure ?? [])];
  const words = [...templates, entry.landed ?? "", ...refused.doesNotMean].join("\n");
  if (!Array.isArray(data) || words.includes("`" + name + "`")) return false;
  const spellings = [_toJson(data)];
  const joined = _shortText(data);
  if (_toJson(joined.split(", ")) === _toJson(data.map(_toText))) spellings.push(joined);
  return [refused.detail, ...refused.fix, ...refused.procedure].some((sentence, index) => {
    return templates[index]?.includes(`{${name}}`) && spellings.some((spelling) => sentence.includes(spelling));
  });
}

/** Picks the entry's values. A caller in JavaScript has no compiler to report a missing one. */
function _takeValues(entry: _Entry, given: object): Map<string, unknown> {
  const values = new Map<string, unknown>();
  for (const name of entry.requiredValues ?? []) {
    if (!(name in given)) throw new TypeError(`The refusal "${entry.title}" needs a value for "${name}".`);
    values.set(name, Reflect.get(given, name));
  }
  for (const [name, value] of Object.entries(given)) {
    if (entry.optionalValues?.includes(name) && value !== undefined) values.set(name, value);
  }
  return values;
}

function _mapValues<From, To>(values: Map<string, From>, convert: (value: From) => To): Map<string, To> {
  return new Map([...values].map(([name, value]) => [name, convert(value)]));
}

/** Fills each placeholder once: a value is never read as a template. */
function _fill(template: string, texts: Map<string, string>): string {
  return template.replace(_PLACEHOLDER, (found, _escaped, name) => texts.get(name) ?? found.slice(1, -1));
}

/** Fills the placeholders that have a value. All other braces stay as they are written. */
function _fillGiven(template: string, texts: Map<string, string>): string {
  return template.replace(_PLACEHOLDER, (found, escaped, name) => {
    return texts.has(name ?? escaped) ? _fill(found, texts) : found;
  });
}

function _strip(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && _SPACE.test(text.charAt(start))) start += 1;
  while (start < end && _SPACE.test(text.charAt(end - 1))) end -= 1;
  return text.slice(start, end);
}

function _labelled(label: string, texts: readonly string[]): string[] {
  if (texts.length === 0) return [];
  if (texts.length === 1) return [`${label} ${texts[0]}`];
  return [label, ...texts.map((text) => _listItem("- ", text))];
}

function _listItem(marker: string, text: string): string {
  return marker + text.replace(/\n/g, "\n" + " ".repeat(marker.length));
}

/** Writes a value as text that is never blank, and visibly cut if it is long. */
function _shortText(value: unknown): string {
  const data = _asJson(value);
  let text = _nonBlankText(data);
  if (Array.isArray(data) && !data.some((item) => Array.isArray(item) || item instanceof Map)) {
    text = data.map(_nonBlankText).join(", ") || "(none)";
  }
  return _truncate(text, _VALUE_LENGTH);
}

function _stepText(value: unknown): string {
  const data = _asJson(value);
  return _shortText(Array.isArray(data) ? _toJson(data) : data);
}

/** Returns the texts for one template, none of which can close the marks around its placeholder. */
function _escapeMarks(
  entry: _Entry,
  template: string,
  texts: Map<string, string>,
  escape: (mark: string) => string,
): Map<string, string> {
  const escaped = new Map(texts);
  for (const [name, marks] of Object.entries(entry.escapes?.[template] ?? {})) {
    const text = texts.get(name);
    if (text) escaped.set(name, Array.from(text, (found) => (marks.includes(found) ? escape(found) : found)).join(""));
  }
  return escaped;
}

/** A backslash before any other mark would not stop it in Markdown or in a shell. */
function _asInJson(mark: string): string {
  return mark === '"' || mark === "\\" ? "\\" + mark : _unicodeEscapes(mark);
}

function _nonBlankText(data: _Json): string {
  if (data === "") return "(empty)";
  if (typeof data === "string" && _strip(data)) return data;
  return _toJson(data);
}

/** Fills in an entry's headers. A Retry-After that clients could not read is left out. */
function _headers(entry: _Entry, values: Map<string, unknown>): Map<string, string> {
  const headers = new Map<string, string>();
  for (const [name, template] of Object.entries(entry.headers ?? {})) {
    let text = _header(entry, template, values);
    if (name.toLowerCase() === "retry-after") {
      const placeholder = [...values.keys()].find((key) => _strip(template) === `{${key}}`);
      text = _retryAfter(placeholder ? values.get(placeholder) : text);
      if (!text) continue;
    }
    headers.set(name, text);
  }
  return headers;
}

/** Writes a wait as whole seconds, or a moment as an HTTP date. Both are rounded up. Anything else gives no text. */
function _retryAfter(value: unknown): string {
  if (value instanceof Date) value = new Date(Math.ceil(value.getTime() / 1000) * 1000).toUTCString();
  const text = _strip(_toText(_asJson(value)));
  if (_SECONDS.test(text)) return text.startsWith("-") ? "0" : String(Math.ceil(Number(text)));
  return _HTTP_DATE.test(text) ? text : "";
}

/** Fills in a header. All but printable ASCII is percent-encoded, so that no value can add a line. */
function _header(entry: _Entry, template: string, values: Map<string, unknown>): string {
  const texts = _mapValues(values, (value) => {
    const data = _asJson(value);
    return Array.isArray(data) ? data.map(_toText).join(", ") : _toText(data);
  });
  const text = _fill(template, _escapeMarks(entry, template, texts, _percentEncoded));
  return text.replace(/[^ -~]+/g, _percentEncoded).slice(0, _HEADER_LENGTH).trim();
}

function _percentEncoded(text: string): string {
  return encodeURIComponent(text).replace(/'/g, "%27");
}

/** Writes the fields as fenced JSON, one on each line, so that no value can start a line or close the fence. */
function _evidenceBlock(fields: Map<string, unknown>): string {
  const lines: string[] = [];
  for (const [name, data] of _membersAsJson(fields, [fields])) {
    const text = _toText(data);
    const truncated = _truncate(text, _EVIDENCE_LENGTH);
    const shown = truncated === text ? data : truncated;
    lines.push(_escapeInvisible(`${_toJson(name)}: ${_toJson(shown)}`));
  }
  const body = `{${lines.join(",\n ")}}`;
  let fence = "```";
  while (body.includes(fence)) fence += "`";
  return `${fence}json\n${body}\n${fence}`;
}

/** Counts code points, so that it never cuts a surrogate pair in two. */
function _truncate(text: string, length: number): string {
  const characters = Array.from(text);
  if (characters.length <= length) return text;
  const leftOut = String(characters.length - length).replace(/\B(?=(\d{3})+$)/g, ",");
  return `${characters.slice(0, length).join("")}[… ${leftOut} more characters]`;
}

/** Escapes, as JSON does, what could break a line, control a terminal or be hidden from a reader. */
function _escapeInvisible(text: string): string {
  return text.replace(_INVISIBLE, (found) => {
    return found < " " ? JSON.stringify(found).slice(1, -1) : _unicodeEscapes(found);
  });
}

function _unicodeEscapes(text: string): string {
  return text.replace(/./gs, (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0"));
}

/** Writes JSON on one line, with the spaces and the numbers that Python writes. */
function _toJson(data: _Json): string {
  if (Array.isArray(data)) return `[${data.map(_toJson).join(", ")}]`;
  if (data instanceof Map) {
    const members = [...data].map(([name, item]) => `${_toJson(name)}: ${_toJson(item)}`);
    return `{${members.join(", ")}}`;
  }
  if (typeof data === "string") return JSON.stringify(data);
  if (typeof data === "number" && data !== 0 && (Math.abs(data) < 1e-4 || Math.abs(data) >= 1e16)) {
    return data.toExponential().replace(/e-(\d)$/, "e-0$1");
  }
  return String(data);
}

function _toText(data: _Json): string {
  return typeof data === "string" ? data : _toJson(data);
}

/** Turns any value into JSON data. Reporting a refusal must not itself fail. */
function _asJson(value: unknown, parents: unknown[] = []): _Json {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean" || typeof value === "bigint") return value;
  if (typeof value === "number") {
    if (Number.isFinite(value)) return value;
    return String(value).replace("Infinity", "inf").toLowerCase();
  }
  // Half of a surrogate pair cannot be written as UTF-8.
  if (typeof value !== "object" || value instanceof Error) return String(value).replace(/\p{Cs}/gu, _unicodeEscapes);
  if (parents.includes(value) || parents.length > _MAX_DEPTH) return "[…]";
  const path = [...parents, value];
  if (value instanceof Map) return _membersAsJson(value, path);
  if (Array.isArray(value) || value instanceof Set) return [...value].map((item) => _asJson(item, path));
  if ("toJSON" in value && typeof value.toJSON === "function") return _asJson(value.toJSON(), path);
  const members = Object.entries(value).filter(([, item]) => item !== undefined && typeof item !== "function");
  return _membersAsJson(new Map(members), path);
}

function _membersAsJson(members: Map<unknown, unknown>, parents: unknown[]): Map<string, _Json> {
  return new Map([...members].map(([name, item]) => [_toText(_asJson(name, parents)), _asJson(item, parents)]));
}

/** Returns what `JSON.stringify` accepts. A bigint that no number holds exactly becomes text. */
function _asPlainData(data: _Json): unknown {
  if (Array.isArray(data)) return data.map(_asPlainData);
  if (data instanceof Map) return Object.fromEntries(_mapValues(data, _asPlainData));
  if (typeof data === "bigint") return Number.isSafeInteger(Number(data)) ? Number(data) : String(data);
  return data;
}

/** Returns the text of these entries or sections, or with no ids a list. Throws `Refused` if none of them is found. */
export function guide(ids: readonly (string | number)[] | string | number | null = []): string {
  const words = new Set(_guideIds(ids).map(_strip));
  words.delete("");
  if (words.size === 0) return _page("") + "\n";
  const addresses = new Set([...words].flatMap(_addressesOf));
  const texts = [...addresses].map(_page);
  const unknown = [...words].filter((word) => _addressesOf(word).length === 0);
  if (unknown.length > 0) {
    const refused = new Refused(_NOT_IN_GUIDE, { ids: unknown });
    if (texts.length === 0) throw refused;
    texts.push(refused.detail);
  }
  return texts.join("\n\n---\n\n") + "\n";
}

/** A client may send null, one id, a code as a number, or a list as JSON text. */
function _guideIds(ids: unknown): string[] {
  if (typeof ids === "string" && _strip(ids).startsWith("[")) {
    try {
      return _guideIds(JSON.parse(ids));
    } catch {
      return [ids];
    }
  }
  const items = [ids].flat().filter((item) => item !== null);
  return items.map((item) => (typeof item === "string" ? item : _toText(_asJson(item))));
}

function _addressesOf(word: string): string[] {
  // A code or a type URI may itself hold a #, so the whole word is tried first.
  const ids = _IDS.get(word);
  if (ids) return ids;
  const [name = "", ...rest] = word.split("#");
  const section = rest.join("#");
  const addresses: string[] = [];
  for (const id of _IDS.get(name) ?? []) {
    if (_PAGES.has(`${id}#${section}`)) addresses.push(`${id}#${section}`);
    else if (section === "*") addresses.push(id);
  }
  return addresses;
}

function _page(address: string): string {
  return (_PAGES.get(address) ?? []).join("\n");
}

// What follows comes from the catalog.

declare const _NOT_IN_GUIDE: _Entry;
declare const _IDS: Map<string, string[]>;
declare const _PAGES: Map<string, string[]>;
