// Prepares and compares texts. The files in this folder are joined into one function, so they share their names.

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
