// Loads and shows the rows that search_data.py writes, one for each entry.

const rowsByAddress = new Map();

// Loads a file once for the filter, the search box and the 404 page. A load that failed is tried again on the next call.
function loadRows(address) {
  if (!rowsByAddress.has(address)) {
    const loading = readRows(address).then((rows) => rows.map((row) => prepareRow(row, address)));
    loading.catch(() => rowsByAddress.delete(address));
    rowsByAddress.set(address, loading);
  }
  return rowsByAddress.get(address);
}

// The rows of all the files that can be loaded.
async function loadAllRows(addresses) {
  const results = await Promise.allSettled(addresses.map(loadRows));
  return results.flatMap((result) => result.value ?? []);
}

async function readRows(address) {
  if (location.protocol === "file:") return readRowsFromScript(address.replace(/\.json$/, ".js"));
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address}: ${response.status}`);
  return response.json();
}

// A page that is opened from disk may not fetch a file, but it may run one. The script puts the rows on its own element.
function readRowsFromScript(address) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = address;
    script.onload = () => resolve(script.rows);
    script.onerror = reject;
    document.head.append(script);
  });
}

// Adds the texts that a query is compared with.
function prepareRow(row, address) {
  const writtenNames = [row.code, row.name, row.type, ...(row.aliases ?? [])].filter(Boolean);
  const names = [...new Set(writtenNames.map(normalize))];
  const wordings = (row.wordings ?? []).map(([pieces, contains]) => ({
    pieces: pieces.map(normalize),
    contains: contains.map(normalize),
  }));
  const wordingTexts = wordings.map((wording) => [...wording.pieces, ...wording.contains].join(" "));
  const messages = [...wordingTexts, ...(row.replies ?? []).map(normalize)];
  const heading = `${normalize(row.title)} ${names.join(" ")}`;
  const messageText = messages.join(" ");
  const statusLines = (row.statuses ?? []).map(normalize);
  const otherText = normalize([row.kind, row.tags, row.words].join(" "));
  return {
    ...row,
    address,
    names,
    // A name such as `stale` or `404` is also a word of ordinary text. `ENOENT` and `no_file` are not.
    ordinaryNames: writtenNames.filter((name) => /^([A-Z]?[a-z]+|\d{1,3})$/.test(name)).map(normalize),
    wordings,
    messagePairs: messages.map((message) => [...new Set(wordPairs(wordsOf(message)))]),
    heading,
    messageText,
    statusLines,
    allText: `${heading} ${messageText} ${statusLines.join(" ")} ${otherText}`,
  };
}

function pageAddress(row) {
  // Where pages end in .html, as on disk, a folder's address may not lead to its page.
  // A theme's search page has that ending on every site.
  const pagesAreFiles = location.pathname.endsWith(".html") && !location.pathname.endsWith("/search.html");
  const file = pagesAreFiles ? "index.html" : "";
  return new URL(`../${encodeURIComponent(row.name)}/${file}`, row.address).href;
}

// Fills the list with a copy of the template for each row.
function renderRows(list, template, rows) {
  const items = rows.map((row) => {
    const item = template.content.firstElementChild.cloneNode(true);
    const link = item.querySelector("a");
    link.href = pageAddress(row);
    link.textContent = row.title;
    const facts = [row.code, row.status, row.kind, row.retired && "retired"];
    const cells = [...item.querySelector(".rf-meta").children];
    cells.forEach((cell, index) => (cell.textContent = facts[index] ?? ""));
    item.querySelector(".rf-gist").textContent = row.gist ?? "";
    return item;
  });
  list.replaceChildren(...items);
}

// Waits for the whole page. An element is connected before the parser has reached its children.
async function documentParsed() {
  if (document.readyState !== "loading") return;
  await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
}
