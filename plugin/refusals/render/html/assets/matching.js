// Prepares and compares texts. This file and search.js are joined into one function, so they share their names.

const TERMINAL_COLOUR = /(\x1b|\\u001b|\\x1b)\[[\d;]*m/gi;
const UNICODE_ESCAPE = /\\u([0-9a-f]{4})/gi;
const ESCAPED_LINE_BREAK = /\\+[nrt]/g;
const ACCENT = /[\u0300-\u036f]/g;
// Unicode does not split these into a plain letter and an accent.
const PLAIN_FORMS = {
  ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i",
  "‘": "'", "’": "'", "“": '"', "”": '"',
};
const HAS_A_PLAIN_FORM = new RegExp(`[${Object.keys(PLAIN_FORMS).join("")}]`, "g");
// What identifies an error is near its start, and the rest would only slow the comparison.
const LONGEST_QUERY = 4000;

// Removes the differences that a reader does not mean: case, accents, line breaks, and the escapes of logs and JSON.
function normalize(text) {
  return text
    .replace(TERMINAL_COLOUR, "")
    .replace(UNICODE_ESCAPE, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
    .replace(ESCAPED_LINE_BREAK, " ")
    .replaceAll("\\", "")
    .normalize("NFKD")
    .replace(ACCENT, "")
    .toLowerCase()
    .replace(HAS_A_PLAIN_FORM, (character) => PLAIN_FORMS[character])
    .replace(/\s+/g, " ")
    .trim();
}

function wordsOf(text) {
  return text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

// Each word with the one after it. The words a, b, c give "a b" and "b c".
function wordPairs(words) {
  return words.slice(1).map((word, index) => `${words[index]} ${word}`);
}

// What the reader typed or pasted, in the forms in which it is compared.
function readQuery(typed) {
  const text = normalize(typed).slice(0, LONGEST_QUERY);
  const words = wordsOf(text);
  return { text, words: [...new Set(words)], pairs: new Set(wordPairs(words)) };
}

// A paste may hold a secret, and an address goes to the site's host. So the reader's text is kept in the tab's storage.
// `history.state` would not do, because Material replaces it whenever the page scrolls.
function keepText(key, text) {
  try {
    sessionStorage.setItem(`refusals ${key}`, text.slice(0, LONGEST_QUERY));
  } catch {
    // The reader has turned storage off.
  }
}

function keptText(key) {
  try {
    return sessionStorage.getItem(`refusals ${key}`) ?? "";
  } catch {
    return "";
  }
}

// Names this visit to the page, so that Back finds its text and a new visit does not. An old browser has only the address.
function historyEntry() {
  return `${window.navigation?.currentEntry?.key} ${location.pathname}${location.search}`;
}

// Counts the characters to add, remove or replace to turn one text into the other.
// Two swapped neighbours count as half, because a swap keeps all the right characters.
function editDistance(a, b) {
  const table = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    table[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const replacing = a[i - 1] === b[j - 1] ? 0 : 1;
      let fewest = Math.min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + replacing);
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (isSwap) fewest = Math.min(fewest, table[i - 2][j - 2] + 0.5);
      table[i][j] = fewest;
    }
  }
  return table[a.length][b.length];
}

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

// Tells how surely a text is an entry's error. A point is worth about one character of matching message.

const POINTS_FOR_THE_NAME_ALONE = 1e6;
const POINTS_FOR_A_LABELLED_NAME = 300;
const POINTS_FOR_A_MENTIONED_NAME = 10;
// A shorter wording, such as "is not", is in ordinary text by chance. It is in bytes, so Chinese needs fewer characters.
const SHORTEST_WORDING = 8;
const FEWEST_SHARED_PAIRS = 3;

// What replies put before their code: `error[`, `"code": "`, `Code: `, or the start of an id or of a type URI.
const LABEL = /(\[|(code|error|type)["']? ?[:=] ?["']?|refusal[./])$/;
const LONGEST_LABEL = 12;
const ONE_ORDINARY_WORD = /^[\p{P} ]*[a-z]*[\p{P} ]*$/u;
const PART_OF_A_NAME = /[\p{L}\p{N}_-]/u;

// Zero means that nothing in the query points to this row.
function recognitionPoints(row, query) {
  if (row.names.includes(query.text) && !row.ordinaryNames.includes(query.text)) return POINTS_FOR_THE_NAME_ALONE;
  const forName = highest(row.names, (name) => namePoints(row, name, query.text));
  const forWording = highest(row.wordings, (wording) => wordingPoints(wording, query.text));
  const forSimilarity = highest(row.messagePairs, (pairs) => similarityPoints(pairs, query.pairs));
  return forName + forWording + forSimilarity;
}

function highest(items, rate) {
  return Math.max(0, ...items.map(rate));
}

function namePoints(row, name, text) {
  const places = placesOfName(name, text);
  const labelled = places.find((place) => isLabelled(name, place, text));
  if (labelled !== undefined) {
    // A reply gives its own code first, and may then quote others.
    return POINTS_FOR_A_LABELLED_NAME / (1 + labelled / 200);
  }
  if (places.length && !row.ordinaryNames.includes(name)) return POINTS_FOR_A_MENTIONED_NAME;
  return 0;
}

// Where the text has the name, other than as part of a longer one.
function placesOfName(name, text) {
  const places = [];
  if (!name) return places;
  for (let place = text.indexOf(name); place >= 0; place = text.indexOf(name, place + 1)) {
    const neighbours = text.charAt(place - 1) + text.charAt(place + name.length);
    if (!PART_OF_A_NAME.test(neighbours)) places.push(place);
  }
  return places;
}

function isLabelled(name, place, text) {
  if (place === 0) return text[name.length] === ":";
  return LABEL.test(text.slice(Math.max(0, place - LONGEST_LABEL), place));
}

// The length of the wording's `message` and of its `contains`, each if the text has all of it.
function wordingPoints(wording, text) {
  const found = [];
  if (hasInOrder(text, wording.pieces)) found.push(...wording.pieces);
  if (wording.contains.every((part) => text.includes(part))) found.push(...wording.contains);
  if (!found.length) return 0;
  const matched = found.join(" ");
  if (ONE_ORDINARY_WORD.test(matched) || new TextEncoder().encode(matched).length < SHORTEST_WORDING) return 0;
  return matched.length;
}

function hasInOrder(text, pieces) {
  let position = 0;
  for (const piece of pieces) {
    position = text.indexOf(piece, position);
    if (position < 0) return false;
    position += piece.length;
  }
  return true;
}

// For part of a message, or a message with other values: half of either text's pairs of words must be in the other.
function similarityPoints(messagePairs, queryPairs) {
  const shared = messagePairs.filter((pair) => queryPairs.has(pair));
  if (shared.length < FEWEST_SHARED_PAIRS) return 0;
  if (shared.length < Math.min(messagePairs.length, queryPairs.size) / 2) return 0;
  // Most words are in two pairs.
  const characters = shared.join("").length / 2;
  // Of two messages that share as much, the one with less left over is the closer.
  return characters + shared.length / messagePairs.length;
}

// Chooses and orders rows. Each function returns the best row first.

// The rows that `rate` gives more than zero.
function ranked(rows, rate) {
  const rated = rows.map((row) => ({ row, points: rate(row) }));
  const found = rated.filter(({ points }) => points > 0);
  found.sort((a, b) => b.points - a.points);
  return found.map(({ row }) => row);
}

// For the site's search box: only the rows whose error the query is.
function recognizedRows(rows, query) {
  return ranked(rows, (row) => recognitionPoints(row, query));
}

// For the index's filter: the recognized rows, and then those that have the typed words.
function filteredRows(rows, query) {
  return ranked(rows, (row) => recognitionPoints(row, query) + typedWordsPoints(row, query));
}

// A typed word may be any part of a word of the entry.
function typedWordsPoints(row, query) {
  if (row.names.includes(query.text)) return 9;
  // Such as "HTTP/1.1 409 Conflict". A status with no phrase is only a number, which may be there by chance.
  if (row.statusLines.some((line) => line.includes(" ") && query.text.includes(line))) return 8;
  if (!query.words.length || !query.words.every((word) => row.allText.includes(word))) return 0;
  const wordsInHeading = query.words.filter((word) => row.heading.includes(word));
  let points = 1 + wordsInHeading.length / query.words.length;
  if (row.names.some((name) => name.includes(query.text))) points += 2;
  if (row.heading.includes(query.text)) points += 2;
  if (row.messageText.includes(query.text)) points += 1;
  return points;
}

// For a message whose wording has changed: the rows that share most words with it, or that it names.
function rowsWithCommonWords(rows, query) {
  const isLongEnough = (word) => word.length > 2;
  const wanted = new Set(query.words.filter(isLongEnough));
  const found = ranked(rows, (row) => {
    const words = [...new Set(wordsOf(row.messageText || row.heading))].filter(isLongEnough);
    const shared = words.filter((word) => wanted.has(word)).length;
    if (shared >= 2 && shared >= Math.min(wanted.size, words.length) / 2) return shared + shared / words.length;
    return row.names.some((name) => placesOfName(name, query.text).length) ? 1 : 0;
  });
  return found.slice(0, 10);
}

// For a typo in a code: the rows with a name that is nearly this one.
function rowsWithSimilarName(rows, text) {
  const withoutPunctuation = (name) => wordsOf(name).join("");
  const wanted = withoutPunctuation(text).slice(0, 80);
  if (!wanted) return [];
  const found = ranked(rows, (row) => highest(row.names, (name) => nameSimilarity(wanted, withoutPunctuation(name))));
  return found.slice(0, 5);
}

function nameSimilarity(wanted, name) {
  const typosAllowed = Math.max(1, Math.floor(wanted.length / 3));
  if (Math.abs(name.length - wanted.length) <= typosAllowed) {
    const typos = editDistance(wanted, name);
    if (typos <= typosAllowed) return 1 + typosAllowed - typos;
  }
  const oneHoldsTheOther = name.includes(wanted) || wanted.includes(name);
  if (oneHoldsTheOther && Math.min(name.length, wanted.length) > 3) return 0.5;
  return 0;
}
