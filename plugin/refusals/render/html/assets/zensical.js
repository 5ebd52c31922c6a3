// Zensical's search is a dialog in a shadow root, which neither the document's selectors nor its style sheets reach.

const ZENSICAL = {
  box: "input[role=combobox][name=search]",
  results: "[role=status]",
  block: `<div class="rf-recognized"><p class="rf-label" aria-live="polite"></p><div></div></div>`,
  item: `<div><a><b></b><p></p></a></div>`,
  title: "b",
};

const ZENSICAL_STYLE = `<style>
  .rf-recognized { margin: 0 8px; color: rgb(var(--color-foreground)); line-height: 1.4; overflow-wrap: anywhere }
  .rf-recognized .rf-label { margin: 8px 0 4px; padding: 0 10px; font-size: 12px; opacity: .7 }
  .rf-recognized a { display: block; padding: 8px 10px; border-radius: 8px; color: inherit; text-decoration: none }
  .rf-recognized a:is(:hover, :focus, .rf-chosen) { background: rgb(var(--color-background-subtle)) }
  .rf-recognized b { font-size: 14px }
  .rf-recognized a p { margin: 2px 0 0; font-size: 13px }
  .rf-recognized:has(.rf-chosen) ~ * [aria-selected=true]::before { opacity: 0 }
  /* The theme's "No results" would contradict ours. */
  .rf-recognized:has(a) + [role=status]:has(+ :empty) { display: none }
</style>`;

class ZensicalSearch extends SiteSearch {
  start() {
    this.root.append(elementFrom(ZENSICAL_STYLE));
    // The link that Enter opens. Past our last one, the keys are the theme's.
    this.chosen = 0;
    this.box.addEventListener("input", (event) => {
      this.chosen = 0;
      this.hasChosen = false;
      this.onInput(event);
    });
    // Before the theme, which would open its own first result.
    this.box.addEventListener("keydown", (event) => this.onKey(event), { capture: true });
    // With instant navigation, the dialog would stay open over the new page.
    this.block.addEventListener("click", () => this.root.querySelector("[aria-label='Close search']")?.click());
    loadAllRows(this.addresses);
    this.update();
  }

  onKey(event) {
    const count = this.block.querySelectorAll("a").length;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isPastOurs = count > 0 && this.chosen === count;
    if (!step || event.isComposing) return isPastOurs ? undefined : super.onKey(event);
    const isAtTopOfTheirs = !this.root.querySelector("[aria-selected=true]:not([aria-posinset='1'])");
    if (!count || (isPastOurs && !(step < 0 && isAtTopOfTheirs))) return;
    event.preventDefault();
    event.stopPropagation();
    this.chosen = Math.max(0, this.chosen + step);
    this.hasChosen = true;
    this.markChosen();
  }

  async update() {
    await super.update();
    this.markChosen();
  }

  markChosen() {
    this.block.querySelectorAll("a").forEach((link, place) => link.classList.toggle("rf-chosen", place === this.chosen));
  }

  linkToOpen() {
    return this.block.querySelector(".rf-chosen");
  }
}

// The box exists only once the theme has loaded its index, and gets the focus when the dialog opens.
function startZensicalSearch(addresses) {
  const started = new WeakSet();
  const start = (box) => {
    if (!box?.matches?.(ZENSICAL.box) || started.has(box) || box.getRootNode() === document) return;
    started.add(box);
    new ZensicalSearch(ZENSICAL, addresses, box.getRootNode()).start();
  };
  document.addEventListener("focusin", (event) => start(event.composedPath()[0]));
  start(document.activeElement?.shadowRoot?.activeElement);
}
