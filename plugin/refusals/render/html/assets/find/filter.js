// <refusals-filter>, on the first page of an index. Its markup is in index.html.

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
    this.list.querySelector("a")?.click();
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
    const { found, summary } = isActive ? this.find(rows) : { found: [], summary: this.total };
    this.count.textContent = summary;
    renderRows(this.list, this.querySelector("template"), found.slice(0, this.limit));
    this.list.hidden = !isActive;
    this.moreButton.hidden = found.length <= this.limit;
    this.parentElement.querySelector(".rf-listing").hidden = isActive;
  }

  // The rows that fit the form, and the line to show above them.
  find(rows) {
    const { filter, kind, status, tag } = Object.fromEntries(new FormData(this.form));
    let chosen = rows;
    if (kind) chosen = chosen.filter((row) => row.kind === kind);
    if (status) chosen = chosen.filter((row) => row.statusLines.some((line) => line.split(" ")[0] === status));
    if (tag) chosen = chosen.filter((row) => row.tags?.includes(tag));

    const query = readQuery(filter);
    const found = query.text ? filteredRows(chosen, query) : chosen;
    if (found.length) return { found, summary: `${found.length.toLocaleString("en")} of ${this.total}` };

    const isOneWord = !query.text.includes(" ");
    const closest = isOneWord ? rowsWithSimilarName(chosen, query.text) : rowsWithCommonWords(chosen, query);
    if (closest.length) return { found: closest, summary: "No exact match. The closest:" };
    return { found: [], summary: "Nothing matches. Try fewer words, or the code alone." };
  }
}
