// <refusals-filter>, on every page of an index. Its markup is in index.html.

const ROWS_AT_FIRST = 50;
const MORE_ROWS = 200;

class Filter extends HTMLElement {
  async connectedCallback() {
    await documentParsed();
    this.form = this.querySelector("form");
    this.count = this.querySelector(".rf-count");
    this.list = this.querySelector(".rf-found");
    this.moreButton = this.querySelector(".rf-more");
    this.total ??= this.count.textContent;
    this.form.addEventListener("focusin", () => this.rows());
    this.form.oninput = () => this.change(ROWS_AT_FIRST);
    this.moreButton.onclick = () => this.change(this.limit + MORE_ROWS);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.openFirstRow();
    };
    this.restore();
    if (this.isActive()) this.update();
  }

  isActive() {
    return [...this.form.elements].some((field) => field.value.trim());
  }

  // Null if they cannot be loaded.
  rows() {
    return loadRows(this.querySelector(".rf-data").href).catch(() => null);
  }

  restore() {
    const parameters = new URLSearchParams(location.search);
    if (!parameters.has("filter")) parameters.set("filter", keptText(historyEntry()));
    for (const field of this.form.elements) {
      field.value = parameters.get(field.name) ?? "";
      // A list is blank if it is given a value that it does not have.
      if (field.selectedIndex === -1) field.value = "";
    }
    this.limit = Math.max(ROWS_AT_FIRST, Number(parameters.get("rows")) || 0);
  }

  // Replaces the address and adds none, so that one Back returns to the filter and the next one leaves it.
  save() {
    const address = new URL(location.href);
    const { filter, ...choices } = Object.fromEntries(new FormData(this.form));
    choices.rows = this.limit > ROWS_AT_FIRST ? String(this.limit) : "";
    for (const [name, value] of Object.entries(choices)) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    address.searchParams.delete("filter");
    try {
      history.replaceState(history.state, "", address);
    } catch {
      // Safari limits how often the address may change. The filter works without it.
    }
    keepText(historyEntry(), filter);
  }

  change(limit) {
    this.limit = limit;
    this.save();
    this.update();
  }

  async openFirstRow() {
    await this.update();
    // The reader must first see that these are other errors.
    if (!this.lacksCode) this.list.querySelector("a")?.click();
  }

  async update() {
    const rows = await this.rows();
    if (!rows) {
      this.count.textContent = "The filter could not load its data.";
      return;
    }
    // With instant navigation, the reader may have left while the rows were loading.
    if (!this.isConnected) return;
    const isActive = this.isActive();
    const { found, summary, lacksCode } = isActive ? this.find(rows) : { found: [], summary: this.total };
    this.lacksCode = lacksCode;
    this.count.textContent = summary;
    renderRows(this.list, this.querySelector("template"), found.slice(0, this.limit));
    this.list.hidden = !isActive;
    this.moreButton.hidden = found.length <= this.limit;
    this.parentElement.querySelector(".rf-listing").hidden = isActive;
  }

  // The rows that fit the form, and the line to show above them.
  find(rows) {
    const { filter, operation, kind, status, tag } = Object.fromEntries(new FormData(this.form));
    let chosen = rows;
    if (operation) chosen = chosen.filter((row) => row.operations?.includes(operation));
    if (kind) chosen = chosen.filter((row) => row.kind === kind);
    if (status) chosen = chosen.filter((row) => statusNumbers(row).includes(status));
    if (tag) chosen = chosen.filter((row) => row.tags?.includes(tag));

    const query = readQuery(filter);
    const found = query.text ? filteredRows(chosen, query) : chosen;
    if (found.length) return { found, summary: `${found.length.toLocaleString("en")} of ${this.total}` };
    if (!query.text) return { found, summary: "Nothing matches these choices." };

    const closest = closestRows(chosen, query);
    const advice = closest.length ? "The closest:" : "Try fewer words, or the code alone.";
    return { found: closest, summary: `No exact match. ${advice}`, lacksCode: query.codes.size > 0 };
  }
}

// <refusals-suggest>, on the 404 page. Its markup is in not_found.html.

class Suggestions extends HTMLElement {
  async connectedCallback() {
    await documentParsed();
    const addresses = [...this.querySelectorAll(".rf-data")].map((link) => link.href);
    const rows = await loadAllRows(addresses);
    const found = rowsNearAddress(rows, requestedNames());
    renderRows(this.querySelector("ul"), this.querySelector("template"), found);
    this.querySelector("div").hidden = !found.length;
  }
}

// The last parts of the address, without a file's ending.
function requestedNames() {
  const path = location.pathname.replace(/(\/index)?\.(html|md|txt|json)$|\/+$/, "");
  const [file, folder = ""] = path.split("/").reverse().map(decoded);
  return { folder, file, fragment: decoded(location.hash.slice(1)) };
}

function decoded(part) {
  try {
    return normalize(decodeURIComponent(part));
  } catch {
    // A stray % is matched as it stands.
    return normalize(part);
  }
}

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
  const words = [...new Set(text.match(PLAIN_TERM))];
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

// Puts the entries that are recognized in the site's own search box above the theme's results.

const MOST_RECOGNIZED = 3;

// For each theme: its search box, its list of results, and the markup that makes our results look like its own.
const THEMES = [
  {
    // Material. Its arrow keys go through every link near its list, and so through ours.
    box: "[data-md-component=search-query]",
    results: "[data-md-component=search-result] > :last-child",
    block: `<div class="rf-recognized"><div class="md-search-result__meta"></div>
      <ol class="md-search-result__list"></ol></div>`,
    item: `<li class="md-search-result__item"><a class="md-search-result__link" tabindex="-1">
      <article class="md-search-result__article md-typeset"><div class="md-search-result__icon md-icon"></div>
      <h1></h1><p></p></article></a></li>`,
    title: "h1",
  },
  {
    // The themes that come with MkDocs, and others that use its search script.
    box: "#mkdocs-search-query",
    results: "#mkdocs-search-results",
    block: `<div class="rf-recognized search-results"><p class="rf-label"></p><div></div></div>`,
    item: `<article><h3><a></a></h3><p></p></article>`,
    title: "a",
  },
];

class SiteSearch {
  // `addresses` are those of each catalog's rows. Nothing is loaded until the reader goes to the box.
  constructor(theme, addresses, root = document) {
    this.root = root;
    this.theme = theme;
    this.addresses = addresses;
    this.box = root.querySelector(theme.box);
    this.block = elementFrom(theme.block);
    this.isWaitingAfterPaste = false;
    this.holdsPaste = false;
    this.lacksCode = false;
    // Whether the reader has picked one of our links with the arrow keys, where those are ours to handle.
    this.hasChosen = false;
  }

  start() {
    protectThemeSearch(this.box, () => this.update());
    this.box.addEventListener("focus", () => loadAllRows(this.addresses));
    this.box.addEventListener("input", (event) => this.onInput(event));
    this.box.addEventListener("keydown", (event) => this.onKey(event));
    // Material's analytics would report the box's text when it loses the focus.
    this.box.form?.addEventListener("blur", (event) => this.holdsPaste && event.stopPropagation(), { capture: true });
    // The results are on this page already, and sending the form would put the text into the address.
    this.box.form?.addEventListener("submit", (event) => event.preventDefault());
    // The box still has its text during this event.
    this.box.form?.addEventListener("reset", () => setTimeout(() => this.update()));
    this.update();
  }

  onInput(event) {
    if (event.inputType === "insertFromPaste") this.isWaitingAfterPaste = true;
    // A phone's keyboard pastes as if it typed many characters at once.
    if (event.data?.length > 1 && !event.isComposing) this.holdsPaste = true;
    this.update();
    // Themes search when a key is released, so they would miss a paste with the mouse or on a phone.
    if (!event.isComposing) this.box.dispatchEvent(new KeyboardEvent("keyup"));
  }

  // Enter opens our first result. If there is none, it is left to the theme.
  async onKey(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    if (!this.block.isConnected && !this.isWaitingAfterPaste) return;
    event.preventDefault();
    event.stopPropagation();
    await this.update();
    // The reader must first see that these are other errors.
    if (this.lacksCode && !this.hasChosen) return;
    const link = this.linkToOpen();
    if (!link) {
      this.box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
      return;
    }
    // With instant navigation the box stays, and Material opens its results again only when the box gets the focus.
    this.box.blur();
    link.click();
  }

  linkToOpen() {
    return this.block.querySelector("a");
  }

  async update() {
    if (!typedText(this.box)) this.holdsPaste = false;
    // Material's link to share a search has the text in its address.
    const shareLink = document.querySelector("[data-md-component=search-share]");
    if (shareLink) shareLink.style.display = this.holdsPaste ? "none" : "";
    const rows = typedText(this.box) ? await loadAllRows(this.addresses) : [];
    // The text may have changed while the rows were loading.
    const { label, items, lacksCode } = this.find(rows, readQuery(typedText(this.box)));
    this.lacksCode = lacksCode;
    this.block.firstElementChild.textContent = label;
    this.block.lastElementChild.replaceChildren(...items);
    if (label) this.root.querySelector(this.theme.results).before(this.block);
    else this.block.remove();
    this.isWaitingAfterPaste = false;
  }

  // Our results, and the line to show above them. With no line, the search is left to the theme.
  find(rows, query) {
    const itemsOf = (found) => found.slice(0, MOST_RECOGNIZED).map((row) => this.entryItem(row));
    const found = recognizedRows(rows, query);
    const exact = found.filter((row) => isExact(row, query));
    if (exact.length) {
      return { label: "Best matches for this error", items: itemsOf([...new Set([...exact, ...found])]) };
    }
    const withStatus = found.filter((row) => isStatusAlone(row, query));
    if (withStatus.length) {
      const [status] = statedStatus(withStatus[0], query).split(" ");
      const items = [...itemsOf(withStatus), ...this.indexItems(withStatus, status)];
      return { label: `Errors with status ${status}`, items };
    }
    // A few words with no code and no status may be meant for any page of the site.
    const statesAnError = query.codes.size > 0 || rows.some((row) => statedStatus(row, query));
    const isPastedError = this.holdsPaste && (statesAnError || query.words.length > MOST_TERMS);
    if (!rows.length || !(found.length || isPastedError)) return { label: "", items: [] };
    const closest = closestRows(rows, query);
    const label = closest.length ? "No exact match. The closest:" : "No exact match for this error";
    return { label, items: itemsOf(closest), lacksCode: query.codes.size > 0 };
  }

  entryItem(row) {
    const facts = [row.code, row.retired && "retired", row.gist];
    return this.item(pageAddress(row), row.title, facts.filter(Boolean).join(" · "));
  }

  // A link to the filtered index of each catalog that has rows which do not fit here.
  indexItems(rows, status) {
    const addresses = new Set(rows.slice(MOST_RECOGNIZED).map((row) => row.address));
    return [...addresses].map((address) => {
      const count = rows.filter((row) => row.address === address).length;
      const index = pageAddress({ address, name: "." });
      return this.item(`${index}?status=${status}`, `All with status ${status} (${count.toLocaleString("en")})`, "");
    });
  }

  item(address, title, text) {
    const item = elementFrom(this.theme.item);
    item.querySelector("a").href = address;
    item.querySelector(this.theme.title).textContent = title;
    item.querySelector("p").textContent = text;
    return item;
  }
}

// Only for the fixed markup above. An entry's words are always set as text.
function elementFrom(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

// The readthedocs theme would send its box's text to the search page in the address.
function openSearchPage(event) {
  event.preventDefault();
  keepText("search", event.target.elements.q.value);
  location.assign(event.target.action);
}

// On that page, puts the text into the box. It is kept again as it changes, for Back.
function fillSearchPage(box) {
  box.addEventListener("input", () => keepText("search", typedText(box)));
  if (new URLSearchParams(location.search).has("q")) return;
  box.value = keptText("search");
  // The theme searches on a key if its index has loaded, and otherwise calls this function once it has.
  box.dispatchEvent(new KeyboardEvent("keyup"));
  window.getSearchTermFromLocation = () => typedText(box);
}

async function startSiteSearch() {
  await documentParsed();
  // theme_html.py adds this tag. An export has none, because its site's search is not ours to change.
  const tag = document.querySelector('meta[name="refusals:search"]');
  if (!tag) return;
  const addresses = tag.content.split(" ").map((link) => new URL(link, location.href).href);
  document.querySelector("#rtd-search-form")?.addEventListener("submit", openSearchPage);
  const theme = THEMES.find(({ box, results }) => document.querySelector(box) && document.querySelector(results));
  if (theme) new SiteSearch(theme, addresses).start();
  else startZensicalSearch(addresses);
  const boxOfSearchPage = document.querySelector("#content_search input");
  if (boxOfSearchPage) fillSearchPage(boxOfSearchPage);
}

// Starts the index's filter, the 404 page's suggestions and the search box. Pages can be read without any of them.

// An exported page loads this script again each time that it is shown.
if (!customElements.get("refusals-filter")) {
  customElements.define("refusals-filter", Filter);
  customElements.define("refusals-suggest", Suggestions);
  startSiteSearch();
}
