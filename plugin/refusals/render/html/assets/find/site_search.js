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
  constructor(theme, addresses) {
    this.theme = theme;
    this.addresses = addresses;
    this.box = document.querySelector(theme.box);
    this.block = elementFrom(theme.block);
    this.block.firstElementChild.textContent = "Best matches for this error";
    this.isWaitingAfterPaste = false;
    this.holdsPaste = false;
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
    if (!this.firstLink() && !this.isWaitingAfterPaste) return;
    event.preventDefault();
    event.stopPropagation();
    await this.update();
    const link = this.firstLink();
    if (!link) {
      this.box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
      return;
    }
    // With instant navigation the box stays, and Material opens its results again only when the box gets the focus.
    this.box.blur();
    link.click();
  }

  firstLink() {
    return this.block.querySelector("a");
  }

  async update() {
    if (!typedText(this.box)) this.holdsPaste = false;
    // Material's link to share a search has the text in its address.
    const shareLink = document.querySelector("[data-md-component=search-share]");
    if (shareLink) shareLink.style.display = this.holdsPaste ? "none" : "";
    const rows = typedText(this.box) ? await loadAllRows(this.addresses) : [];
    // The text may have changed while the rows were loading.
    const found = recognizedRows(rows, readQuery(typedText(this.box)));
    this.show(found.slice(0, MOST_RECOGNIZED));
    this.isWaitingAfterPaste = false;
  }

  show(rows) {
    this.block.lastElementChild.replaceChildren(...rows.map((row) => this.item(row)));
    if (rows.length) document.querySelector(this.theme.results).before(this.block);
    else this.block.remove();
  }

  item(row) {
    const item = elementFrom(this.theme.item);
    item.querySelector("a").href = pageAddress(row);
    item.querySelector(this.theme.title).textContent = row.title;
    const facts = [row.code, row.retired && "retired", row.gist];
    item.querySelector("p").textContent = facts.filter(Boolean).join(" · ");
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
  const boxOfSearchPage = document.querySelector("#content_search input");
  if (boxOfSearchPage) fillSearchPage(boxOfSearchPage);
}
