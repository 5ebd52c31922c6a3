// Keeps a paste from breaking the theme's own search.
// Themes search with Lunr, which reads : ^ ~ * + - as operators. It throws on `"code":"x"`, and a long text takes it seconds.

const MOST_TERMS = 12;
const LONGEST_TERM = 40;
// Words joined by hyphens, with Lunr's operators only where they are legal, as in `+title:rate-limit*` or `quota~1`.
const LUNR_WORD = String.raw`[^:^~*\\+-][^:^~*\\-]*`;
const LUNR_TERM = new RegExp(String.raw`^[+-]?((title|text):)?\*?${LUNR_WORD}(-${LUNR_WORD})*\*?(~[12]|\^\d+)?$`);
const PLAIN_TERM = /[\p{L}\p{M}\p{N}_]+(\.[\p{L}\p{N}_]+)*/gu;

// Returns an ordinary query as it is, and any other text as its first few words.
function queryForTheme(text) {
  const terms = text.split(/\s+/).filter(Boolean);
  const isLegal = (term) => term.length <= LONGEST_TERM && LUNR_TERM.test(term);
  if (terms.length <= MOST_TERMS && terms.every(isLegal)) return text;
  const words = [...new Set(text.slice(0, LONGEST_QUERY).match(PLAIN_TERM))];
  const kept = words.slice(0, MOST_TERMS).map((word) => word.slice(0, LONGEST_TERM));
  // After a space, Material suggests no ending for the last word. It would draw one over the text in the box.
  return kept.map((word) => `${word} `).join("");
}

const REAL_VALUE = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");

// The text that the reader sees in the box.
function typedText(box) {
  return REAL_VALUE.get.call(box);
}

// No theme has a hook for its query, but each reads the box's `value`. So that property gives the safe query.
// `onSet` is called when the theme fills the box itself, as it does from `?q=` in the address.
function protectThemeSearch(box, onSet) {
  Object.defineProperty(box, "value", {
    get: () => queryForTheme(typedText(box)),
    set(text) {
      REAL_VALUE.set.call(box, text);
      onSet();
    },
  });
}
