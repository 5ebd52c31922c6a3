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

// How replies and logs state their code. Group 1 is the code.
const STATED_CODES = [
  /(?<!(?:status|exit|return)[ _-]?)code(?:["']? ?[:=] ?["']?|>)(-?\w(?:[\w.-]*\w)?)/g,
  /\b(?:error|warning)\[([\w.-]+)\]/g,
  /["'](?:error|type)["'] ?: ?["'](?!about:blank)([\w.-]+[_:][^\s"']+)["']/g,
  /(?:^|: )([a-z]+[_\d]\w*): /g,
];
// How they state an HTTP status or an exit code. Group 1 is the number.
const STATED_STATUS = /(?:^|\b(?:http(?:\/[\d.]+)?|status|code|error|exit|response)(?:_?code)?[ "':=[(]+)(\d{1,3})\b(?![.:-]\d)/g;
const WORD_FOR_A_STATUS = /^(https?|status|code|error|exit|\d+)$/;

// What the reader typed or pasted, in the forms in which it is compared. The error may be anywhere in a long text.
function readQuery(typed) {
  const text = normalize(typed);
  const words = wordsOf(text);
  const firstGroups = (pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
  return {
    text,
    // A code may be copied with its quotation marks.
    name: text.replace(/^["'`]|["'`]$/g, ""),
    typedName: typed.trim(),
    words: [...new Set(words)],
    wordSet: new Set(words),
    pairs: new Set(wordPairs(words)),
    codes: new Set(STATED_CODES.flatMap(firstGroups)),
    statuses: new Set(firstGroups(STATED_STATUS)),
  };
}

// The end of a type URI, which is what tells it from the others.
function lastPart(uri) {
  return uri.split(/[/:#=]/).findLast(Boolean) ?? "";
}

// A paste may hold a secret, and an address goes to the site's host. So the reader's text is kept in the tab's storage.
// `history.state` would not do, because Material replaces it whenever the page scrolls.
function keepText(key, text) {
  try {
    sessionStorage.removeItem(`refusals ${key}`);
    sessionStorage.setItem(`refusals ${key}`, text);
  } catch {
    // The reader has turned storage off, or the text is too long for it.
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
  const operations = (row.operations ?? []).map(normalize);
  const wordingTexts = wordings.map((wording) => [...wording.pieces, ...wording.contains].join(" "));
  const messages = [...wordingTexts, ...(row.replies ?? []).map(normalize)];
  const heading = `${normalize(row.title)} ${names.join(" ")}`;
  const messageText = messages.join(" ");
  const statusLines = (row.statuses ?? []).map(normalize);
  const otherText = normalize([row.kind, row.kindText, row.tags, row.words].join(" "));
  return {
    ...row,
    address,
    names,
    codeText: normalize(row.code ?? ""),
    shortNames: names.map((name) => (name === normalize(row.type ?? "") ? lastPart(name) : name)),
    operationTexts: operations,
    // A name such as `stale` or `404` is also a word of ordinary text. `ENOENT` and `no_file` are not.
    ordinaryNames: writtenNames.filter((name) => /^([A-Z]?[a-z]+|\d{1,3})$/.test(name)).map(normalize),
    wordings,
    messagePairs: messages.map((message) => [...new Set(wordPairs(wordsOf(message)))]),
    heading,
    messageText,
    statusLines,
    allText: `${heading} ${messageText} ${statusLines.join(" ")} ${operations.join(" ")} ${otherText}`,
  };
}

function pageAddress(row) {
  // Where pages end in .html, as on disk, a folder's address may not lead to its page.
  // A theme's search page has that ending on every site.
  const pagesAreFiles = location.pathname.endsWith(".html") && !location.pathname.endsWith("/search.html");
  const file = pagesAreFiles ? "index.html" : "";
  const fragment = row.section ? `#${encodeURIComponent(row.section)}` : "";
  return new URL(`../${encodeURIComponent(row.name)}/${file}${fragment}`, row.address).href;
}

// Fills the list with a copy of the template for each row.
function renderRows(list, template, rows) {
  const items = rows.map((row) => {
    const item = template.content.firstElementChild.cloneNode(true);
    const link = item.querySelector("a");
    link.href = pageAddress(row);
    link.textContent = row.title;
    const facts = [row.code, row.status, row.kindText, row.retired && "retired"];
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
const POINTS_FOR_A_LABELLED_NAME = 250;
const POINTS_FOR_COMING_EARLY = 50;
const POINTS_FOR_A_MENTIONED_NAME = 10;
const POINTS_FOR_THE_STATUS = 8;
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
  const isOnlyAWord = row.ordinaryNames.includes(query.name) && query.name !== row.codeText;
  if (row.names.includes(query.name) && !isOnlyAWord) {
    // A code comes before another entry's name or alias, and before a code in other letter case.
    return POINTS_FOR_THE_NAME_ALONE + (query.name === row.codeText) + (query.typedName === row.code);
  }
  const forSimilarity = highest(row.messagePairs, (pairs) => similarityPoints(pairs, query.pairs));
  return pointsForNames(row, query) + pointsForWordings(row, query) + forSimilarity;
}

function pointsForNames(row, query) {
  return highest(row.names, (name) => namePoints(row, name, query));
}

function pointsForWordings(row, query) {
  return highest(row.wordings, (wording) => wordingPoints(wording, query));
}

// Whether the query is this row's error, and not only like it. Errors may share a message, so a stated code decides.
function isExact(row, query) {
  if (row.names.includes(query.name)) return true;
  const codes = statedCodes(row, query);
  if (codes.some((code) => row.names.includes(code) || row.shortNames.includes(lastPart(code)))) return true;
  const hasName = pointsForNames(row, query) > 0;
  const hasWording = pointsForWordings(row, query) > 0;
  if (codes.length && row.sendsCode) return hasName && hasWording;
  return hasName || hasWording;
}

// The query's codes, without what only looks like one: the row's status, or a word of its message.
function statedCodes(row, query) {
  return [...query.codes].filter((code) => !statusNumbers(row).includes(code) && !row.messageText.includes(`${code}:`));
}

function statusNumbers(row) {
  return row.statusLines.map((line) => line.split(" ")[0]);
}

// The row's status, such as "409 Conflict", if the query states it. A number alone may be in a text by chance.
function statedStatus(row, query) {
  return row.statusLines.find((line) => {
    const [number, ...phrase] = line.split(" ");
    return query.statuses.has(number) || (phrase.length && hasInOrder(query, [line]));
  });
}

// Whether the query is no more than the row's status, as "409" and "HTTP/1.1 409 Conflict" are.
function isStatusAlone(row, query) {
  const line = statedStatus(row, query);
  if (!line) return false;
  return query.words.every((word) => WORD_FOR_A_STATUS.test(word) || wordsOf(line).includes(word));
}

function highest(items, rate) {
  return Math.max(0, ...items.map(rate));
}

function namePoints(row, name, query) {
  const places = placesOfName(name, query);
  const labelled = places.find((place) => isLabelled(name, place, query.text));
  if (labelled !== undefined) {
    // A reply gives its own code first, and may then quote others.
    return POINTS_FOR_A_LABELLED_NAME + POINTS_FOR_COMING_EARLY / (1 + labelled / 200);
  }
  if (places.length && !row.ordinaryNames.includes(name)) return POINTS_FOR_A_MENTIONED_NAME;
  return 0;
}

// Where the text has the name, other than as part of a longer one.
function placesOfName(name, { text, wordSet }) {
  const places = [];
  // Looking up its words saves reading a long paste once for each entry.
  if (!name || !wordsOf(name).every((word) => wordSet.has(word))) return places;
  for (let place = text.indexOf(name); place >= 0; place = text.indexOf(name, place + 1)) {
    const neighbours = text.charAt(place - 1) + text.charAt(place + name.length);
    if (!PART_OF_A_NAME.test(neighbours)) places.push(place);
  }
  return places;
}

function isLabelled(name, place, text) {
  const before = text.slice(Math.max(0, place - LONGEST_LABEL), place);
  // As in "stale: …", or in the last line of a traceback: "acme.Refused: stale: …".
  const startsAMessage = text[place + name.length] === ":" && (place === 0 || before.endsWith(": "));
  // Source code in a traceback has `items[0]`.
  const isIndex = /^\d+$/.test(name) && /\w\[$/.test(before) && !before.endsWith("error[");
  return startsAMessage || (LABEL.test(before) && !isIndex);
}

// The length of the wording's `message` and of its `contains`, each if the text has all of it.
function wordingPoints(wording, query) {
  const found = [];
  if (hasInOrder(query, wording.pieces)) found.push(...wording.pieces);
  if (wording.contains.every((part) => hasInOrder(query, [part]))) found.push(...wording.contains);
  if (!found.length) return 0;
  const matched = found.join(" ");
  if (ONE_ORDINARY_WORD.test(matched) || new TextEncoder().encode(matched).length < SHORTEST_WORDING) return 0;
  return matched.length;
}

function hasInOrder({ text, wordSet }, pieces) {
  // Only a piece's first and last words may be parts of longer ones.
  const hasWords = (piece) => wordsOf(piece).slice(1, -1).every((word) => wordSet.has(word));
  if (!pieces.every(hasWords)) return false;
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

const MOST_SUGGESTED = 5;
const LONGEST_NAME = 100;

// The rows that `rate` gives more than zero.
function ranked(rows, rate) {
  const rated = rows.map((row) => ({ row, points: rate(row) }));
  const found = rated.filter(({ points }) => points > 0);
  found.sort((a, b) => b.points - a.points);
  return found.map(({ row }) => row);
}

// The rows whose error the query is or resembles, or whose status is all that it says.
function recognizedRows(rows, query) {
  return ranked(rows, (row) => {
    const points = recognitionPoints(row, query);
    const isWanted = points || isStatusAlone(row, query);
    return points + (isWanted && statedStatus(row, query) ? POINTS_FOR_THE_STATUS : 0);
  });
}

// For the index's filter: the rows that the query names or recognizes, and then those that have the typed words.
function filteredRows(rows, query) {
  const named = ranked(rows, (row) => row.names.includes(query.name) && 1 + recognitionPoints(row, query));
  const recognized = recognizedRows(rows, query);
  const exact = recognized.filter((row) => isExact(row, query) || isStatusAlone(row, query));
  const withWords = ranked(rows, (row) => typedWordsPoints(row, query));
  if (!exact.length && !withWords.length) return [];
  return [...new Set([...named, ...exact, ...withWords, ...recognized])];
}

// For an error that no row is: those that resemble it, and then those with its status.
function closestRows(rows, query) {
  const names = query.text.includes(" ") ? [...query.codes].slice(0, 3).map(lastPart) : [query.name];
  const closest = [
    ...recognizedRows(rows, query),
    ...names.flatMap((name) => rowsWithSimilarName(rows, name)),
    ...rowsWithCommonWords(rows, query),
    ...rows.filter((row) => statedStatus(row, query)),
  ];
  return [...new Set(closest)];
}

// A typed word may be any part of a word of the entry.
function typedWordsPoints(row, query) {
  if (row.operationTexts.includes(query.text)) return 8;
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
    return row.names.some((name) => placesOfName(name, query).length) ? 1 : 0;
  });
  return found.slice(0, 10);
}

// For a typo in a code: the rows with a name that is nearly this one.
function rowsWithSimilarName(rows, text) {
  return ranked(rows, (row) => similarityOfNames(row.shortNames, [text])).slice(0, MOST_SUGGESTED);
}

// For the 404 page: the entries and sections that the end of an address nearly names.
function rowsNearAddress(rows, { folder, file, fragment }) {
  const sections = rows.flatMap((row) =>
    (row.sections ?? []).map(([section, title]) => ({ ...row, section, title: `${row.title}: ${title}` })),
  );
  const found = ranked([...rows, ...sections], (row) => {
    // The folder is the entry's name in the address of a section. It may also be any word, so it must be close.
    const asFolder = similarityOfNames(row.shortNames, [folder]) >= 1 ? 1 : 0;
    const asEntry = similarityOfNames(row.shortNames, [file, fragment]) + asFolder;
    if (!row.section) return asEntry;
    const asSection = similarityOfNames([normalize(row.section)], [file, fragment]);
    // Many entries may have a section of this name, so alone it counts for less than an entry's name.
    return asSection && asSection / 2 + asEntry;
  });
  return found.slice(0, MOST_SUGGESTED);
}

function similarityOfNames(names, texts) {
  const withoutPunctuation = (name) => wordsOf(name.slice(0, LONGEST_NAME)).join("");
  const wanted = texts.map(withoutPunctuation).filter(Boolean);
  return highest(wanted, (text) => highest(names, (name) => nameSimilarity(text, withoutPunctuation(name))));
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
